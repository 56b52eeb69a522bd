"""Both policies draw with the right probabilities, and never a masked action."""

import numpy as np
import pytest
from scipy import special

from swiftgq import epsilon_greedy, softmax

MASKED = np.ma.array([2.0, 1, 1, 0], mask=[1, 0, 0, 0])


@pytest.mark.parametrize(
    ("policy", "setting", "values", "mask", "expected"),
    [
        (softmax, 0.1, [0.1, 0.2, 0], None, special.softmax([1, 2, 0])),
        (softmax, 1e-300, [1e300, -1e300, 1e300], None, [0.5, 0, 0.5]),
        (softmax, 1e300, [5, -5], None, [0.5, 0.5]),
        (softmax, 1, MASKED, None, [0, *special.softmax([1, 1, 0])]),
        (softmax, 1e300, np.array([-np.inf, 5, -5]), None, [0, 0.5, 0.5]),
        (softmax, 1, [0, 0, 9], [True, True, False], [0.5, 0.5, 0]),
        (epsilon_greedy, 0.3, [1, 2, 2], None, [0.1, 0.45, 0.45]),
        (epsilon_greedy, 0, [3, 2], None, [1, 0]),
        (epsilon_greedy, 1, [3, 2], None, [0.5, 0.5]),
        (epsilon_greedy, 0, MASKED, None, [0, 0.5, 0.5, 0]),
        (epsilon_greedy, 0.3, MASKED, None, [0, 0.45, 0.45, 0.1]),
        (epsilon_greedy, 1, np.array([1, -np.inf, 0]), None, [0.5, 0, 0.5]),
        (epsilon_greedy, 0.5, np.array([1.0, 2, 0]), np.int8([1, 0, 1]), [0.75, 0, 0.25]),
    ],
)
def test_probabilities(policy, setting, values, mask, expected):
    rng = np.random.default_rng(0)
    draws = [policy(values, setting, rng, mask) for _ in range(10_000)]
    shares = np.bincount(draws, minlength=len(values)) / len(draws)
    assert shares == pytest.approx(expected, abs=0.015)
    assert list(shares == 0) == [chance == 0 for chance in expected]


@pytest.mark.parametrize("policy", [softmax, epsilon_greedy])
@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("rng", {"rng": 0}),
        *(("values", {"values": np.array(x)}) for x in ([], [1, np.nan], [1, np.inf], [-np.inf])),
        ("values", {"values": np.ones((2, 2))}),
        *(("mask", {"mask": x}) for x in ([0, 0], [1], [1, 2])),
        ("temperature|exploration_rate", {"setting": -1}),
        ("temperature|exploration_rate", {"setting": "1"}),
    ],
)
def test_a_bad_argument_is_named(policy, name, changes):
    good = {"values": np.ones(2), "setting": 0.5, "rng": np.random.default_rng(0), "mask": None}
    with pytest.raises((TypeError, ValueError), match=name):
        policy(*(good | changes).values())
