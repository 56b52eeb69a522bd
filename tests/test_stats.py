"""Intervals, power and summaries, against SciPy, published tables and simulation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from swiftgq.stats import (
    best_of,
    coverage,
    geometric_interval,
    log_interval,
    mean_interval,
    quartiles,
    runs_needed,
    summary,
    wilson_interval,
)


@given(seed=st.integers(0, 1000), runs=st.integers(2, 50))
def test_the_interval_is_students(seed, runs):
    values = np.random.default_rng(seed).normal(size=runs)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(values)[1:] == pytest.approx(expected)


@pytest.mark.parametrize(("effect", "comparisons"), [(2, 1), (1, 1), (-0.5, 1), (1, 6)])
def test_the_runs_needed_are_the_fewest_with_the_power(effect, comparisons):
    def power(runs):
        values = np.random.default_rng(0).normal(abs(effect), 1, (100_000, runs))
        return np.mean(mean_interval(values, comparisons)[1] > 0)

    runs = runs_needed(3, 3 * effect, comparisons)
    assert power(runs - 1) < 0.9 <= power(runs)


def test_the_runs_needed_at_the_extremes():
    assert runs_needed(1, 0) == runs_needed(0, 0) == runs_needed(1, np.nan) == np.inf
    assert runs_needed(0, 1) == runs_needed(1e-9, 1) == 2
    assert runs_needed(1, 1e-4) == pytest.approx(10.507e8, rel=1e-4)


def test_coverage_is_nominal_for_gaussian_runs_and_short_for_rare_stalls():
    assert coverage(np.random.default_rng(0).normal(size=5000), 12) == pytest.approx(0.95, abs=0.01)
    stalls = np.arange(1000) < 20  # an interval misses when its 50 runs hold no stall
    assert coverage(stalls * 1.0, 50) == pytest.approx(1 - 0.98**50, abs=0.03)


def test_coverage_takes_any_interval():
    def extremes(values):
        return np.median(values), values.min(), values.max()

    assert coverage(np.arange(1000.0), 3, extremes) == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize("form", [list, tuple, pd.Series, np.float32, np.uint8, np.bool_])
def test_an_interval_takes_any_sequence_of_numbers(form):
    assert mean_interval(form([0, 0, 0])) == (0, 0, 0)
    assert mean_interval(form([0, 1])) == pytest.approx((0.5, -5.8531, 6.8531), abs=1e-4)


@given(seed=st.integers(0, 1000), runs=st.integers(2, 50))
def test_the_other_intervals_are_scipys(seed, runs):
    values = np.random.default_rng(seed).lognormal(size=runs)
    logs = stats.ttest_1samp(np.log(values), 0).confidence_interval()
    assert geometric_interval(values) == pytest.approx((stats.gmean(values), *np.exp(logs)))
    test = stats.binomtest(int((values > 3).sum()), runs)
    expected = test.statistic, *test.proportion_ci(method="wilson")
    assert wilson_interval(values > 3) == pytest.approx(expected)
    _, low, high = quartiles(values)
    assert high - low == pytest.approx(stats.iqr(values))


def test_the_logarithmic_interval_covers_a_skewed_mean_and_stays_positive():
    _, low, high = log_interval(np.random.default_rng(0).exponential(size=(5000, 20)))
    assert low.min() > 0
    assert np.mean((low < 1) & (high > 1)) == pytest.approx(0.94, abs=0.015)


def test_a_geometric_mean_takes_zero_and_refuses_returns_below_it():
    assert geometric_interval([0, 1])[0] == pytest.approx(1e-50, rel=1e-9, abs=0)
    with pytest.raises(ValueError, match="0 or more"):
        geometric_interval([-200, -100])


def sweep(cells, result, runs=3):
    rows = [{"run": run, "diverged": False} | result(c, run) for c in cells for run in range(runs)]
    settings = pd.DataFrame(cells).rename_axis("cell").reset_index()
    return settings.loc[settings.index.repeat(runs)].reset_index(drop=True).join(pd.DataFrame(rows))


def test_a_summary_has_a_row_for_each_cell_whatever_its_labels():
    cells = [{"name": "b", "sizes": [1, 2]}, {"name": "a", "n": 2}, {"name": None, "n": 2}]
    runs = sweep(cells, lambda cell, run: {"score": len(cell) + run, "diverged": run == 1})
    table = summary(runs, "score")
    assert table[["name", "sizes", "n"]].equals(pd.DataFrame(cells))
    assert table.iloc[0, 3:].tolist() == pytest.approx([3, 1, 3, 0.51586, 5.48414], abs=1e-5)
    assert summary(runs, "score", by="n")["runs"].tolist() == [3, 6]
    assert summary(runs, "score", by=[])["score"].tolist() == [3]
    with pytest.raises(ValueError, match="same settings and number"):
        summary(pd.concat([runs, runs.assign(other=1)]), "score")


def test_a_summary_of_curves_has_a_row_for_each_point():
    def result(cell, run):
        lost = np.nan if (cell["a"], run) == (2, 0) else 1
        return {"step": lost * np.array([10, 20]), "curve": lost * np.array([1, 2]) * 2**run}

    runs = sweep([{"a": 1}, {"a": 2}], result)
    values = {"y": "curve", "early": lambda cell: cell["run"] < 1}
    table = summary(runs, values, x="step", interval={"y": geometric_interval})
    assert table[["a", "step"]].to_numpy().tolist() == [[1, 10], [1, 20], [2, 10], [2, 20]]
    assert table["y"].tolist() == pytest.approx([2, 4, np.nan, np.nan], nan_ok=True)
    assert table["early"].tolist() == pytest.approx([1 / 3] * 4)
    with pytest.raises(ValueError, match="differs in length"):
        summary(sweep([{}], lambda cell, run: {"curve": np.ones(run)}), "curve")
    with pytest.raises(ValueError, match="no 'scor'"):
        summary(runs, "scor")


@given(seed=st.integers(0, 1000), geometric=st.booleans())
def test_the_best_is_what_a_plain_search_finds(seed, geometric):
    rng = np.random.default_rng(seed)
    cells = [{"task": t, "a": a, "b": b} for t in "yx" for a in (1, 2, 3) for b in (0, 1)]
    runs = sweep(cells, lambda *_: {"error": rng.lognormal(), "diverged": rng.random() < 0.3})
    mean = stats.gmean if geometric else np.mean

    def rank(cell):
        rows = runs[runs["cell"] == cells.index(cell)]
        return rows["diverged"].sum(), mean(rows["error"])

    best = best_of(runs, ["a", "b"], minimise="error", geometric=geometric)
    for row, task in zip(best.to_dict("records"), "yx", strict=True):
        winner = min((cell for cell in cells if cell["task"] == task), key=rank)
        edges = {"a_at_edge": winner["a"] != 2, "b_at_edge": winner["b"] == 1}
        score = {"tuning_score": pytest.approx(rank(winner)[1])}
        assert row == winner | score | edges | {"at_edge": any(edges.values())}


def test_a_run_without_a_score_counts_as_diverged_and_a_limit_is_no_edge():
    scores = {0.5: [1, 1, 1], 0.9: [9, 9, np.nan], 1: [2, 2, 2], 0.1: [np.inf] * 3}
    runs = sweep([{"a": a} for a in scores], lambda cell, run: {"score": scores[cell["a"]][run]})
    for limits, at_edge in (None, True), ({"a": [1]}, False):
        best = best_of(runs, "a", maximise="score", limits=limits)
        assert best[["a", "at_edge"]].to_numpy().tolist() == [[1, at_edge]]
