"""The tests of G4, G5 and G6. docs/mountain-car.md gives their power."""

from functools import partial

import numpy as np
import pandas as pd

from swiftgq.stats import by_cell
from swiftgq.studies.mountain_car import cases
from swiftgq.studies.mountain_car.tables import apart
from swiftgq.study import listed
from swiftgq.verdicts import Test

RETURN_MARGIN, VARIANCE_MARGIN = 1, 10  # percent
LEAD_MARGIN = 5  # percentage points
NOTHING = np.empty(0)  # gains that leave a test inconclusive


def _by_sigma(runs: pd.DataFrame, column: str) -> np.ndarray:
    """By (σ, run), averaged over the step sizes."""
    values = by_cell(runs, column)
    return values.reshape(-1, runs["sigma"].nunique(), values.shape[-1]).mean(0)


def _percent(dynamic: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return 100 * (dynamic - ends) / abs(ends.mean(-1, keepdims=True)).clip(1e-12)


def _over_both_ends(scores: np.ndarray) -> np.ndarray:
    """Gains by (dynamic σ, end, run), from scores by (σ, run). Higher scores are better."""
    return _percent(scores[1:-1, None], scores[[0, -1]])


def _over_better_end(zero: np.ndarray, dynamic: np.ndarray, one: np.ndarray) -> np.ndarray:
    """Gains by run, where the ends have unequal numbers of runs and one is far ahead."""
    better = zero if zero.mean() > one.mean() else one
    n = min(len(dynamic), len(better))
    return _percent(dynamic[:n], better[:n])


def _mostly_diverged(runs: pd.DataFrame) -> pd.Series:
    """By (α, σ). A diverged run's return is a constant, which has no variance and no best σ."""
    return runs.groupby(["alpha", "sigma"])["diverged"].mean() > 0.5


def _setting(runs: pd.DataFrame) -> str:
    alphas, sigmas = runs["alpha"].unique(), sorted(set(runs["sigma"]) - {0, 1})
    ratios = runs.drop_duplicates("alpha")["step_size_ratio"]
    return f"α = {listed(alphas)}; η = {listed(ratios, '.2g')}; σ = {listed(sigmas)}"


def best_return(
    plotted: pd.DataFrame,
    large_alpha: pd.DataFrame,
    large_alpha_sigma_0: pd.DataFrame,
    near_instability: pd.DataFrame,
) -> list[Test]:
    """G4: some intermediate σ has a higher mean return than both ends."""

    def test(name: str, runs: pd.DataFrame, gains: np.ndarray) -> Test:
        if _mostly_diverged(runs).groupby("alpha").all().any():
            gains = NOTHING
        unit = "% more return than the better end"
        return Test(name, _setting(runs), unit=unit, margin=RETURN_MARGIN, gains=gains)

    def scores(runs: pd.DataFrame) -> np.ndarray:
        return _by_sigma(apart(runs), "score")

    (zero,), (dynamic, one) = scores(large_alpha_sigma_0), scores(large_alpha)
    return [
        test("plotted", plotted, _over_both_ends(scores(plotted))),
        test("large_alpha", large_alpha, _over_better_end(zero, dynamic, one)),
        test("near_instability", near_instability, _over_both_ends(scores(near_instability))),
    ]


def least_variance(
    plotted: pd.DataFrame, large_alpha: pd.DataFrame, large_alpha_sigma_0: pd.DataFrame
) -> list[Test]:
    """G5: some intermediate σ has less variance across runs than both ends."""

    def test(name: str, pairs: pd.DataFrame, gains: np.ndarray) -> Test:
        if _mostly_diverged(pairs).any():
            gains = NOTHING
        setting, unit = f"{_setting(pairs)}; runs in pairs", "% less variance than the better end"
        return Test(name, setting, unit=unit, margin=VARIANCE_MARGIN, gains=gains)

    variances = partial(_by_sigma, column="variance")
    (zero,), (dynamic, one) = variances(large_alpha_sigma_0), variances(large_alpha)
    at_large_alpha = pd.concat([large_alpha_sigma_0, large_alpha])
    return [
        test("plotted", plotted, _over_both_ends(-variances(plotted))),
        test("large_alpha", at_large_alpha, _over_better_end(-zero, -dynamic, -one)),
    ]


def case_one(dynamic: pd.DataFrame, ends: pd.DataFrame) -> list[Test]:
    """G6: case I leads each other case. To lead their mean follows from that, but has less noise,
    and is the same as to exceed chance's third."""
    first, second, third = cases.repeated(*cases.means(dynamic, ends)).mean(1)
    return [
        Test(
            "overall",
            "Table 1, over repeats of its ends",
            unit="percentage points by which case I leads",
            margin=LEAD_MARGIN,
            gains=[first - second, first - third, first - (second + third) / 2],
        )
    ]
