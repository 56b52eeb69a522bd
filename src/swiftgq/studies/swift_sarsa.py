"""Swift-Sarsa on the operant conditioning benchmark (arXiv:2507.19539)."""

from typing import Annotated, Any, Self

from pydantic import model_validator

from swiftgq.pipeline.fields import (
    Fraction,
    Fractions,
    Runs,
    Section,
    StepSize,
    StepSizes,
    at_most,
    grid,
    real,
    whole,
)
from swiftgq.pipeline.study import Cell, Choice, Context, Cost, Figure, listed, sweep, vary

MAX_PAIRS = 10_000_000  # features times actions: this keeps a job below 1 GB
UNBOUNDED = 1e15  # a max_step_size that never binds
_FEATURES, _DECAY, _META = whole(2, MAX_PAIRS // 2), real(1e-6, 1), real(0, 100)


class Decay(Section):
    n_features: Annotated[int, _FEATURES]
    step_size_decays: Annotated[list[float], grid(_DECAY)]


class Credit(Section):
    n_features: Annotated[int, _FEATURES]
    initial_step_size: StepSize
    meta_step_size: Annotated[float, _META]
    fixed_step_sizes: StepSizes
    tuning_runs: Runs


class Assumptions(Section):
    n_features: Annotated[int, _FEATURES]
    gammas: Fractions
    lambdas: Fractions


class Settings(Section):
    runs: Runs
    steps: Annotated[int, whole(60, 100_000_000)]
    n_features: Annotated[list[int], grid(_FEATURES)]
    meta_step_sizes: Annotated[list[float], grid(_META)]
    initial_step_sizes: StepSizes
    step_size_decay: Annotated[float, _DECAY]
    max_step_size: StepSize
    min_step_size: StepSize
    gamma: Fraction
    lambda_: Fraction
    temperature: Annotated[float, real(1e-9, 1e9)]
    n_cues: Annotated[int, whole(1, 10)]
    n_action_bits: Annotated[int, whole(1, 10)]
    decay: Decay
    credit: Credit
    assumptions: Assumptions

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
        panels = len(self.n_features) + len(self.decay.step_size_decays)
        cells = panels * len(self.meta_step_sizes) * len(self.initial_step_sizes)
        cells += len(self.assumptions.gammas) * len(self.assumptions.lambdas)
        at_most(250_000, f"runs × its {cells} cells", self.runs, cells)
        return self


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


def _heatmaps(s: Settings, **panels: Any) -> tuple[list[Cell], int]:
    rates = {"meta_step_size": s.meta_step_sizes, "initial_step_size": s.initial_step_sizes}
    return vary(_base(s), **panels, **rates), s.runs


def _fixed(s: Settings, step_sizes: list[float]) -> list[Cell]:
    """True Online Sarsa(λ): no adaptation, no bound and no decay."""
    plain = {"meta_step_size": 0.0, "step_size_decay": 1.0, "n_features": s.credit.n_features}
    limits = {"min_step_size": 0.0, "max_step_size": UNBOUNDED}
    return vary(_base(s) | plain | limits, initial_step_size=step_sizes)


@sweep("operant", cost)
def sensitivity_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.swift_sarsa
    return _heatmaps(s, n_features=s.n_features)


@sweep("operant", cost)
def decay_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.swift_sarsa
    return _heatmaps(s, n_features=[s.decay.n_features], step_size_decay=s.decay.step_size_decays)


@sweep("operant", cost)
def credit_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.swift_sarsa
    return [_base(s) | {"n_features": s.credit.n_features, "record_credit": True}], s.runs


@sweep("operant", cost, tuning=True)
def baseline_tuning(context: Context) -> tuple[list[Cell], int]:
    s = context.config.swift_sarsa
    return _fixed(s, s.credit.fixed_step_sizes), s.credit.tuning_runs


FIXED_STEP_SIZE = Choice("choose_fixed_step_size", __name__, (baseline_tuning,))


@sweep("operant", cost, after=(FIXED_STEP_SIZE,))
def baseline_runs(context: Context) -> tuple[list[Cell], int]:
    s, (best,) = context.config.swift_sarsa, context.chosen(FIXED_STEP_SIZE)
    return _fixed(s, [best["initial_step_size"]]), s.runs


@sweep("operant", cost)
def assumption_runs(context: Context) -> tuple[list[Cell], int]:
    s = context.config.swift_sarsa
    a = s.assumptions
    return vary(_base(s), n_features=[a.n_features], gamma=a.gammas, lambda_=a.lambdas), s.runs


def _lifetimes(s: Settings) -> str:
    return f"Each value is the mean of {s.runs} lifetimes of {s.steps:,} steps"


def _rates(s: Settings) -> str:
    return f"θ = {s.credit.meta_step_size:g} and initial step size {s.credit.initial_step_size:g}"


FIGURES = [
    Figure(
        "swift_sarsa_sensitivity",
        __name__,
        (sensitivity_runs,),
        title="Swift-Sarsa: sensitivity to its step-size settings",
        source="Swift-Sarsa, Figure 1",
        caption=lambda c: (
            "Lifetime reward by meta-step-size and initial step size, with "
            f"{listed(c.swift_sarsa.n_features[::-1], ',')} features and step-size decay "
            f"{c.swift_sarsa.step_size_decay:g}. {_lifetimes(c.swift_sarsa)}, at our "
            f"γ = {c.swift_sarsa.gamma:g} and λ = {c.swift_sarsa.lambda_:g}. The colours run from "
            "a random policy's reward to the best policy's."
        ),
    ),
    Figure(
        "swift_sarsa_decay",
        __name__,
        (decay_runs,),
        title="Swift-Sarsa: the effect of step-size decay",
        source="Swift-Sarsa, Figure 2",
        caption=lambda c: (
            "Lifetime reward by meta-step-size and initial step size, with step-size decay "
            f"{listed(c.swift_sarsa.decay.step_size_decays[::-1])} and "
            f"{c.swift_sarsa.decay.n_features:,} features. {_lifetimes(c.swift_sarsa)}."
        ),
    ),
    Figure(
        "swift_sarsa_credit",
        __name__,
        (credit_runs, baseline_runs),
        title="Swift-Sarsa: where the credit goes",
        source="Beyond the Swift-Sarsa paper",
        caption=lambda c: (
            "Step sizes and weights of each cue, for its paying action, against those of the "
            f"distractors among {c.swift_sarsa.credit.n_features:,} features, at "
            f"{_rates(c.swift_sarsa)}; and reward against True Online Sarsa(λ), whose fixed step "
            f"size was tuned on other runs. {_lifetimes(c.swift_sarsa)}, and bands span the runs."
        ),
    ),
    Figure(
        "swift_sarsa_assumptions",
        __name__,
        (assumption_runs,),
        title="Swift-Sarsa: the γ and λ that the paper does not state",
        source="Beyond the Swift-Sarsa paper",
        caption=lambda c: (
            f"Lifetime reward by γ and λ, with {c.swift_sarsa.assumptions.n_features:,} features, "
            f"{_rates(c.swift_sarsa)}. {_lifetimes(c.swift_sarsa)}. The frame marks our choice."
        ),
    ),
]
