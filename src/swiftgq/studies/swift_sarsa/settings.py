"""The study's config keys. docs/swift-sarsa.md gives the reason for each default."""

from typing import Annotated, Self

from pydantic import model_validator

from swiftgq.study import (
    Cell,
    Fraction,
    Fractions,
    Runs,
    Section,
    StepSize,
    StepSizes,
    grid,
    real,
    whole,
)

MAX_PAIRS = 10_000_000  # features times actions: this keeps a job below 1 GB
_FEATURES, _DECAY, _META = whole(2, MAX_PAIRS // 2), real(1e-6, 1), real(0, 100)
Size = Annotated[int, _FEATURES]
Sizes = Annotated[list[int], grid(_FEATURES)]
MetaStepSize = Annotated[float, _META]
MetaStepSizes = Annotated[list[float], grid(_META)]


class Decay(Section):
    n_features: Size = 30_000
    step_size_decays: Annotated[list[float], grid(_DECAY)] = [0.999, 1]


class Credit(Section):
    n_features: Size = 60_000
    initial_step_size: StepSize = 1e-5
    meta_step_size: MetaStepSize = 0.01
    fixed_step_sizes: StepSizes = [1e-5, 1e-4, 3e-4, 5e-4, 1e-3]
    tuning_runs: Runs = 2


class Assumptions(Section):
    n_features: Size = 30_000
    gammas: Fractions = [0.9, 0.98]
    lambdas: Fractions = [0, 0.5, 0.8, 0.9, 0.99]


class Claims(Section):
    """The cells on which the verdicts rest."""

    runs: Runs = 12
    small_step_size: StepSize = 1e-6  # S1 and S3
    large_step_size: StepSize = 0.01  # S1, S3, S4 and S5
    rising_meta_step_sizes: MetaStepSizes = [1e-4, 0.01, 1]  # S1
    close_meta_step_sizes: MetaStepSizes = [0.01, 1]  # S2
    close_initial_step_sizes: StepSizes = [1e-6, 1e-4]  # S2
    short_lambda: Fraction = 0.8  # S2
    meta_step_size: MetaStepSize = 0.01  # S3 and S5
    decay_meta_step_sizes: MetaStepSizes = [1e-4, 0.1]  # S4


class Lifetime(Section):
    """What a cell has, unless it says otherwise."""

    steps: Annotated[int, whole(60, 100_000_000)] = 300_000
    step_size_decay: Annotated[float, _DECAY] = 0.9999
    max_step_size: StepSize = 1
    min_step_size: StepSize = 3.059023205018258e-7  # e⁻¹⁵
    gamma: Fraction = 0.98
    lambda_: Fraction = 0.9
    temperature: Annotated[float, real(1e-9, 1e9)] = 0.1
    n_cues: Annotated[int, whole(1, 10)] = 2
    n_action_bits: Annotated[int, whole(1, 10)] = 2

    def cell(self, **others: float) -> Cell:
        shared = {name: getattr(self, name) for name in Lifetime.model_fields}
        return shared | {"reset_when_bounded": True} | others


class Settings(Lifetime):
    runs: Runs = 3
    n_features: Sizes = [30_000, 60_000]
    meta_step_sizes: MetaStepSizes = [1e-5, 1e-4, 1e-3, 0.01, 0.1, 1]
    initial_step_sizes: StepSizes = [1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1]
    decay: Decay = Decay()
    credit: Credit = Credit()
    assumptions: Assumptions = Assumptions()
    claims: Claims = Claims()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        parts = self.decay, self.credit, self.assumptions
        sizes = [*self.n_features, *(part.n_features for part in parts)]
        if not self.n_cues <= self.n_action_bits < min(sizes):
            raise ValueError("needs n_cues ≤ n_action_bits < every n_features")
        if max(sizes) > (most := MAX_PAIRS >> self.n_action_bits):
            raise ValueError(
                f"n_features must be at most {most} with {self.n_action_bits} n_action_bits"
            )
        if self.min_step_size > self.max_step_size:
            raise ValueError("min_step_size must be at most max_step_size")
        return self


QUICK = {
    "steps": 60_000,
    "n_features": [1000, 4000],
    "meta_step_sizes": [1e-4, 1e-3, 0.01, 0.1],
    "initial_step_sizes": [1e-7, 1e-5, 1e-3, 0.1],
    "decay": {"n_features": 1000, "step_size_decays": [0.99, 1]},
    "credit": {
        "n_features": 4000,
        "meta_step_size": 0.1,
        "fixed_step_sizes": [1e-3, 3e-3, 0.01, 0.03],
    },
    "assumptions": {"n_features": 1000, "lambdas": [0, 0.8, 0.9, 0.99]},
    "claims": {
        "runs": 10,
        "small_step_size": 1e-3,
        "large_step_size": 0.1,
        "close_initial_step_sizes": [1e-5, 1e-3],
        "decay_meta_step_sizes": [0.1],
    },
}
