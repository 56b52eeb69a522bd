"""Summaries of runs. Runs lie along the last axis."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import nctdtr, ndtri, stdtrit

LEVEL, POWER = 0.95, 0.9


def stacked(runs: pd.DataFrame, column: str) -> np.ndarray:
    """A column of arrays as one array, with the runs last."""
    return np.stack(runs[column].to_list(), axis=-1).astype(float)


def by_cell(runs: pd.DataFrame, column: str) -> np.ndarray:
    """A column of numbers as (cell, run)."""
    return runs[column].to_numpy(float).reshape(runs["cell"].nunique(), -1)


def mean_interval(values: np.ndarray, comparisons: int = 1) -> tuple[np.ndarray, ...]:
    """The mean and its Student interval, widened by Bonferroni's rule. One run gives none."""
    mean, n = values.mean(-1), values.shape[-1]
    if n < 2:
        return mean, mean * np.nan, mean * np.nan
    scale = np.maximum(abs(values).max(-1, keepdims=True), 1e-300)  # diverged runs overflow squares
    error = (values / scale).std(-1, ddof=1) * scale[..., 0] / np.sqrt(n)
    half = stdtrit(n - 1, 1 - (1 - LEVEL) / 2 / comparisons) * error
    return mean, mean - half, mean + half


def runs_needed(deviation: float, effect: float, comparisons: int = 1) -> float:
    """The fewest runs whose `mean_interval` excludes 0 nine times in ten, if one run has this
    standard deviation and this true mean. With no effect it is infinite."""
    if not abs(effect) > 1e-6 * deviation:
        return math.inf
    if deviation == 0:
        return 2
    size, quantile = abs(effect) / deviation, 1 - (1 - LEVEL) / 2 / comparisons
    runs = max(2, math.ceil(((ndtri(quantile) + ndtri(POWER)) / size) ** 2))  # were σ known
    while nctdtr(runs - 1, size * math.sqrt(runs), stdtrit(runs - 1, quantile)) > 1 - POWER:
        runs += 1
    return runs


def coverage(
    values: np.ndarray,
    runs: int | None = None,
    interval: Callable[[np.ndarray], tuple[np.ndarray, ...]] = mean_interval,
    trials: int = 2000,
) -> float:
    """How often an interval from `runs` runs holds the true value, if the runs in `values` are the
    population. `interval` maps runs to (estimate, low, high); by default `runs` is all of them."""
    rng, truth, n = np.random.default_rng(0), interval(values)[0], values.shape[-1]
    samples = (interval(values[..., rng.integers(n, size=runs or n)]) for _ in range(trials))
    return float(np.mean([(low <= truth) & (truth <= high) for _, low, high in samples]))


def columns(name: str, summary: tuple[np.ndarray, ...] | np.ndarray) -> dict[str, np.ndarray]:
    """A centre and its band, as the columns `name`, `name_low` and `name_high`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), summary, strict=True))


def counts(runs: pd.DataFrame) -> dict[str, int]:
    return {"runs": len(runs), "diverged_runs": int(runs["diverged"].sum())}


def at_edge(runs: pd.DataFrame, column: str, value: float) -> bool:
    """Whether a selected value is the least or the greatest of several that were tried."""
    return bool(runs[column].nunique() > 1 and value in (runs[column].min(), runs[column].max()))
