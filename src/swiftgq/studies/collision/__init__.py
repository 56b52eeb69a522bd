"""Off-policy prediction on the Collision task of arXiv:2106.00922. See docs/off-policy.md."""

from collections.abc import Iterator

import numpy as np

from swiftgq.study import (
    Cell,
    Cost,
    Fraction,
    Fractions,
    Runs,
    Section,
    Steps,
    StepSizes,
    Study,
    vary,
)


class Settings(Section):
    runs: Runs = 200
    tuning_runs: Runs = 20
    steps: Steps = 20_000
    lambdas: Fractions = [0, 0.2, 0.4, 0.6, 0.8, 0.9, 1]
    alphas: StepSizes = [2.0**i for i in range(-10, -1)]
    step_size_ratios: StepSizes = [4.0**i for i in range(-2, 3)]
    sigma: Fraction = 0.5


study = Study(
    Settings,
    quick={
        "runs": 20,
        "tuning_runs": 3,
        "lambdas": [0, 0.5, 0.9, 1],
        "alphas": [2.0**i for i in range(-10, -1, 2)],
        "step_size_ratios": [0.25, 4, 64],
    },
)


@study.tune(
    "choose_collision",
    ".simulate:run",
    over=["alpha", "step_size_ratio"],
    minimise="rmsve",
    cost=lambda cell: Cost(2e-4 + 2e-8 * cell["steps"], 2e-3 * cell["steps"]),
)
def tuned(s: Settings) -> Iterator[Cell]:
    """Equally many cells for each algorithm. One without η spends them on a finer grid of α."""
    budget = len(s.alphas) * len(s.step_size_ratios)
    spaced = np.geomspace(min(s.alphas), max(s.alphas), budget)
    fine = {"alpha": sorted({float(f"{alpha:.6g}") for alpha in spaced})}
    both = {"alpha": s.alphas, "step_size_ratio": s.step_size_ratios}
    for algorithm, fixed, grids in [
        ("emphatic_td", {}, fine),
        ("td", {}, fine),
        ("gtd", {}, both),
        ("tdrc", {}, fine),
        ("v_trace", {}, fine),
        ("tree_backup", {}, fine),
        ("gq", {"sigma": 0.0}, both),
        ("gq_mixed", {"sigma": s.sigma}, both),
    ]:
        base = {"algorithm": algorithm, "steps": s.steps} | fixed
        yield from vary(base, lambda_=s.lambdas, **grids)


study.figure(
    "collision",
    title="Off-policy prediction on the Collision task",
    source="Beyond the GQ(σ,λ) paper",
    caption=lambda s: (
        f"The error against the target policy's state values, averaged over {s.steps:,} steps. "
        f"Each point has its own step sizes, the best of equally many on {s.tuning_runs} tuning "
        f"runs, and is the mean of {s.runs} other runs. Every run draws its own features."
    ),
    inputs={"runs": tuned.runs, "best": tuned.best},
)
