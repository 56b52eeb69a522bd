"""GQ(σ,λ)'s trace beside Tree Backup, Retrace and importance sampling. See docs/off-policy.md."""

from collections.abc import Iterator
from typing import Annotated

from swiftgq.study import (
    Cell,
    Cost,
    Fractions,
    Ratios,
    Runs,
    Section,
    Steps,
    StepSizes,
    Study,
    vary,
    whole,
)

DOMAINS = ("two_state", "baird", "boyan")
TRACES = ("none", "tree_backup", "retrace", "importance")
PAPER_LAMBDA = 0.99


class Settings(Section):
    runs: Runs = 100
    tuning_runs: Runs = 8
    steps: Steps = 5000
    other_sigmas: Fractions = [0.5, 1]
    lambdas: Fractions = [0, 0.25, 0.5, 0.75, 0.9, PAPER_LAMBDA]
    alphas: StepSizes = [2.0**i for i in range(-12, 3)]
    step_size_ratios: Ratios = [0, 2**-6, 2**-3, 1, 8, 64]
    map_intervals: Annotated[int, whole(1, 1000)] = 500


study = Study(
    Settings,
    quick={
        "runs": 20,
        "tuning_runs": 2,
        "steps": 2000,
        "lambdas": [0, 0.5, 0.9],
        "alphas": [4.0**i for i in range(-5, 2)],
        "step_size_ratios": [0, 1, 16],
    },
)


@study.tune(
    "choose_baselines",
    ".simulate:run",
    over=["alpha", "step_size_ratio"],
    minimise="rmsve",
    geometric=True,
    cost=lambda cell: Cost(1e-4 + 3e-8 * cell["steps"], 1.5e-3 * cell["steps"]),
)
def tuned(s: Settings) -> Iterator[Cell]:
    """The paper's trace at each σ, and the others at σ = 0."""
    for trace in TRACES:
        yield from vary(
            {"steps": s.steps, "trace": trace},
            domain=DOMAINS,
            sigma=sorted({0.0, *s.other_sigmas}) if trace == "none" else [0.0],
            lambda_=s.lambdas,
            alpha=s.alphas,
            step_size_ratio=s.step_size_ratios,
        )


study.figure(
    "trace_stability",
    title="Which traces make the semi-gradient method stable",
    source="Beyond the GQ(σ,λ) paper",
    caption=(
        "The largest real part among the eigenvalues of the semi-gradient method's expected update "
        "at σ = 0, from exact algebra. Above 0 it diverges at any step size."
    ),
)
study.figure(
    "off_policy_baselines",
    title="GQ(σ,λ)'s trace beside other off-policy traces",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        "The error against the target policy's action values, averaged over "
        f"{s.steps:,} steps. Each point has its own α and η, the best of one grid on "
        f"{s.tuning_runs} tuning runs, and is the geometric mean of {s.runs} other runs. "
        "Where η = 0 is best, the point is the trace's semi-gradient form."
    ),
    inputs={"runs": tuned.runs, "best": tuned.best},
)
