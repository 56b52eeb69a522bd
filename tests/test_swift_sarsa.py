"""Swift-Sarsa's kernel against the paper, the authors' package and True Online Sarsa(λ)."""

import math
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from literal import LiteralSwiftSarsa, TrueOnlineSarsa

from swiftgq import SwiftSarsa
from swiftgq.learners.swift_sarsa.state import EPOCH

USUAL = {
    "gamma": 0.98,
    "lambda_": 0.9,
    "initial_step_size": 1e-3,
    "meta_step_size": 1e-2,
    "max_step_size": 1.0,
    "min_step_size": math.exp(-15),
    "step_size_decay": 0.999,
}

# Settings, density and whether features are real, of the files that version 0.1.0 saved.
FORMAT_1_CASES = {
    "real": (USUAL | {"meta_step_size": 0.1}, 0.3, True),
    "bounded": (USUAL | {"initial_step_size": 0.1, "max_step_size": 0.2}, 0.5, False),
    "tabular": (USUAL | {"initial_step_size": 1.0, "meta_step_size": 0.0}, 0.03, False),
}


def stream(steps, n_features, n_actions, density, *, real=False, seed=0):
    """Forced steps. The last action pays after feature 0, and there is noise."""
    rng, due = np.random.default_rng(seed), 0.0
    for _ in range(steps):
        indices = np.flatnonzero(rng.random(n_features) < density)
        values = rng.uniform(-1.5, 1.5, len(indices)) if real else np.ones(len(indices))
        action = int(rng.integers(n_actions))
        yield indices, due + 0.1 * rng.normal(), action, values
        due = float(0 in indices and action == n_actions - 1)


def compare(steps, n_features, n_actions, gammas=None, **changes):
    """Both learners, and the worst error in an action value over the largest value."""
    ours = SwiftSarsa(n_features, n_actions, **USUAL | changes)
    paper = LiteralSwiftSarsa(n_features, n_actions, **USUAL | changes)
    error, largest = 0.0, 1e-30
    for t, (indices, reward, action, values) in enumerate(steps):
        expected = paper.action_values(indices, values)
        error = max(error, abs(ours.action_values(indices, values) - expected).max())
        largest = max(largest, abs(expected).max())
        for learner in ours, paper:
            learner.learn(indices, reward, action, values, gammas[t] if gammas else None)
    return ours, paper, error / largest


@pytest.mark.parametrize("theta", [0, 1e-3, 1e-2, 0.1, 1])
@pytest.mark.parametrize("alpha", [1e-8, 1e-5, 1e-2, 0.2])
def test_follows_the_paper_over_the_grid(theta, alpha):
    steps = stream(3000, 200, 4, 0.05)
    _, paper, error = compare(steps, 200, 4, meta_step_size=theta, initial_step_size=alpha)
    assert error < (1e-2 if theta == 1 else 1e-3)
    assert paper.bounded_steps > 0 or alpha < 0.2


@pytest.mark.parametrize(
    "changes",
    [
        {"lambda_": 0},
        {"lambda_": 1, "max_step_size": 0.05},  # with a looser bound the algorithm is chaotic
        {"lambda_": 1, "gamma": 1, "meta_step_size": 1e-4, "max_step_size": 0.002},
        {"max_step_size": 0.01, "step_size_decay": 0.9},
        {"max_step_size": 0.01, "step_size_decay": 1},
        {"initial_step_size": 0.5, "max_step_size": 0.1},
        {"min_step_size": 5e-3, "meta_step_size": 0.1},
    ],
    ids=str,
)
@pytest.mark.parametrize("density", [0.02, 0.3])
def test_weights_and_step_sizes_follow_the_paper_with_negative_features(changes, density):
    ours, paper, error = compare(stream(3000, 50, 3, density, real=True), 50, 3, **changes)
    assert error < 1e-3
    np.testing.assert_allclose(ours.weights, paper.w, atol=1e-3 * abs(paper.w).max())
    step_sizes = np.exp(paper.beta)
    np.testing.assert_allclose(ours.step_sizes, step_sizes, atol=3e-3 * step_sizes.max())


def test_follows_the_paper_when_a_step_size_reaches_its_ceiling():
    steps = [([t % 7], float(t % 7), 0, np.ones(1) / 2) for t in range(1000)]
    ours, paper, error = compare(steps, 7, 1, meta_step_size=0.1, max_step_size=0.02)
    assert error < 1e-4
    np.testing.assert_allclose(ours.step_sizes, np.exp(paper.beta), rtol=1e-3)


def test_follows_the_paper_across_full_epochs_of_many_features():
    ours, paper, error = compare(stream(2 * EPOCH + 50, 2000, 5, 0.05), 2000, 5)
    assert error < 1e-3
    np.testing.assert_allclose(ours.weights, paper.w, atol=1e-3 * abs(paper.w).max())


@pytest.mark.parametrize("theta", [0, 0.1, 1])
@pytest.mark.parametrize(("density", "used"), [(0.05, 200), (1, 60), (0.02, 3000)])
def test_follows_the_paper_with_the_rarer_rebasing_of_a_large_learner(theta, density, used):
    steps = stream(3000, used, 2, density)
    error = compare(steps, 3000, 2, meta_step_size=theta, initial_step_size=1e-4)[2]
    assert error < (1e-2 if theta == 1 else 1e-3)


