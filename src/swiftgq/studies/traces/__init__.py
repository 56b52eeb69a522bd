"""GQ(σ,λ) beside Tree Backup, Retrace and importance sampling, off-policy."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated

import numpy as np

from swiftgq.studies.prediction import PAPER_LAMBDA, Ratios, Steps, cost
from swiftgq.study import Cell, Fractions, Rows, Runs, Section, StepSizes, Study, vary, whole

DOMAINS = ("two_state", "baird", "boyan")
TRACES = {
    "none": "the paper's trace",
    "tree_backup": "Tree Backup",
    "retrace": "Retrace",
    "importance": "importance sampling",
}
ALGORITHM = ["trace", "sigma", "gradient"]
TUNED = ["lambda_", "alpha", "step_size_ratio"]


class Settings(Section):
    runs: Runs = 100
    tuning_runs: Runs = 8
    steps: Steps = 5000
    other_sigmas: Fractions = [0.5, 1]
    lambdas: Fractions = [0, 0.5, 0.9, 1]
    alphas: StepSizes = [2.0**i for i in range(-12, 3)]
    step_size_ratios: Ratios = [0, 2**-6, 2**-3, 1, 8, 64]
    map_intervals: Annotated[int, whole(1, 1000)] = 500


study = Study(
    Settings,
    quick={
        "runs": 20,
        "tuning_runs": 2,
        "steps": 2000,
        "lambdas": [0, 0.9],
        "alphas": [4.0**i for i in range(-5, 2)],
        "step_size_ratios": [0, 1, 16],
    },
)


def _algorithms(s: Settings) -> list[Cell]:
    """The paper's trace at each σ, and the others at σ = 0: each in both forms, on each domain."""
    return [
        cell
        for domain, trace in product(DOMAINS, TRACES)
        for cell in vary(
            {"domain": domain, "steps": s.steps, "trace": trace},
            sigma=sorted({0.0, *s.other_sigmas}) if trace == "none" else [0.0],
            gradient=[False, True],
        )
    ]


def _tuning(s: Settings) -> Iterator[Cell]:
    """As many cells for each algorithm. A form without η spends them on a finer grid of α."""
    budget = len(s.alphas) * len(s.step_size_ratios)
    fine = [float(f"{a:.6g}") for a in np.geomspace(s.alphas[0], s.alphas[-1], budget)]
    for base in _algorithms(s):
        alphas, ratios = (s.alphas, s.step_size_ratios) if base["gradient"] else (fine, [0.0])
        yield base | dict.fromkeys(TUNED, 0.0)  # not to learn: the limit of a small α
        yield from vary(
            base, lambda_=s.lambdas, alpha=dict.fromkeys(alphas), step_size_ratio=ratios
        )


def _tuned(s: Settings, best: Rows) -> list[Cell]:
    return [{"steps": s.steps} | {k: r[k] for k in ("domain", *ALGORITHM, *TUNED)} for r in best]


tuning = study.sweep(".simulate:run", _tuning, runs=lambda s: s.tuning_runs, cost=cost, tuning=True)
best = study.choice(
    "choose_baselines",
    table=".tables:choose",
    inputs={"runs": tuning},
    guess=lambda s: [cell | dict.fromkeys(TUNED, 0.0) for cell in _algorithms(s)],
)
runs = study.sweep(".simulate:run", _tuned, runs=lambda s: s.runs, cost=cost, after={"best": best})

study.figure(
    "trace_stability",
    title="Which traces make the semi-gradient method stable",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "The largest real part among the eigenvalues of the semi-gradient method's expected update "
        "at σ = 0, by λ, for each family of traces, from exact algebra. Above 0 the expected "
        f"weights diverge at any step size. The paper's λ is {PAPER_LAMBDA}."
    ),
    table=".tables:stability",
    plot=".plots:stability",
    finding=".findings:stability",
)
study.figure(
    "off_policy_baselines",
    title="GQ(σ,λ) beside other off-policy methods",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "The root mean squared error against the target policy's values, averaged over "
        f"{s.steps:,} steps. GQ(σ,λ) is the gradient form with the paper's trace. Each point has "
        f"its own λ, α and η, the best of equally many settings on {s.tuning_runs} tuning runs, "
        f"and is the geometric mean of {s.runs} other runs."
    ),
    table=".tables:baselines",
    plot=".plots:baselines",
    finding=".findings:baselines",
    inputs={"runs": runs, "best": best},
)
