"""The forward view against the paper's Eq. 10, term by term."""

import numpy as np
import pytest

from swiftgq.domains import domain
from swiftgq.studies.divergence.forward import forward_view, lookahead


@pytest.mark.parametrize("name", ["two_state", "boyan"])
def test_each_step_adds_the_whole_sum_at_one_theta(name):
    process, theta = domain(name).process, domain(name).initial_weights
    s = process.sample(300, np.random.default_rng(0))
    path = forward_view(s, theta, 40, lambda_=0.9, sigma=0.3, alpha=0.05)
    for k in range(40):
        total = 0
        for t in range(k, 300):
            sarsa = s.rewards[t] + (0.99 * s.next_features[t] - s.features[t]) @ theta
            expected = s.rewards[t] + (0.99 * s.expected_features[t] - s.features[t]) @ theta
            total += (0.99 * 0.9) ** (t - k) * (0.3 * sarsa + 0.7 * expected)
            if s.terminal[t]:
                break
        theta = theta + 0.05 * total * s.features[k]
        np.testing.assert_allclose(path[k + 1], theta, atol=1e-10)


def test_a_run_that_blows_up_stays_finite():
    process, theta = domain("two_state").process, domain("two_state").initial_weights
    sample = process.sample(3000, np.random.default_rng(0))
    path = forward_view(sample, theta, 3000, lambda_=0.99, sigma=0, alpha=10)
    assert 1e90 < abs(path[-1]).max() < 1e110
    with pytest.raises(ValueError, match="at most 3000 steps"):
        forward_view(sample, theta, 3001, lambda_=0.99, sigma=0, alpha=10)


def test_the_lookahead_reaches_rounding():
    assert 0.9801 ** lookahead(0.99, 0.99) < 2**-53 < 0.9801 ** (lookahead(0.99, 0.99) - 1)
    assert lookahead(0.99, 0) == 1
