"""The rule that every claim shares."""

import math

import numpy as np
import pytest

from swiftgq.stats import runs_needed
from swiftgq.study import Study
from swiftgq.verdicts import Test, decide, design, format_number, judge, verdict_of

YES, NO, OPEN = "holds", "fails", "inconclusive"
NOISE = np.random.default_rng(0).normal(size=40)
NOISE = (NOISE - NOISE.mean()) / NOISE.std(ddof=1)


@pytest.mark.parametrize(
    ("low", "high", "outcome"),
    [(1, 9, YES), (1, 2, YES), (-1, 4, NO), (-9, -1, NO), (-1, 6, OPEN), (math.nan, 1, OPEN)],
)
def test_the_interval_decides(low, high, outcome):
    assert decide(0.5, low, high, margin=5).outcome == outcome


@pytest.mark.parametrize(("effect", "outcome"), [(1e-6, YES), (3e-17, NO), (0, NO), (-1, NO)])
def test_an_exact_effect_is_always_decided(effect, outcome):
    assert Test("t", "", unit="", exact=effect).judgement().outcome == outcome


@pytest.mark.parametrize(
    "gains",
    [3e-19 + 1e-20 * NOISE, np.ones(50), 1 + 1e-16 * NOISE, 9 + NOISE[:9], [], [1, np.inf] * 9],
    ids=["rounding", "alike", "alike but for rounding", "few", "none", "overflow"],
)
def test_runs_that_say_nothing_are_inconclusive(gains):
    row = Test("t", "", unit="", margin=1e-4, gains=gains).row()
    assert (row["outcome"], row["low"], row["high"]) == (OPEN, -math.inf, math.inf)


def test_one_candidate_must_win_every_comparison():
    def judged(means):
        return judge(np.array(means)[..., None] + NOISE)

    assert judged([[5, -5], [-3, 5]])[:2] == (NO, pytest.approx(-3))
    assert judged([[5, -5], [3, 5]])[:2] == (YES, pytest.approx(3))


def test_the_best_of_many_candidates_is_seldom_a_false_positive():
    gains = np.random.default_rng(0).normal(size=(1000, 20, 1, 12))
    assert np.mean([judge(trial).outcome == YES for trial in gains]) < 0.04


def test_the_design_is_that_of_the_deciding_comparison():
    planned = design([[9 + NOISE, -9 + NOISE], [9 + NOISE, 1 + 2 * NOISE]], margin=0.5)
    assert planned == {
        "deviation": pytest.approx(2),
        "runs_for_margin": runs_needed(2, 0.5, 4),
        "runs_for_effect": runs_needed(2, 1, 4),
        "coverage": pytest.approx(0.95, abs=0.015),
    }
    assert design(NOISE - 1, margin=0.5)["runs_for_effect"] == runs_needed(1, 1.5)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.00316, "0.0032"),
        (-12.4, "−12"),
        (4370.6, "4,371"),
        (0.0999, "0.10"),
        (2.24e20, "2.2×10²⁰"),
        (1.2e-8, "1.2×10⁻⁸"),
        (-0.0, "0"),
    ],
)
def test_numbers_read_well(value, text):
    assert format_number(value) == text


def test_a_row_has_the_effect_and_its_power():
    row = Test("gain", "λ = 1", unit="reward", margin=0.5, in_scope=False, gains=1 + NOISE).row()
    assert row == {
        "test": "gain",
        "setting": "λ = 1",
        "in_scope": False,
        "outcome": YES,
        "effect": pytest.approx(1),
        "low": pytest.approx(1 - 2.0227 / 40**0.5, abs=1e-4),
        "high": pytest.approx(1 + 2.0227 / 40**0.5, abs=1e-4),
        "margin": 0.5,
        "least": 0,
        "unit": "reward",
        "runs": 40,
        "deviation": pytest.approx(1),
        "runs_for_margin": 44,
        "runs_for_effect": 13,
        "coverage": pytest.approx(0.95, abs=0.015),
    }
    assert list(Test("t", "", unit="", exact=1).row()) == list(row)


@pytest.mark.parametrize(
    ("interval", "runs", "outcome"),
    [((2, 1, 3), 10, YES), ((0, -1, 1), 10, NO), ((2, 1, 3), 9, OPEN), ((2, 2, 2), 50, OPEN)],
)
def test_a_ready_interval_meets_the_same_rule(interval, runs, outcome):
    row = Test("t", "", unit="", margin=1, interval=np.array(interval), runs=runs).row()
    assert (row["outcome"], row["effect"], row["runs"]) == (outcome, interval[0], runs)


@pytest.mark.parametrize(
    "given",
    [{}, {"exact": 1, "gains": NOISE}, {"interval": (1, 0, 2)}, {"gains": NOISE, "runs": 3}],
)
def test_a_test_takes_its_effect_in_one_way(given):
    with pytest.raises(ValueError, match="the test t"):
        Test("t", "", unit="", **given)


@pytest.mark.parametrize(
    ("outcomes", "verdict"),
    [
        ([YES, YES], "reproduced"),
        ([NO, NO], "not reproduced"),
        ([YES, NO], "partly"),
        ([YES, NO, OPEN], "partly"),
        ([YES, OPEN], OPEN),
        ([NO, OPEN], OPEN),
        ([], OPEN),
    ],
)
def test_the_tests_in_scope_make_the_verdict(outcomes, verdict):
    rows = [{"outcome": outcome, "in_scope": True} for outcome in outcomes]
    others = [{"outcome": outcome, "in_scope": False} for outcome in (YES, NO, OPEN)]
    assert verdict_of(rows) == verdict_of(rows + others) == verdict


def test_a_sentence_is_tied_to_the_outcomes_that_it_was_written_for():
    study = Study()
    study.claim("X1", "It helps", "claims:helps", where="Only at a.", outcomes={"a": YES, "b": NO})
    a, b = {"test": "a", "outcome": YES}, {"test": "b", "outcome": NO}
    assert study.claims[0].is_as_written([b, a])
    for rows in [a], [a, b | {"outcome": OPEN}], [a, b, b | {"test": "c"}]:
        assert not study.claims[0].is_as_written(rows)
    with pytest.raises(ValueError, match="where and outcomes together"):
        study.claim("X2", "It helps", "claims:helps", where="Always.")


@pytest.mark.parametrize(("effect", "outcome"), [(6, YES), (5, OPEN), (4, NO)])
def test_an_effect_may_have_to_pass_a_least_size(effect, outcome):
    forms = {"gains": effect + NOISE}, {"interval": effect + np.array([0, -0.3, 0.3]), "runs": 40}
    for form in forms:
        judged = Test("t", "", unit="", least=5, **form).judgement()
        assert judged[:2] == (outcome, pytest.approx(effect))
