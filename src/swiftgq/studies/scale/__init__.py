"""Swift-Sarsa with far more features than its paper ran. See docs/swift-sarsa.md."""

from functools import partial
from typing import Annotated, Self

from pydantic import model_validator

from swiftgq.study import (
    Cell,
    Cost,
    Fraction,
    Runs,
    Section,
    StepSize,
    Study,
    grid,
    real,
    vary,
    whole,
)

MAX_PAIRS = 10_000_000  # features times actions: this keeps a job below 1 GB
_FEATURES = whole(2, MAX_PAIRS // 2)


class Floor(Section):
    n_features: Annotated[int, _FEATURES] = 60_000
    stands_for: Annotated[list[int], grid(whole(2, 10**12))] = [
        30_000_000,
        60_000_000,
        100_000_000,
        300_000_000,
    ]


class Settings(Section):
    runs: Runs = 3
    largest_runs: Runs = 1  # at the last of n_features, which costs the most
    n_features: Annotated[list[int], grid(_FEATURES)] = [600, 6000, 60_000, 600_000]
    floor: Floor = Floor()
    steps: Annotated[int, whole(60, 100_000_000)] = 300_000
    n_cues: Annotated[int, whole(1, 10)] = 2
    n_action_bits: Annotated[int, whole(1, 10)] = 2
    temperature: Annotated[float, real(1e-9, 1e9)] = 0.1
    initial_step_size: StepSize = 1e-7
    meta_step_size: Annotated[float, real(0, 100)] = 0.1
    max_step_size: StepSize = 1
    gamma: Fraction = 0.98
    lambda_: Fraction = 0.9
    min_step_size: StepSize = 3.059023205018258e-7  # e⁻¹⁵
    step_size_decay: Annotated[float, real(1e-6, 1)] = 0.9999
    reset_when_bounded: bool = True

    def cell(self) -> Cell:
        lifetime = self.model_dump(exclude={"runs", "largest_runs", "floor"}, by_alias=False)
        return lifetime | {"n_features": self.floor.n_features}

    def floors(self) -> list[float]:
        """The floor as it is, and raised until n·η_min is that of each size that it stands for."""
        n = self.floor.n_features
        return [self.min_step_size * (size / n) for size in sorted({n, *self.floor.stands_for})]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sizes, bits = [*self.n_features, self.floor.n_features], self.n_action_bits
        if not self.n_cues <= bits < min(sizes) <= max(sizes) <= MAX_PAIRS >> bits:
            raise ValueError(
                f"needs n_cues ≤ n_action_bits < every n_features ≤ {MAX_PAIRS >> bits}"
            )
        if self.floor.stands_for[0] < self.floor.n_features:
            raise ValueError("floor.stands_for must be at least floor.n_features")
        if self.floors()[-1] > self.max_step_size:
            raise ValueError(
                "floor.stands_for would raise min_step_size above max_step_size: lower it, or "
                "raise floor.n_features"
            )
        return self


def _cost(cell: Cell) -> Cost:
    pairs = cell["n_features"] * 2 ** cell["n_action_bits"]
    return Cost(cell["steps"] * (5e-7 + 6e-11 * pairs), 6e-5 * pairs)


study = Study(
    Settings,
    quick={"steps": 60_000, "n_features": [200, 2000, 20_000], "floor": {"n_features": 4000}},
)
sweep = partial(study.sweep, ".simulate:run", cost=_cost)

study.figure(
    "swift_sarsa_scale",
    title="Swift-Sarsa: towards hundreds of millions of features",
    source="Beyond the Swift-Sarsa paper",
    caption=lambda s: (
        f"Lifetime reward at θ = {s.meta_step_size:g} and initial step size "
        f"{s.initial_step_size:g}, in lifetimes of {s.steps:,} steps. Left: by the "
        f"number of features. Right: with {s.floor.n_features:,} features, by the floor under the "
        "step sizes, raised until it takes the share of the bound η that it would take with far "
        "more features. Those larger sizes were not run."
    ),
    inputs={
        "sizes": sweep(lambda s: vary(s.cell(), n_features=s.n_features[:-1] or s.n_features)),
        "largest": sweep(
            lambda s: vary(s.cell(), n_features=s.n_features[-1:]), runs=lambda s: s.largest_runs
        ),
        "floors": sweep(lambda s: vary(s.cell(), min_step_size=s.floors())),
    },
)
