"""Swift-Sarsa beside its rivals on three tile-coded control tasks. See docs/control.md."""

from typing import Annotated

from swiftgq.studies.control.names import PARTS, TASKS
from swiftgq.study import (
    Cell,
    Cost,
    Fraction,
    Runs,
    Section,
    StepSize,
    StepSizes,
    Study,
    real,
    vary,
    whole,
)


class Swift(Section):
    meta_step_size: Annotated[float, real(0, 100)] = 1e-3
    max_step_size: StepSize = 0.5
    step_size_decay: Annotated[float, real(1e-6, 1)] = 0.999


class GQ(Section):
    sigma: Fraction = 0.5
    step_size_ratio: StepSize = 0.05


class Settings(Section):
    runs: Runs = 30
    tuning_runs: Runs = 10
    steps: Annotated[int, whole(100, 10**7)] = 30_000
    step_sizes: StepSizes = [1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3, 10]
    gamma: Fraction = 0.99
    lambda_: Fraction = 0.9
    exploration_rate: Fraction = 0.05
    swift_sarsa: Swift = Swift()
    gq: GQ = GQ()


study = Study(
    Settings,
    quick={"runs": 4, "tuning_runs": 2, "steps": 10_000, "step_sizes": [1e-5, 1e-3, 0.1, 1, 10]},
)


def _cost(cell: Cell) -> Cost:
    step = 1e-7 if cell["algorithm"] in ("sarsa", "gq") else 2.5e-7
    return Cost(5e-4 + (step + 3e-7 * (cell["task"] == "acrobot")) * cell["steps"], 10, 80)


def _cells(s: Settings, algorithms: dict[str, Cell], step_sizes: list[float]) -> list[Cell]:
    shared = {name: getattr(s, name) for name in ("steps", "gamma", "lambda_", "exploration_rate")}
    return [
        cell
        for algorithm, own in algorithms.items()
        for cell in vary(shared | {"algorithm": algorithm} | own, task=TASKS, step_size=step_sizes)
    ]


def _rivals(s: Settings) -> list[Cell]:
    own = {"swift_sarsa": dict(s.swift_sarsa), "true_online_sarsa": {}, "sarsa": {}}
    return _cells(s, own | {"gq": dict(s.gq)}, s.step_sizes)


def _ablations(s: Settings) -> list[Cell]:
    return _cells(s, {name: dict(s.swift_sarsa) for name in PARTS}, s.step_sizes[::2])


tuning = study.sweep(
    ".simulate:run", _rivals, runs=lambda s: s.tuning_runs, cost=_cost, tuning=True
)
reported = study.sweep(
    ".simulate:run", lambda s: _rivals(s) + _ablations(s), runs=lambda s: s.runs, cost=_cost
)
study.figure(
    "control_sensitivity",
    title="Control: Swift-Sarsa beside its rivals",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        f"Return over the first {s.steps:,} steps of three tile-coded tasks, from {s.runs} runs: "
        "by step size for four algorithms, and for Swift-Sarsa with one part removed; then "
        f"learning curves at each algorithm's step size as tuned on {s.tuning_runs} other "
        f"runs. All use γ = {s.gamma:g}, λ = {s.lambda_:g} and exploration rate "
        f"{s.exploration_rate:g}."
    ),
    table=".tables:sensitivity",
    plot=".plots:sensitivity",
    finding=".tables:finding",
    inputs={"runs": reported, "tuning": tuning},
)
