"""The study's config section. docs/mountain-car.md gives the reason for each default."""

from typing import Annotated

from swiftgq.study import (
    Fraction,
    Fractions,
    InnerFractions,
    Runs,
    Section,
    StepSize,
    StepSizes,
    grid,
    real,
    whole,
)

_FEATURES = whole(96, 65_536)
Sizes = Annotated[list[int], grid(_FEATURES)]
InnerFraction = Annotated[float, real(0, 1, strictly=True)]
ManyRuns = Annotated[int, whole(1, 10_000)]


class Claims(Section):
    runs: ManyRuns = 4000
    dynamic_sigmas: InnerFractions = [0.25, 0.5, 0.75]
    table_repeats: Annotated[int, whole(1, 50)] = 10
    schedule_runs: ManyRuns = 500


class Assumptions(Section):
    runs: Runs = 20
    dynamic_sigmas: InnerFractions = [0.5]
    alphas: StepSizes = [0.001, 0.002, 0.01, 0.02]
    step_size_ratios: StepSizes = [4.0**i for i in range(-5, 1)]
    n_features: Sizes = [128, 256, 512, 1024, 2048]
    exploration_rates: Fractions = [0.001, 0.01, 0.03, 0.1, 0.2]
    hashed_n_features: Sizes = [128, 512, 2048, 8192]


class NearInstability(Section):
    runs: ManyRuns = 200
    alpha: StepSize = 0.01
    step_size_ratio: StepSize = 0.5
    dynamic_sigmas: InnerFractions = [0.5, 0.8, 0.9, 0.96]


class LargeAlpha(Section):
    runs: Annotated[int, whole(1, 50_000)] = 16_000
    sigma_0_runs: ManyRuns = 200  # σ = 0 is slow there, and far behind
    alpha: StepSize = 0.01
    step_size_ratio: StepSize = 2**-8
    sigma: InnerFraction = 0.8


class Settings(Section):
    runs: Runs = 100
    episodes: Annotated[int, whole(1, 10_000)] = 400
    tuning_runs: Runs = 20
    alphas: StepSizes = [0.001, 0.002]
    n_features: Sizes = [512, 1024, 2048]
    figure_n_features: Annotated[int, _FEATURES] = 1024
    figure_sigma: InnerFraction = 0.5
    step_size_ratios: StepSizes = [2.0**i for i in range(-10, 1)]
    tuning_sigmas: Fractions = [0, 0.5, 1]
    dynamic_sigmas: InnerFractions = [i / 50 for i in range(1, 50)]
    sigma_spread: Fraction = 0.01
    gamma: Fraction = 0.99
    lambda_: Fraction = 0.99
    exploration_rate: Fraction = 0.01
    step_limit: Annotated[int, whole(1, 30_000)] = 1000
    claims: Claims = Claims()
    large_alpha: LargeAlpha = LargeAlpha()
    near_instability: NearInstability = NearInstability()
    assumptions: Assumptions = Assumptions()

    @property
    def repeats(self) -> int:
        """Of the case table: each takes its share of the dynamic σ, and needs at least one."""
        return min(self.claims.table_repeats, len(self.dynamic_sigmas))


QUICK = {
    "runs": 15,
    "episodes": 200,
    "tuning_runs": 3,
    "step_size_ratios": [2**-10, 2**-6, 2**-2],
    "dynamic_sigmas": [0.1, 0.3, 0.5, 0.7, 0.9],
    "claims": {"runs": 40, "dynamic_sigmas": [0.5], "table_repeats": 2, "schedule_runs": 15},
    "large_alpha": {"runs": 40, "sigma_0_runs": 20},
    "near_instability": {"runs": 20, "dynamic_sigmas": [0.5, 0.9]},
    "assumptions": {
        "runs": 5,
        "alphas": [0.001, 0.01],
        "step_size_ratios": [2**-10, 2**-6, 2**-2],
        "n_features": [256, 1024],
        "exploration_rates": [0.01, 0.1],
        "hashed_n_features": [256, 2048],
    },
}
