"""Swift-Sarsa with far more features than its paper ran. See docs/swift-sarsa.md."""

from functools import partial
from typing import Annotated, Self

from pydantic import model_validator

from swiftgq.studies.swift_sarsa.settings import Lifetime, MetaStepSize, Size, Sizes, cost
from swiftgq.study import Cell, Runs, Section, StepSize, Study, grid, vary, whole


class Floor(Section):
    n_features: Size = 60_000
    stands_for: Annotated[list[int], grid(whole(2, 10**12))] = [
        30_000_000,
        60_000_000,
        100_000_000,
        300_000_000,
    ]


class Settings(Lifetime):
    runs: Runs = 3
    n_features: Sizes = [600, 6000, 60_000, 600_000]
    largest_runs: Runs = 1  # at the last of n_features, which costs the most
    initial_step_size: StepSize = 1e-7
    meta_step_size: MetaStepSize = 0.1
    reset_when_bounded: bool = True
    floor: Floor = Floor()

    def floors(self) -> list[float]:
        """The floor as it is, and raised until n·η_min is that of each size that it stands for."""
        n = self.floor.n_features
        return [self.min_step_size * (size / n) for size in sorted({n, *self.floor.stands_for})]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.check([*self.n_features, self.floor.n_features])
        if self.floor.stands_for[0] < self.floor.n_features:
            raise ValueError("floor.stands_for must be at least floor.n_features")
        if self.floors()[-1] > self.max_step_size:
            raise ValueError(
                "floor.stands_for would raise min_step_size above max_step_size: lower it, or "
                "raise floor.n_features"
            )
        return self


study = Study(
    Settings,
    quick={"steps": 60_000, "n_features": [200, 2000, 20_000], "floor": {"n_features": 4000}},
)


def _cell(s: Settings) -> Cell:
    return s.cell(
        n_features=s.floor.n_features,
        initial_step_size=s.initial_step_size,
        meta_step_size=s.meta_step_size,
        reset_when_bounded=s.reset_when_bounded,
    )


_sweep = partial(study.sweep, "..swift_sarsa.simulate:run", runs=lambda s: s.runs, cost=cost)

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
    table=".tables:scale",
    plot=".plots:scale",
    finding=".tables:finding",
    inputs={
        "sizes": _sweep(lambda s: vary(_cell(s), n_features=s.n_features[:-1] or s.n_features)),
        "largest": _sweep(
            lambda s: vary(_cell(s), n_features=s.n_features[-1:]), runs=lambda s: s.largest_runs
        ),
        "floors": _sweep(lambda s: vary(_cell(s), min_step_size=s.floors())),
    },
)
