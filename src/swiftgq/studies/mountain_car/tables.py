"""The selection of η, and the tables of the Mountain Car figures."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from swiftgq.stats import at_edge, columns, counts, mean_interval, stacked
from swiftgq.studies.mountain_car.measures import (
    later_spreads,
    log_interval,
    parts_of_variance,
    share_interval,
    spreads,
)

BINS = 20
_SETTING = ["alpha", "n_features"]
_LABELS = [*_SETTING, "step_size_ratio", "exploration_rate", "tiles", "sigma"]


def choose_ratios(runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (alpha, n_features), tried in runs.groupby(_SETTING):
        best = tried.groupby("step_size_ratio")["score"].mean().idxmax()
        rows.append((alpha, n_features, best, at_edge(tried, "step_size_ratio", best)))
    return pd.DataFrame(rows, columns=[*_SETTING, "step_size_ratio", "ratio_at_edge"])


def _summaries(
    summarise: Callable[[pd.DataFrame], dict[str, Any]], **groups: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """For each cell of each group of runs, its labels and the columns of its summary."""
    for group, runs in groups.items():
        for _, cell in runs.groupby("cell"):
            labels = {"group": group} | cell[_LABELS].iloc[0].to_dict() | counts(cell)
            summary = {name: np.atleast_1d(values) for name, values in summarise(cell).items()}
            yield pd.DataFrame(labels | summary)


def _binned(name: str, values: np.ndarray, interval: Callable[..., Any]) -> dict[str, Any]:
    """Means over bins of episodes, which widen as learning slows. `episode` is a bin's middle."""
    edges = np.unique(np.round(np.linspace(0, 1, BINS + 1) ** 2 * len(values)).astype(int))
    means = np.add.reduceat(values, edges[:-1]) / np.diff(edges)[:, None]
    return {"episode": (edges[:-1] + 1 + edges[1:]) / 2} | columns(name, interval(means))


def _return_curve(cell: pd.DataFrame) -> dict[str, Any]:
    return _binned("return", stacked(cell, "returns"), mean_interval)


def _variance_curve(cell: pd.DataFrame) -> dict[str, Any]:
    return _binned("variance", parts_of_variance(stacked(cell, "returns")), log_interval)


def _mean_return(cell: pd.DataFrame) -> dict[str, Any]:
    diverged = columns("diverged_percent", share_interval(cell["diverged"].to_numpy()))
    return columns("return", mean_interval(cell["score"].to_numpy())) | diverged


def _mean_variance(cell: pd.DataFrame) -> dict[str, Any]:
    return (
        columns("variance", log_interval(spreads(cell)))
        | columns("stalled_percent", share_interval(cell["stalled"].to_numpy()))
        | columns("later_variance", log_interval(later_spreads(cell)))
    )


def _with_edges(parts: list[pd.DataFrame], ratios: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(parts).merge(ratios[["alpha", "ratio_at_edge"]], how="left")


def returns(curves: pd.DataFrame, ratios: pd.DataFrame, **by_sigma: pd.DataFrame) -> pd.DataFrame:
    """The group `curve` is by episode; the others hold means over all episodes."""
    parts = [*_summaries(_return_curve, curve=curves), *_summaries(_mean_return, **by_sigma)]
    return _with_edges(parts, ratios)


def variance(curves: pd.DataFrame, ratios: pd.DataFrame, **others: pd.DataFrame) -> pd.DataFrame:
    """The group `curve` is by episode; the others hold means over episodes."""
    parts = [*_summaries(_variance_curve, curve=curves), *_summaries(_mean_variance, **others)]
    return _with_edges(parts, ratios)


def by_group(**groups: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(_summaries(_mean_return, **groups))
