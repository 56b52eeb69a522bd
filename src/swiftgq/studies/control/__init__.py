"""Swift-Sarsa beside its rivals on three tile-coded control tasks. See docs/control.md."""

from typing import Annotated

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

TASKS = {"mountain_car": "Mountain Car", "cart_pole": "CartPole", "acrobot": "Acrobot"}
ALGORITHMS = {
    "swift_sarsa": "Swift-Sarsa",
    "true_online_sarsa": "True Online Sarsa(λ)",
    "sarsa": "Sarsa(λ)",
    "gq": "GQ(σ,λ)",
}
VARIANTS = {  # of Swift-Sarsa
    "no_meta_step_size": "θ = 0",
    "no_decay": "no decay",
    "loose_bound": "5 times the bound η",
    "no_bound": "no bound, clip or decay",
    "no_bound_slow": "the same, at a tenth of θ",
}
AXES = {"step_size": "Step size × active features", "score": "Mean return", "curve": "Return"}
NO_BOUND = 1e15  # which no finite run reaches


class Swift(Section):
    meta_step_size: Annotated[float, real(0, 100)] = 1e-3
    max_step_size: StepSize = 0.1
    step_size_decay: Annotated[float, real(1e-6, 1)] = 0.999


class GQ(Section):
    sigma: Fraction = 0.5
    step_size_ratio: StepSize = 0.05


class Settings(Section):
    runs: Runs = 30
    tuning_runs: Runs = 20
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
    names=TASKS | ALGORITHMS | VARIANTS | AXES,
)


def cost(cell: Cell) -> Cost:
    step = 1e-7 if cell["algorithm"] in ("sarsa", "gq") else 2.5e-7
    return Cost(5e-4 + (step + 3e-7 * (cell["task"] == "acrobot")) * cell["steps"], 10, 320)


def cells(s: Settings, algorithms: dict[str, Cell], step_sizes: list[float]) -> list[Cell]:
    """Each algorithm, with its own settings, on each task and at each step size."""
    shared = {name: getattr(s, name) for name in ("steps", "gamma", "lambda_", "exploration_rate")}
    return [
        cell
        for algorithm, own in algorithms.items()
        for cell in vary({"algorithm": algorithm} | shared | own, task=TASKS, step_size=step_sizes)
    ]


@study.tune("choose_control", ".simulate:run", over="step_size", maximise="score", cost=cost)
def tuned(s: Settings) -> list[Cell]:
    own = {"swift_sarsa": dict(s.swift_sarsa), "gq": dict(s.gq)}
    return cells(s, {name: own.get(name, {}) for name in ALGORITHMS}, s.step_sizes)


@study.sweep(".simulate:run", cost=cost)
def ablations(s: Settings) -> list[Cell]:
    swift = dict(s.swift_sarsa)
    unbounded = swift | {"max_step_size": NO_BOUND}
    variants = {
        "swift_sarsa": swift,
        "no_meta_step_size": swift | {"meta_step_size": 0},
        "no_decay": swift | {"step_size_decay": 1},
        "loose_bound": swift | {"max_step_size": 5 * swift["max_step_size"]},
        "no_bound": unbounded,
        "no_bound_slow": unbounded | {"meta_step_size": swift["meta_step_size"] / 10},
    }
    return cells(s, variants, s.step_sizes[::3])


def method(s: Settings) -> str:
    return (
        f"Swift-Sarsa has θ = {s.swift_sarsa.meta_step_size:g} and η = "
        f"{s.swift_sarsa.max_step_size:g}. All use γ = {s.gamma:g}, λ = {s.lambda_:g} and "
        f"exploration rate {s.exploration_rate:g}, for {s.steps:,} steps."
    )


SOURCE = "Beyond the Swift-Sarsa paper"
study.figure(
    "control_sensitivity",
    title="Control: how much the step size matters",
    source=SOURCE,
    caption=lambda s: f"Mean return by step size, which Swift-Sarsa only starts from. {method(s)}",
    inputs={"runs": tuned.grid, "best": tuned.best, "ablations": ablations},
)
study.curves(
    "control_curves",
    tuned,
    title="Control: learning at the tuned step sizes",
    source=SOURCE,
    caption=lambda s: f"Each step size was selected on {s.tuning_runs} other runs. {method(s)}",
)
study.sensitivity(
    "control_ablations",
    ablations,
    title="Control: which parts of Swift-Sarsa matter",
    source=SOURCE,
    caption=lambda s: f"Mean return by initial step size, with one part changed. {method(s)}",
)
