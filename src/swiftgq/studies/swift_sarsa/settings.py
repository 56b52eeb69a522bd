"""The study's config keys, and the cells that they describe. See docs/swift-sarsa.md."""

from collections.abc import Iterable
from typing import Annotated, Self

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


class Lifetime(Section):
    """What all the lifetimes of a study share."""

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

    def check(self, sizes: Iterable[int]) -> None:
        sizes = sorted(sizes)
        if not self.n_cues <= self.n_action_bits < sizes[0]:
            raise ValueError("needs n_cues ≤ n_action_bits < every n_features")
        if sizes[-1] > (most := MAX_PAIRS >> self.n_action_bits):
            raise ValueError(
                f"n_features must be at most {most} with {self.n_action_bits} n_action_bits"
            )
        if self.min_step_size > self.max_step_size:
            raise ValueError("min_step_size must be at most max_step_size")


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
    gammas: Fractions = [0.9, 0.95, 0.98, 0.99]
    lambdas: Fractions = [0, 0.5, 0.8, 0.9, 0.95, 0.99]


class Claims(Section):
    """The cells on which the verdicts rest."""

    runs: Runs = 12
    small_step_size: StepSize = 1e-6  # S1 and S3
    large_step_size: StepSize = 0.01  # S3 and S4
    rising_meta_step_sizes: MetaStepSizes = [1e-4, 0.01, 1]  # S1
    close_meta_step_sizes: MetaStepSizes = [0.01, 1]  # S2
    close_initial_step_sizes: StepSizes = [1e-6, 1e-4]  # S2
    meta_step_size: MetaStepSize = 0.01  # S3
    decay_meta_step_sizes: MetaStepSizes = [1e-4, 0.1]  # S4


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
        self.check([*self.n_features, *(part.n_features for part in parts)])
        return self


def cost(cell: Cell) -> Cost:
    pairs = cell["n_features"] * 2 ** cell["n_action_bits"]
    replaying = 1.2 if cell.get("meta_step_size", 0) > 0.03 else 1
    out_of_cache = 1.3 if pairs > 1e6 else 1
    step = 5e-7 + (1.2e-10 * cell["n_features"] + 1.5e-11 * pairs) * out_of_cache
    curves = 2 + (2 * cell["n_cues"] + 6 if cell.get("record_credit") else 0)
    return Cost(cell["steps"] * step * replaying, 6e-5 * pairs, 480 * curves)
