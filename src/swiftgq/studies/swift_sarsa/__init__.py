"""Swift-Sarsa on the operant conditioning benchmark (arXiv:2507.19539)."""

from typing import Annotated, Any, Self

from pydantic import model_validator

from swiftgq.study import (
    Cell,
    Cost,
    Fraction,
    Fractions,
    Runs,
    Section,
    StepSize,
    StepSizes,
    Study,
    grid,
    listed,
    real,
    vary,
    whole,
)

MAX_PAIRS = 10_000_000  # features times actions: this keeps a job below 1 GB
UNBOUNDED = 1e15  # a max_step_size that never binds
_FEATURES, _DECAY, _META = whole(2, MAX_PAIRS // 2), real(1e-6, 1), real(0, 100)


class Decay(Section):
    n_features: Annotated[int, _FEATURES] = 30_000
    step_size_decays: Annotated[list[float], grid(_DECAY)] = [0.999, 1]


class Credit(Section):
    n_features: Annotated[int, _FEATURES] = 60_000
    initial_step_size: StepSize = 1e-5
    meta_step_size: Annotated[float, _META] = 0.01
    fixed_step_sizes: StepSizes = [1e-7, 1e-6, 3e-6, 1e-5, 3e-5, 0.0001, 0.0003, 0.0005, 0.001]
    tuning_runs: Runs = 2


class Assumptions(Section):
    n_features: Annotated[int, _FEATURES] = 30_000
    gammas: Fractions = [0.9, 0.95, 0.98, 0.99]
    lambdas: Fractions = [0, 0.5, 0.8, 0.9, 0.95, 0.99]


class Settings(Section):
    runs: Runs = 3
    steps: Annotated[int, whole(60, 100_000_000)] = 300_000
    n_features: Annotated[list[int], grid(_FEATURES)] = [30_000, 60_000]
    meta_step_sizes: Annotated[list[float], grid(_META)] = [1e-5, 0.0001, 0.001, 0.01, 0.1, 1]
    initial_step_sizes: StepSizes = [1e-8, 1e-7, 1e-6, 1e-5, 0.0001, 0.001, 0.01, 0.1]
    step_size_decay: Annotated[float, _DECAY] = 0.9999
    max_step_size: StepSize = 1
    min_step_size: StepSize = 3.059023205018258e-7  # e^-15
    gamma: Fraction = 0.98
    lambda_: Fraction = 0.9
    temperature: Annotated[float, real(1e-9, 1e9)] = 0.1
    n_cues: Annotated[int, whole(1, 10)] = 2
    n_action_bits: Annotated[int, whole(1, 10)] = 2
    decay: Decay = Decay()
    credit: Credit = Credit()
    assumptions: Assumptions = Assumptions()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sizes = [
            *self.n_features,
            *(s.n_features for s in (self.decay, self.credit, self.assumptions)),
        ]
        if not self.n_cues <= self.n_action_bits < min(sizes):
            raise ValueError("needs n_cues ≤ n_action_bits < every n_features")
        if max(sizes) > (most := MAX_PAIRS >> self.n_action_bits):
            raise ValueError(
                f"n_features must be at most {most} with {self.n_action_bits} n_action_bits"
            )
        if self.min_step_size > self.max_step_size:
            raise ValueError("min_step_size must be at most max_step_size")
        return self


study = Study(
    Settings,
    quick={
        "steps": 60000,
        "n_features": [1000, 4000],
        "meta_step_sizes": [0.0001, 0.001, 0.01, 0.1],
        "initial_step_sizes": [1e-07, 1e-05, 0.001, 0.1],
        "decay": {"n_features": 2000, "step_size_decays": [0.99, 1]},
        "credit": {
            "n_features": 4000,
            "meta_step_size": 0.1,
            "fixed_step_sizes": [0.0001, 0.001, 0.003, 0.01, 0.03],
        },
        "assumptions": {"n_features": 1000, "gammas": [0.9, 0.98], "lambdas": [0, 0.5, 0.9, 0.99]},
    },
)


def cost(cell: Cell) -> Cost:
    pairs = cell["n_features"] * 2 ** cell["n_action_bits"]
    replaying = 1.4 if cell["meta_step_size"] > 0.03 else 1
    step = 1e-6 + 5e-10 * cell["n_features"] + 5e-11 * pairs
    return Cost(cell["steps"] * step * replaying, 6e-5 * pairs)


def _base(s: Settings) -> Cell:
    shared = (
        *("steps", "n_cues", "n_action_bits", "gamma", "lambda_", "temperature"),
        *("step_size_decay", "max_step_size", "min_step_size"),
    )
    rates = {name: getattr(s.credit, name) for name in ("initial_step_size", "meta_step_size")}
    return {name: getattr(s, name) for name in shared} | rates | {"record_credit": False}


def _heatmaps(s: Settings, **panels: Any) -> list[Cell]:
    rates = {"meta_step_size": s.meta_step_sizes, "initial_step_size": s.initial_step_sizes}
    return vary(_base(s), **panels, **rates)


def _fixed(s: Settings, step_sizes: list[float]) -> list[Cell]:
    """True Online Sarsa(λ): no adaptation, no bound and no decay."""
    plain = {"meta_step_size": 0.0, "step_size_decay": 1.0, "n_features": s.credit.n_features}
    limits = {"min_step_size": 0.0, "max_step_size": UNBOUNDED}
    return vary(_base(s) | plain | limits, initial_step_size=step_sizes)


def _sweep(cells: Any, **options: Any) -> Any:
    return study.sweep(".simulate:run", cells, runs=lambda s: s.runs, cost=cost, **options)


sensitivity_runs = _sweep(lambda s: _heatmaps(s, n_features=s.n_features))
decay_runs = _sweep(
    lambda s: _heatmaps(
        s, n_features=[s.decay.n_features], step_size_decay=s.decay.step_size_decays
    )
)
credit_runs = _sweep(
    lambda s: [_base(s) | {"n_features": s.credit.n_features, "record_credit": True}]
)
baseline_tuning = study.sweep(
    ".simulate:run",
    lambda s: _fixed(s, s.credit.fixed_step_sizes),
    runs=lambda s: s.credit.tuning_runs,
    cost=cost,
    tuning=True,
)
fixed_step_size = study.choice(
    "choose_fixed_step_size",
    table=".tables:choose_fixed_step_size",
    inputs={"runs": baseline_tuning},
    guess=lambda s: [{"initial_step_size": s.credit.fixed_step_sizes[0]}],
)
baseline_runs = _sweep(
    lambda s, best: _fixed(s, [best[0]["initial_step_size"]]), after={"best": fixed_step_size}
)
assumption_runs = _sweep(
    lambda s: vary(
        _base(s),
        n_features=[s.assumptions.n_features],
        gamma=s.assumptions.gammas,
        lambda_=s.assumptions.lambdas,
    )
)


def _lifetimes(s: Settings) -> str:
    return f"Each value is the mean of {s.runs} lifetimes of {s.steps:,} steps"


def _rates(s: Settings) -> str:
    return f"θ = {s.credit.meta_step_size:g} and initial step size {s.credit.initial_step_size:g}"


sensitivity = study.figure(
    "swift_sarsa_sensitivity",
    title="Swift-Sarsa: sensitivity to its step-size settings",
    source="Swift-Sarsa, Figure 1",
    caption=lambda s: (
        "Lifetime reward by meta-step-size and initial step size, with "
        f"{listed(s.n_features[::-1], ',')} features and step-size decay "
        f"{s.step_size_decay:g}. {_lifetimes(s)}, at our "
        f"γ = {s.gamma:g} and λ = {s.lambda_:g}. The colours run from "
        "a random policy's reward to the best policy's."
    ),
    table=".tables:heatmaps",
    plot=".plots:heatmaps",
    inputs={"runs": sensitivity_runs},
)
decay = study.figure(
    "swift_sarsa_decay",
    title="Swift-Sarsa: the effect of step-size decay",
    source="Swift-Sarsa, Figure 2",
    caption=lambda s: (
        "Lifetime reward by meta-step-size and initial step size, with step-size decay "
        f"{listed(s.decay.step_size_decays[::-1])} and "
        f"{s.decay.n_features:,} features. {_lifetimes(s)}."
    ),
    table=".tables:heatmaps",
    plot=".plots:heatmaps",
    inputs={"runs": decay_runs},
)
credit = study.figure(
    "swift_sarsa_credit",
    title="Swift-Sarsa: where the credit goes",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        "Step sizes and weights of each cue, for its paying action, against those of the "
        f"distractors among {s.credit.n_features:,} features, at "
        f"{_rates(s)}; and reward against True Online Sarsa(λ), whose fixed step "
        f"size was tuned on other runs. {_lifetimes(s)}, and bands span the runs."
    ),
    table=".tables:swift_sarsa_credit",
    plot=".plots:swift_sarsa_credit",
    inputs={"swift": credit_runs, "baseline": baseline_runs, "best": fixed_step_size},
)
study.figure(
    "swift_sarsa_assumptions",
    title="Swift-Sarsa: the γ and λ that the paper does not state",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        f"Lifetime reward by γ and λ, with {s.assumptions.n_features:,} features, "
        f"{_rates(s)}. {_lifetimes(s)}. The frame marks our choice."
    ),
    table=".tables:swift_sarsa_assumptions",
    plot=".plots:swift_sarsa_assumptions",
    inputs={"runs": assumption_runs},
)

study.claim(
    "S1",
    "Reward improves as the meta-step-size grows",
    ".claims:meta_step_size",
    inputs={"grid": sensitivity_runs},
    figure=sensitivity,
)
study.claim(
    "S2",
    "A wide range of parameters comes close to the optimum",
    ".claims:wide_range",
    inputs={"grid": sensitivity_runs, "assumptions": assumption_runs},
    figure=sensitivity,
)
study.claim(
    "S3",
    "More distractors make it worse",
    ".claims:distractors",
    inputs={"grid": sensitivity_runs},
    figure=sensitivity,
)
study.claim(
    "S4",
    "Decay helps when the initial step size is too large",
    ".claims:decay",
    inputs={"runs": decay_runs},
    figure=decay,
)
study.claim(
    "S5",
    "Credit goes to the relevant signals",
    ".claims:credit",
    inputs={"swift": credit_runs, "baseline": baseline_runs},
    figure=credit,
)
