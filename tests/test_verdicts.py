"""Each rule on made-up data in which its claim is true, false and absent."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from swiftgq.analysis import verdicts
from swiftgq.stats import mean_interval
from swiftgq.studies.mountain_car import cases
from swiftgq.studies.mountain_car.tables import case_rows

THETAS = np.logspace(-5, 0, 6)


# A maker draws `runs` runs with an effect of the given sign, and applies its rule.
def s1(rng, effect, runs):
    rewards = 0.01 + 1e-3 * effect * np.log10(THETAS)[:, None] + rng.normal(0, 1e-4, (6, runs))
    return verdicts.improves_with_meta_step_size(rewards, THETAS)


def s2(rng, effect, runs):
    cells = np.linspace(-3e-3, 1e-3, 41)[:, None]  # the upper quartile is 0
    rewards = 0.9 * 0.014 + 2e-3 * effect + cells + rng.normal(0, 1e-4, runs)
    return verdicts.wide_range_is_close(rewards, 0.014)


def s3_and_s4(rng, effect, runs):
    shared = rng.normal(
        0.01, 2e-3, (12, runs)
    )  # far larger than the effect: pairing must cancel it
    first, second = shared + rng.normal(0, 1e-4, (2, 12, runs))
    return verdicts.earns_more(first + 5e-4 * effect, second)


def s5(rng, effect, runs):
    cues = rng.normal([[0.3 + 0.2 * effect], [0.9]], 0.01, (2, runs))
    return verdicts.credits_cues(cues, rng.normal(0.3, 0.01, runs))


def g2(rng, effect, runs):
    falls = 10 ** rng.normal([[-6], [-1 - 2 * effect], [3]], 0.5, (3, runs))
    rises = 10 ** rng.normal([[9], [3], [-1]], 0.3, (3, runs))  # the last does not diverge
    return verdicts.converges_where_other_diverges(falls, rises)


def g3(rng, effect, runs):
    errors = np.exp(rng.normal(0, 0.1, (3, 3, runs)))
    errors[:2, 1] /= 2  # a clear win on two domains, and over one end of the third
    errors[2, 0] *= 3
    errors[2, 1] /= 2.0**effect
    return verdicts.has_least_error(errors)


def g4(rng, effect, runs):
    scores = -170 - rng.gamma(1, 10, (2, 3, runs))  # skewed, as returns are
    scores[:, 0] -= 50
    scores[:, 1] += [[50], [30 * effect]]
    return verdicts.beats_both_ends(scores, verdicts.RETURN_MARGIN)


def g4_best_of_49(rng, effect, runs):
    scores = -170 - rng.gamma(1, 10, (1, 51, runs))
    scores[:, 0] -= 50
    scores[:, 1:-1] += 30 * effect
    return verdicts.beats_both_ends(scores, verdicts.RETURN_MARGIN)


def g5(rng, effect, runs):
    deviations = np.array([3, 3.0**-effect, 1])[:, None, None]
    returns = deviations * rng.standard_t(5, (3, runs, 20))
    spreads = ((returns - returns.mean(1, keepdims=True)) ** 2).mean(-1)
    return verdicts.beats_both_ends(-spreads[None], verdicts.VARIANCE_MARGIN)


def g6(rng, effect, runs):
    scores = rng.normal(0, 1, (6, 21, runs))
    scores[:, 1:-1] += effect
    return verdicts.case_one_leads(case_rows(scores, rng, 100, 200)[-1], runs)


RULES = [(s, 3) for s in (s1, s2, s3_and_s4, s5)] + [
    (g, 100) for g in (g2, g3, g4, g4_best_of_49, g5, g6)
]
each_rule = pytest.mark.parametrize(
    ("rule", "runs"), RULES, ids=[rule.__name__ for rule, _ in RULES]
)


def rate(rule, effect, runs, verdict, trials):
    rng = np.random.default_rng(0)
    return np.mean([rule(rng, effect, runs).verdict == verdict for _ in range(trials)])


@each_rule
def test_a_true_claim_is_reproduced(rule, runs):
    assert rate(rule, 1, runs, "reproduced", 30) > 0.9


@each_rule
def test_a_false_claim_is_not(rule, runs):
    assert rate(rule, -1, runs, "not reproduced", 30) > 0.9


@each_rule
def test_an_absent_effect_is_seldom_reproduced(rule, runs):
    """The rules promise 2.5%; the rest of the allowance is this test's own sampling error."""
    trials = 200 if rule is g6 else 2000
    rates = {n: rate(rule, 0, n, "reproduced", trials) for n in (min(runs, 10), runs)}
    print(f"false positives of {rule.__name__}, by runs: {rates}")
    assert max(rates.values()) < 0.04


@each_rule
def test_too_few_runs_are_inconclusive(rule, runs):
    for effect in -1, 1:
        assert (
            rate(rule, effect, 1, "inconclusive", 3)
            == rate(rule, effect, 2, "inconclusive", 3)
            == 1
        )


def test_runs_that_are_all_alike_are_inconclusive():
    assert verdicts.judge(np.ones(50), 0, 3).verdict == "inconclusive"
    overall = case_rows(np.ones((2, 5, 20)), np.random.default_rng(0), 10, 10)[-1]
    assert verdicts.case_one_leads(overall, 20).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("failed", "variance", "verdict"),
    [
        ([0, 1, 0], True, "inconclusive"),
        ([1, 0, 0], False, "reproduced"),
        ([1, 1, 1], False, "inconclusive"),
    ],
)
def test_diverged_runs_win_nothing_by_being_constant(failed, variance, verdict):
    diverged, found = np.reshape(failed, (1, 3, 1)), verdicts.Finding("reproduced", 2, 1, 3)
    assert verdicts.unless_diverged(found, diverged, variance=variance).verdict == verdict


@pytest.mark.parametrize(
    ("eigenvalues", "verdict"),
    [([0.1, 0.2], "reproduced"), ([0.3, -0.1], "not reproduced"), ([0, 0], "not reproduced")],
)
def test_instability_needs_every_sigma(eigenvalues, verdict):
    assert verdicts.unstable_for_every_sigma(np.array(eigenvalues)).verdict == verdict


@given(seed=st.integers(0, 1000), runs=st.integers(2, 50))
def test_the_interval_is_students(seed, runs):
    values = np.random.default_rng(seed).normal(size=runs)
    assert mean_interval(values)[1:] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_cases_count_strict_wins():
    assert list(cases.shares(np.array([1, 4, 3, 2, 1, 3]))) == [25, 50, 25]


def test_the_papers_table_is_within_chance():
    null = cases.chance(np.tile(np.arange(51), (6, 1)), np.random.default_rng(0)).mean(1)
    assert (null.mean(), null.std()) == pytest.approx((100 / 3, 9.9), abs=0.2)
    assert cases.p_value(null, 42.2) == pytest.approx(0.18, abs=0.015)
