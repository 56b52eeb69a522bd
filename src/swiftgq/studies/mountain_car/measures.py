"""What is measured on a cell's runs, each as one number a run, and the intervals that suit them."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from swiftgq.stats import LEVEL, mean_interval, stacked


def parts_of_variance(returns: np.ndarray) -> np.ndarray:
    """For returns by (episode, run), numbers whose mean over runs is each episode's variance."""
    n = returns.shape[-1]
    if n < 2:
        return returns * np.nan
    return (returns - returns.mean(-1, keepdims=True)) ** 2 * (n / (n - 1))


def spreads(cell: pd.DataFrame) -> np.ndarray:
    """Each run's part in the variance across runs, averaged over episodes."""
    return parts_of_variance(stacked(cell, "returns")).mean(0)


def later_spreads(cell: pd.DataFrame) -> np.ndarray:
    """The same after the first quarter of the episodes, among the runs that did not stall."""
    returns = stacked(cell, "returns")
    steady = returns[len(returns) // 4 :, ~cell["stalled"].to_numpy(bool)]
    return parts_of_variance(steady).mean(0) if steady.size else np.array([np.nan])


def log_interval(values: np.ndarray) -> tuple[np.ndarray, ...]:
    """The mean of skewed positive values, with Student's interval for its logarithm."""
    mean, _, high = mean_interval(values)
    factor = np.exp((high - mean) / np.maximum(mean, 1e-300))
    return mean, mean / factor, mean * factor


def share_interval(flags: np.ndarray) -> tuple[np.ndarray, ...]:
    """The percentage of runs that are flagged, with Wilson's interval."""
    share, weight = flags.mean(-1), ndtri((1 + LEVEL) / 2) ** 2 / flags.shape[-1]
    centre, half = share + weight / 2, np.sqrt(weight * (share * (1 - share) + weight / 4))
    low, high = (centre - half) / (1 + weight), (centre + half) / (1 + weight)
    return 100 * share, 100 * np.minimum(low, share), 100 * np.maximum(high, share)
