"""Intervals, and summaries of a sweep's runs. In an array, the runs lie along the last axis."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import nctdtr, ndtri, stdtrit

from swiftgq._support.labels import comparable

LEVEL, POWER = 0.95, 0.9
LEAST_POSITIVE = 1e-100  # in a geometric mean a smaller value counts as this, to have a logarithm

Interval = tuple[np.ndarray, np.ndarray, np.ndarray]  # a centre, and its low and high ends
IntervalRule = Callable[[np.ndarray], Sequence[Any]]
Measure = str | Callable[[pd.DataFrame], ArrayLike]  # a result's name, or a function of some runs


# Intervals


def mean_interval(values: ArrayLike, comparisons: int = 1) -> Interval:
    """The mean and its Student interval, widened by Bonferroni's rule. One run gives none."""
    values = np.atleast_1d(np.asarray(values, float))
    n = values.shape[-1]
    mean = values.mean(-1) if n else values.sum(-1) * np.nan
    if n < 2:
        return mean, mean * np.nan, mean * np.nan
    scale = np.maximum(abs(values).max(-1, keepdims=True), 1e-300)  # diverged runs overflow squares
    error = (values / scale).std(-1, ddof=1) * scale[..., 0] / np.sqrt(n)
    half = stdtrit(n - 1, 1 - (1 - LEVEL) / 2 / comparisons) * error
    return mean, mean - half, mean + half


def logarithm(values: ArrayLike) -> np.ndarray:
    """Of errors and the like, which may reach 0."""
    values = np.asarray(values, float)
    if (values < -1e-9).any():  # an error can round to just below 0
        raise ValueError(f"a geometric mean needs values of 0 or more, not {np.nanmin(values):g}")
    return np.log(np.maximum(values, LEAST_POSITIVE))


def geometric_interval(values: ArrayLike) -> Interval:
    """The geometric mean and its Student interval, for values that differ by factors."""
    mean, low, high = np.exp(np.clip(mean_interval(logarithm(values)), -700, 700))
    return mean, low, high


def log_interval(values: ArrayLike) -> Interval:
    """The ordinary mean of skewed positive values, with Student's interval for its logarithm."""
    mean, _, high = mean_interval(values)
    factor = np.exp((high - mean) / np.maximum(mean, 1e-300))
    return mean, mean / factor, mean * factor


def wilson_interval(flags: ArrayLike) -> Interval:
    """The share of runs that are flagged, from 0 to 1, with Wilson's interval."""
    flags = np.asarray(flags, float)
    share, weight = flags.mean(-1), ndtri((1 + LEVEL) / 2) ** 2 / flags.shape[-1]
    centre, half = share + weight / 2, np.sqrt(weight * (share * (1 - share) + weight / 4))
    low, high = (centre - half) / (1 + weight), (centre + half) / (1 + weight)
    return share, np.clip(low, 0, share), np.clip(high, share, 1)


def quartiles(values: ArrayLike) -> Interval:
    """The median, and the range of the middle half of the runs."""
    median, low, high = np.quantile(np.asarray(values, float), [0.5, 0.25, 0.75], axis=-1)
    return median, low, high


# Power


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
    values: ArrayLike,
    runs: int | None = None,
    interval: IntervalRule = mean_interval,
    trials: int = 2000,
) -> float:
    """How often an interval from `runs` runs holds the true value, if the runs in `values` are the
    population. `interval` maps runs to (estimate, low, high); by default `runs` is all of them."""
    values = np.asarray(values, float)
    rng, truth, n = np.random.default_rng(0), interval(values)[0], values.shape[-1]
    samples = (interval(values[..., rng.integers(n, size=runs or n)]) for _ in range(trials))
    return float(np.mean([(low <= truth) & (truth <= high) for _, low, high in samples]))


# A sweep's runs


def stacked(runs: pd.DataFrame, column: str) -> np.ndarray:
    """A column of numbers or of arrays as one array, with the runs last."""
    _require(runs, [column])
    if runs[column].dtype != object:
        return runs[column].to_numpy(float)
    if len({np.shape(value) for value in runs[column]}) > 1:
        raise ValueError(
            f"{column} differs in length from run to run, so its runs cannot be averaged: "
            "return it at fixed steps, as learning_curve does"
        )
    return np.stack(runs[column].to_list(), axis=-1).astype(float)


def by_cell(runs: pd.DataFrame, column: str) -> np.ndarray:
    """A column of numbers as (cell, run)."""
    return runs[column].to_numpy(float).reshape(runs["cell"].nunique(), -1)


def columns(name: str, interval: Iterable[Any]) -> dict[str, Any]:
    """A centre and its band, as the columns `name`, `name_low` and `name_high`."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))


def counts(runs: pd.DataFrame) -> dict[str, int]:
    return {"runs": len(runs), "diverged_runs": int(np.sum(runs.get("diverged", 0)))}


def settings_of(runs: pd.DataFrame) -> list[str]:
    """The names of the cells' settings, which a sweep has between `cell` and `run`."""
    names = list(runs.columns)
    if not {"cell", "run"} <= set(names):
        raise ValueError("without a sweep's columns `cell` and `run`, name the labels in `by`")
    settings = names[names.index("cell") + 1 : names.index("run")]
    if runs["run"].groupby(_group_numbers(runs, settings)).nunique().sum() < len(runs):
        raise ValueError("some runs have the same settings and number: name the labels in `by`")
    return settings


