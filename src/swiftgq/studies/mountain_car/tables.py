"""The tables of the Mountain Car figures. Each row names the `group` of runs that it is from."""

import numpy as np
import pandas as pd

from swiftgq.stats import log_interval, stacked, summary

BINS = 20
_LABELS = ["group", "alpha", "n_features", "step_size_ratio", "exploration_rate", "tiles", "sigma"]


def apart(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each run, where a row held twins."""
    if "twin_score" not in runs:
        return runs
    twins = runs.assign(score=runs["twin_score"], diverged=runs["twin_diverged"])
    return pd.concat([runs, twins]).sort_values(["cell", "run"], ignore_index=True)


def _together(**groups: pd.DataFrame) -> pd.DataFrame:
    """The runs of each group. σ = 0 at the large α has a sweep of its own, but no group."""
    return pd.concat(
        runs.assign(group=key.removesuffix("_sigma_0")) for key, runs in groups.items()
    )


def _in_bins(values: np.ndarray) -> np.ndarray:
    """By (episode, run): means over bins of episodes, which widen as learning slows."""
    edges = np.unique(np.round(np.linspace(0, 1, BINS + 1) ** 2 * len(values)).astype(int))
    return np.add.reduceat(values, edges[:-1]) / np.diff(edges)[:, None]


def _curves(runs: pd.DataFrame, name: str, values: np.ndarray) -> pd.DataFrame:
    """The runs with a curve in bins, and each bin's middle `episode`."""
    middles = _in_bins(np.arange(1, len(values) + 1)[:, None])[:, 0]
    curves = {name: list(_in_bins(values).T), "episode": [middles] * len(runs)}
    return runs.assign(group="curve", **curves)


def _with_edges(table: pd.DataFrame, ratios: pd.DataFrame) -> pd.DataFrame:
    keys = ["alpha", "n_features", "step_size_ratio"]
    at_edge = ratios[ratios["at_edge"]].set_index(keys).index
    return table.assign(ratio_at_edge=table.set_index(keys).index.isin(at_edge))


def mean_returns(**groups: pd.DataFrame) -> pd.DataFrame:
    runs = _together(**{key: apart(runs) for key, runs in groups.items()})
    return summary(runs, {"return": "score"}, _LABELS)


def returns(curves: pd.DataFrame, ratios: pd.DataFrame, **groups: pd.DataFrame) -> pd.DataFrame:
    """The group `curve` is by episode; the others hold means over all episodes."""
    curves = _curves(curves, "return", stacked(curves, "returns"))
    parts = [summary(curves, "return", _LABELS, x="episode"), mean_returns(**groups)]
    return _with_edges(pd.concat(parts, ignore_index=True), ratios)


def _variances(pairs: pd.DataFrame, x: str | None = None) -> pd.DataFrame:
    """The interval is over the pairs, and the counts are of their runs."""
    pairs = pairs.assign(diverged=pairs[["diverged", "twin_diverged"]].sum(axis=1))
    table = summary(pairs, "variance", _LABELS, x=x, interval=log_interval)
    return table.assign(runs=2 * table["runs"])


def variance(curves: pd.DataFrame, ratios: pd.DataFrame, **groups: pd.DataFrame) -> pd.DataFrame:
    """The group `curve` is by episode; the others hold means over all episodes."""
    curves = _curves(curves, "variance", stacked(curves, "differences") ** 2 / 2)
    parts = [_variances(curves, x="episode"), _variances(_together(**groups))]
    return _with_edges(pd.concat(parts, ignore_index=True), ratios)
