"""Summaries of runs. Runs lie along the last axis."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

LEVEL = 0.95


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


def columns(name: str, summary: tuple[np.ndarray, ...] | np.ndarray) -> dict[str, np.ndarray]:
    """A centre and its band, as the columns `name`, `name_low` and `name_high`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), summary, strict=True))


def counts(runs: pd.DataFrame) -> dict[str, int]:
    return {"runs": len(runs), "diverged_runs": int(runs["diverged"].sum())}


def at_edge(runs: pd.DataFrame, column: str, value: float) -> bool:
    """Whether a selected value is the least or the greatest of several that were tried."""
    return bool(runs[column].nunique() > 1 and value in (runs[column].min(), runs[column].max()))