def test_without_the_reset_it_follows_the_paper_less_that_line():
    changes = {"max_step_size": 0.05, "initial_step_size": 0.01, "reset_when_bounded": False}
    _, paper, error = compare(stream(3000, 50, 3, 0.3, real=True), 50, 3, **changes)
    assert error < 1e-3
    assert paper.bounded_steps > 100


@given(
    n_features=st.integers(1, 40),
    n_actions=st.integers(1, 9),
    density=st.floats(0, 1),
    lambda_=st.sampled_from([0, 0.3, 0.9, 1]),
    theta=st.sampled_from([0, 1e-3, 0.02]),
    alpha=st.sampled_from([1e-8, 1e-3, 0.3]),
    seed=st.integers(0, 1000),
)
def test_any_shape_and_a_discount_for_each_step(
    n_features, n_actions, density, lambda_, theta, alpha, seed
):
    gammas = np.random.default_rng(seed).choice([0, 0.5, 0.99, 1], 150, p=[0.05, 0.1, 0.5, 0.35])
    steps = stream(150, n_features, n_actions, density, real=True, seed=seed)
    settings = {"lambda_": lambda_, "meta_step_size": theta, "initial_step_size": alpha}
    assert compare(steps, n_features, n_actions, list(gammas), **settings)[2] < 1e-3


def test_negating_every_feature_changes_no_prediction():
    plain, negated = (SwiftSarsa(30, 2, **USUAL) for _ in range(2))
    for indices, reward, action, values in stream(1000, 30, 2, 0.3, real=True):
        plain.learn(indices, reward, action, values)
        negated.learn(indices, reward, action, -values)
    assert plain.weights.any()
    np.testing.assert_allclose(negated.weights, -plain.weights, atol=1e-6)


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="swiftsarsa has no wheel")
@pytest.mark.parametrize("real", [False, True])
def test_agrees_with_the_authors_package_while_the_bound_is_slack(real):
    import swiftsarsa

    ours = SwiftSarsa(100, 3, **USUAL | {"meta_step_size": 1e-3})
    kind = swiftsarsa.SwiftSarsa if real else swiftsarsa.SwiftSarsaBinaryFeatures
    theirs = kind(100, 3, 0.9, 1e-3, 1e-3, 1.0, 0.999, 1e-9, math.exp(-15))
    found, expected = [], []
    for indices, reward, action, values in stream(2000, 100, 3, 0.1, real=real):
        values = abs(values)  # their package drops negative traces
        features = list(zip(indices, values, strict=True)) if real else list(indices)
        found.append(ours.action_values(indices, values))
        expected.append(theirs.get_action_values(features))
        ours.learn(indices, reward, action, values)
        theirs.learn(features, reward, 0.98, action)
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_without_adaptation_it_is_true_online_sarsa_over_episodes():
    ours = SwiftSarsa(
        20, 2, **USUAL | {"meta_step_size": 0, "step_size_decay": 1, "initial_step_size": 0.02}
    )
    theirs = TrueOnlineSarsa(40, 0.98, 0.9, 0.02)
    for episode in range(20):
        x, theirs.e, theirs.q_old = None, np.zeros(40), 0.0
        for indices, reward, action, values in stream(30, 20, 2, 0.3, real=True, seed=episode):
            next_x = np.zeros(40)
            next_x[20 * action + indices] = values
            ours.learn(indices, reward, action, values)
            if x is not None:
                theirs.learn(x, reward, next_x)
            x = next_x
        ours.end_episode(1)
        theirs.learn(x, 1, np.zeros(40))
    np.testing.assert_allclose(ours.weights.ravel(), theirs.w, atol=1e-5)


def plain(**changes):
    settings = {"initial_step_size": 0.1, "meta_step_size": 0, "lambda_": 0}
    return SwiftSarsa(2, 1, **USUAL | settings | changes)


def test_a_reward_is_credited_to_the_features_before_it():
    agent = plain()
    agent.learn([0], 0, 0)
    agent.learn([1], 1, 0)
    assert agent.weights[0] == pytest.approx([0.1, 0])


def test_the_last_reward_is_credited_before_the_trace_is_cleared():
    agent = plain(gamma=0.9, lambda_=1)
    agent.learn([0], 0, 0)
    agent.learn([1], 0, 0)
    agent.end_episode(1)
    assert agent.weights[0] == pytest.approx([0.09, 0.1])


@pytest.mark.parametrize("finish", [lambda agent: agent.end_episode(0), SwiftSarsa.reset_traces])
def test_no_trace_crosses_into_the_next_episode(finish):
    agent = plain(lambda_=0.9)
    agent.learn([0], 0, 0)
    finish(agent)
    agent.learn([1], 0, 0)
    agent.end_episode(1)
    assert agent.weights[0] == pytest.approx([0, 0.1])


@pytest.mark.parametrize(("time_limit", "target"), [(True, -6), (False, -1)])
def test_a_time_limit_bootstraps_and_termination_does_not(time_limit, target):
    agent = plain(gamma=1, initial_step_size=1)  # each weight jumps to its target
    agent.learn([1], 0, 0)
    agent.end_episode(-5)
    agent.learn([0], 0, 0)
    if time_limit:
        agent.learn([1], -1, 0)
        agent.reset_traces()
    else:
        agent.end_episode(-1)
    assert agent.weights[0] == pytest.approx([target, -5])
