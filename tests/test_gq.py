"""GQ(σ,λ)'s kernel against the paper, its gradient, and the methods that it unifies."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal import LiteralGQ

from swiftgq import GQSigmaLambda, LinearModel
from swiftgq.domains import two_state


@given(
    n=st.integers(1, 30),
    gamma=st.sampled_from([0, 0.5, 0.99, 1]),
    lambda_=st.sampled_from([0, 1e-6, 0.5, 0.99, 1]),
    beta=st.sampled_from([0, 0.002]),
    density=st.floats(0.05, 1),
    seed=st.integers(0, 1000),
)
def test_follows_the_paper(n, gamma, lambda_, beta, density, seed):
    rng = np.random.default_rng(seed)
    rates, start = (
        {"gamma": gamma, "lambda_": lambda_, "alpha": 0.001, "beta": beta},
        rng.normal(size=n),
    )
    ours, paper = GQSigmaLambda(n, initial_weights=start, **rates), LiteralGQ(start, **rates)
    for _ in range(600):
        phi, following, expected = rng.normal(size=(3, n)) * (rng.random((3, n)) < density)
        reward, sigma = rng.normal(), rng.random()
        if rng.random() < 0.005:
            ours.learn(phi, reward, None, None, sigma)
            paper.learn(phi, reward, np.zeros(n), np.zeros(n), sigma)
            paper.e[:] = 0
        else:
            ours.learn(phi, reward, (np.arange(n), following), expected, sigma)
            paper.learn(phi, reward, following, expected, sigma)
    np.testing.assert_allclose(ours.weights, paper.theta, atol=1e-8 * abs(paper.theta).max())


def test_a_discount_for_each_step_also_decays_the_trace():
    ours = GQSigmaLambda(2, gamma=0.1, lambda_=1, alpha=0.5, beta=0)
    ours.learn([1.0, 0], 0, [0, 1.0], [0, 1.0], gamma=0.8)
    ours.learn([0, 1.0], 1, None, None)
    assert ours.weights == pytest.approx([0.4, 0.5])


@pytest.mark.parametrize(("sigma", "lambda_"), list(product([0, 0.3, 1], [0, 0.6])))
def test_the_expected_update_is_minus_the_gradient_of_the_mspbe(sigma, lambda_):
    """Sums the kernel's own update over the next transition, from each pair's expected trace."""
    mdp, theta = two_state().process, np.array([2.0, -1.0])
    objective = LinearModel(mdp).objective(sigma, lambda_)
    phi, xi, discounted = mdp.operators()[:3]
    chain = discounted / 0.99
    traces = np.linalg.solve(np.eye(4) - 0.99 * lambda_ * chain.T, xi @ phi) / np.diag(xi)[:, None]
    omega = np.linalg.solve(objective.m, objective.a @ theta + objective.b)
    update = np.zeros(2)
    for pair, following in np.argwhere(chain > 0):
        learner = GQSigmaLambda(
            2, lambda_=lambda_, sigma=sigma, alpha=1, beta=1, initial_weights=theta
        )
        state, earlier = learner.state, traces[pair] - phi[pair]
        state.records[1::4], state.records[2::4] = omega, earlier
        state.scalars[["trace_square", "trace_omega"]] = earlier @ earlier, earlier @ omega
        state_after = following // 2
        learner.learn(
            phi[pair], 0, phi[following], mdp.target[state_after] @ mdp.features[state_after]
        )
        update += xi[pair, pair] * chain[pair, following] * (learner.weights - theta)
    nudges = 1e-5 * np.eye(2)
    gradient = (objective.mspbe(theta + nudges) - objective.mspbe(theta - nudges)) / 2e-5
    np.testing.assert_allclose(update, -gradient, rtol=1e-6)


def sarsa_lambda(q, e, s, a, reward, s2, a2, policy):
    e[s, a] += 1
    q += 0.1 * (reward + 0.9 * q[s2, a2] - q[s, a]) * e
    e *= 0.9 * 0.7


def expected_sarsa(q, e, s, a, reward, s2, a2, policy):
    q[s, a] += 0.1 * (reward + 0.9 * policy[s2] @ q[s2] - q[s, a])


def tabular_q_sigma_lambda(q, e, s, a, reward, s2, a2, policy):
    e[s, a] += 1
    sampled, expected = (reward + 0.9 * v - q[s, a] for v in (q[s2, a2], policy[s2] @ q[s2]))
    q += 0.1 * (0.4 * sampled + 0.6 * expected) * e
    e *= 0.9 * 0.7


@pytest.mark.parametrize(
    ("method", "sigma", "lambda_"),
    [(sarsa_lambda, 1, 0.7), (expected_sarsa, 0, 0), (tabular_q_sigma_lambda, 0.4, 0.7)],
)
def test_special_cases(method, sigma, lambda_):
    rng = np.random.default_rng(0)
    policy, (q, e) = rng.dirichlet(np.ones(3), 5), np.zeros((2, 5, 3))
    ours = GQSigmaLambda(15, gamma=0.9, lambda_=lambda_, sigma=sigma, alpha=0.1, beta=0)
    s = a = 0
    for _ in range(2000):
        s2, a2, reward = rng.integers(5), rng.integers(3), rng.normal(s - a)
        method(q, e, s, a, reward, s2, a2, policy)
        ours.learn(
            ([3 * s + a], None), reward, ([3 * s2 + a2], None), (3 * s2 + np.arange(3), policy[s2])
        )
        s, a = s2, a2
    np.testing.assert_allclose(ours.weights, q.ravel(), atol=1e-9)


@pytest.mark.parametrize(("following", "target"), [([0, 1.0], -6), (None, -1)])
def test_a_time_limit_bootstraps_and_termination_does_not(following, target):
    learner = GQSigmaLambda(2, gamma=1, alpha=1, beta=0, initial_weights=[0, -5])
    learner.learn([1.0, 0], -1, following, following)
    learner.reset_traces()
    assert learner.weights == pytest.approx([target, -5])
    learner.learn([0, 1.0], 3, None, None)  # and no trace is left of the first feature
    assert learner.weights == pytest.approx([target, 3])