def _listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _require(runs: pd.DataFrame, names: Iterable[str]) -> None:
    if absent := [name for name in names if name not in runs]:
        raise ValueError(f"the runs have no {absent[0]!r}, only {', '.join(map(str, runs))}")


def _group_numbers(runs: pd.DataFrame, by: list[str]) -> np.ndarray:
    """Each run's group, numbered as they first appear. A label may be absent, or a list."""
    _require(runs, by)
    labels = [runs[k].map(comparable) if runs[k].dtype == object else runs[k] for k in by]
    if not labels:
        return np.zeros(len(runs), int)
    return runs.groupby(labels, sort=False, dropna=False).ngroup().to_numpy()


def summary(
    runs: pd.DataFrame,
    values: str | Iterable[str] | Mapping[str, Measure],
    by: str | Iterable[str] | None = None,
    *,
    x: str | None = None,
    interval: IntervalRule | Mapping[str, IntervalRule] = mean_interval,
) -> pd.DataFrame:
    """A row for each group of runs: its labels, its `counts` and the `columns` of each value.

    The labels `by` are by default all the settings. Values that are curves give a row for each
    point, and `x` names the result that holds the points' positions. `values` may be a mapping,
    from the table's names to results or to functions of a group's runs; so may `interval`.
    """
    runs = runs.reset_index(drop=True)
    by = settings_of(runs) if by is None else _listed(by)
    measures = dict(values) if isinstance(values, Mapping) else {k: k for k in _listed(values)}
    rules = interval if isinstance(interval, Mapping) else dict.fromkeys(measures, interval)
    if unknown := set(rules) - set(measures):
        raise ValueError(f"`interval` names {min(unknown)!r}, which is not among the values")

    firsts: list[int] = []  # for each row of the table, its group's first run
    parts: list[dict[str, np.ndarray]] = []
    for _, group in runs.groupby(_group_numbers(runs, by)):
        part: dict[str, Any] = counts(group)
        if x is not None:
            part[x] = np.fmax.reduce(stacked(group, x), axis=-1)  # a diverged run's may be NaN
        for name, measure in measures.items():
            found = stacked(group, measure) if isinstance(measure, str) else measure(group)
            part |= columns(name, rules.get(name, mean_interval)(np.asarray(found, float)))
        shapes = {np.shape(column) for column in part.values()} - {()}
        if len(shapes) > 1 or any(len(shape) > 1 for shape in shapes):
            raise ValueError(f"a summary takes numbers and curves of one length, not {shapes}")
        (points,) = shapes.pop() if shapes else (1,)
        parts.append({name: np.broadcast_to(column, points) for name, column in part.items()})
        firsts += [group.index[0]] * points
    table = runs.loc[firsts, by].reset_index(drop=True)
    for name in parts[0] if parts else ():
        table[name] = np.concatenate([part[name] for part in parts])
    return table


def _at_edge(value: Any, tried: pd.Series, limits: Collection[float]) -> bool:
    numbers = {x for x in tried if isinstance(x, Real) and not isinstance(x, bool) and x == x}
    ends = {min(numbers), max(numbers)} if len(numbers) > 1 else set()
    return comparable(value) in ends - {0, *limits}


def best_of(
    runs: pd.DataFrame,
    over: str | Iterable[str],
    *,
    maximise: str | None = None,
    minimise: str | None = None,
    by: str | Iterable[str] | None = None,
    geometric: bool = False,
    limits: Mapping[str, Collection[float]] | None = None,
) -> pd.DataFrame:
    """For each group `by`, the values of `over` whose runs have the best mean score.

    The groups are by default those of all the other settings. Fewer diverged runs beat any score,
    and a run without a finite score counts as diverged. A value is `at_edge` if it is the least or
    the greatest that its group tried, unless it is 0 or among its `limits`.
    """
    score = maximise or minimise
    if not score or (maximise and minimise):
        raise ValueError("name one result, as either maximise or minimise")
    runs, over, limits = runs.reset_index(drop=True), _listed(over), limits or {}
    by = [k for k in settings_of(runs) if k not in over] if by is None else _listed(by)
    if unknown := set(limits) - set(over):
        raise ValueError(f"`limits` names {min(unknown)!r}, which is not tuned")
    scores = stacked(runs, score)
    if scores.ndim > 1:
        raise ValueError(f"{score} must be one number a run to be a score, and not an array")

    finite = np.isfinite(scores)
    scores = np.where(finite, scores, np.nan)
    each = pd.DataFrame(
        {
            "first": runs.index,
            "group": _group_numbers(runs, by),
            "lost": ~finite | np.asarray(runs.get("diverged", False), bool),
            "score": logarithm(scores) if geometric else scores,
        }
    )
    candidates = each.groupby(_group_numbers(runs, by + over)).agg(
        {"first": "min", "group": "min", "lost": "mean", "score": "mean"}
    )
    ranked = candidates.sort_values(
        ["group", "lost", "score", "first"], ascending=[True, True, not maximise, True]
    )
    winners = ranked.drop_duplicates("group")
    best = runs.loc[winners["first"], by + over].reset_index(drop=True)
    best["tuning_score"] = np.asarray(np.exp(winners["score"]) if geometric else winners["score"])
    for key in over:
        grids = (runs.loc[rows, key] for _, rows in candidates.groupby("group")["first"])
        pairs = zip(best[key], grids, strict=True)
        best[f"{key}_at_edge"] = [_at_edge(*pair, limits.get(key, ())) for pair in pairs]
    return best.assign(at_edge=best[[f"{key}_at_edge" for key in over]].any(axis=1))
