"""Intervals, power and coverage, against SciPy, published tables and simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from swiftgq.stats import coverage, mean_interval, runs_needed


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
