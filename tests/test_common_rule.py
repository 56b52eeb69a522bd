"""The rule that every claim shares, and its wording."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swiftgq import verdicts
from swiftgq._support.text import listing
from swiftgq.stats import runs_needed
from swiftgq.verdicts import Claim, Finding, decide, design, estimate, exactly, judge, number

YES, NO, OPEN = "reproduced", "not reproduced", "inconclusive"
NOISE = np.random.default_rng(0).normal(size=40)
NOISE = (NOISE - NOISE.mean()) / NOISE.std(ddof=1)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(1, 9, YES), (1, 2, YES), (-1, 4, NO), (-9, -1, NO), (-1, 6, OPEN), (math.nan, 1, OPEN)],
)
def test_the_interval_decides(low, high, verdict):
    assert decide(0.5, low, high, margin=5).verdict == verdict


@pytest.mark.parametrize(("effect", "verdict"), [(1e-6, YES), (3e-17, NO), (0, NO), (-1, NO)])
def test_an_exact_effect_is_always_decided(effect, verdict):
    assert exactly(effect).verdict == verdict


@pytest.mark.parametrize(
    "gains",
    [3e-19 + 1e-20 * NOISE, np.ones(50), 1 + 1e-16 * NOISE, 9 + NOISE[:9], [], [1, np.inf] * 9],
    ids=["rounding", "alike", "alike but for rounding", "few", "none", "overflow"],
)
def test_runs_that_say_nothing_are_inconclusive(gains):
    finding = judge(gains, 1e-4)
    assert finding.verdict == OPEN
    assert estimate(finding).endswith(("(no interval)", "not measured"))


def test_one_candidate_must_win_every_comparison():
    def finding(means):
        return judge(np.array(means)[..., None] + NOISE)

    assert finding([[5, -5], [-3, 5]])[:2] == (NO, pytest.approx(-3))
    assert finding([[5, -5], [3, 5]])[:2] == (YES, pytest.approx(3))


def test_the_best_of_many_candidates_is_seldom_a_false_positive():
    gains = np.random.default_rng(0).normal(size=(1000, 20, 1, 12))
    assert np.mean([judge(trial).verdict == YES for trial in gains]) < 0.04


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
    assert number(value) == text


@pytest.mark.parametrize(
    ("finding", "unit", "text"),
    [
        (Finding(YES, 0.0032, 0.0023, 0.0041), "a step", "+0.0032 a step (0.0023 to 0.0041)"),
        (Finding(OPEN, -3.01, -9.46, 3.44), "%", "−3.0% (−9.5 to 3.4)"),
        (Finding(YES, 4.991, 4.99, 4.992), "", "+4.991 (4.990 to 4.992)"),
        (Finding(YES, 13.6, 13.0, 14.2), "", "+13.6 (13.0 to 14.2)"),
        (exactly(-0.69), "", "−0.69 (exact)"),
    ],
)
def test_estimates_read_well(finding, unit, text):
    assert estimate(finding, unit) == text


def test_settings_read_as_written():
    words = [verdicts.setting(value) for value in (0, 0.01, 0.9999, 1e-6, 3e-4, 1.1e-7, 3e8)]
    assert words == ["0", "0.01", "0.9999", "10⁻⁶", "3×10⁻⁴", "1.1×10⁻⁷", "3×10⁸"]


@given(st.floats(), st.floats(), st.floats())
def test_no_text_says_nan(effect, low, high):
    text = estimate(decide(effect, low, high)) + number(effect)
    assert "nan" not in text
    assert "inf" not in text


def test_words_follow_the_verdict():
    assert [decide(0, low, 1, 0.5).say(*"ab?") for low in (0.1, -1)] == ["a", "?"]
    assert exactly(-1).say(*"ab?") == "b"
    lists = [listing(words) for words in ("", "a", "ab", "abc")]
    assert lists == ["none", "a", "a and b", "a, b and c"]


def test_a_row_keeps_the_released_columns_first():
    claim = Claim(judge(1 + NOISE), "+1", "gain", 0, 40, "It helps.", "It did.", "Here.")
    row = claim.row("X1", "It helps")
    assert list(row.items())[:4] == [
        ("id", "X1"),
        ("claim", "It helps"),
        ("verdict", YES),
        ("evidence", "It did. Here."),
    ]
    assert "coverage" not in row
    assert claim._replace(gains=1 + NOISE).row("X1", "")["runs_for_effect"] == 13
