"""The analysis of state values, against other algebra, published examples and sampled runs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swiftgq import GTD, TD, TDRC, EmphaticTD, FiniteMDP, LinearModel, follow
from swiftgq.domains import collision, domain

ALGORITHMS = ["td", "gtd", "tdrc", "emphatic_td", "v_trace", "tree_backup"]


def random_mdp(seed, **changes):
    """Episodes end, each transition and each end has its own reward, and each state its own γ."""
    rng = np.random.default_rng(seed)
    parts = {
        "transitions": rng.dirichlet(np.ones(5), (4, 2))[..., :4],
        "rewards": rng.normal(1, 1, (4, 2, 5)),
        "features": rng.normal(size=(4, 2)),
        "behaviour": rng.dirichlet([20, 20], 4),
        "target": rng.dirichlet([3, 3], 4),
        "gamma": rng.uniform(0.3, 1, 4),
        "start": rng.dirichlet(np.ones(4)),
    }
    return FiniteMDP(**parts | changes)


def by_iteration(mdp):
    """μ's visits and π's values, with no linear solve."""
    ending, visits, values = 1 - mdp.transitions.sum(-1), mdp.start, np.zeros(4)
    for _ in range(500):
        pairs = visits[:, None] * mdp.behaviour
        visits = np.tensordot(pairs, mdp.transitions) + (pairs * ending).sum() * mdp.start
        going_on = (mdp.transitions * (mdp.rewards[..., :4] + mdp.gamma * values)).sum(-1)
        values = (mdp.target * (going_on + ending * mdp.rewards[..., 4])).sum(1)
    return visits, values


@given(seed=st.integers(0, 1000), algorithm=st.sampled_from(ALGORITHMS), lambda_=st.floats(0, 1))
def test_a_tabular_fixed_point_is_the_target_policys_values(seed, algorithm, lambda_):
    mdp = random_mdp(seed, features=np.eye(4))
    analysis = LinearModel(mdp).analyse(algorithm, lambda_)
    np.testing.assert_allclose(analysis.fixed_point, by_iteration(mdp)[1], atol=1e-8)
    assert analysis.rmsve < 1e-7


@pytest.mark.parametrize("algorithm", ALGORITHMS[:4])
def test_without_bootstrapping_the_fixed_point_is_the_least_squares_fit(algorithm):
    mdp = random_mdp(1)
    visits, values = by_iteration(mdp)
    root = np.sqrt(visits)
    best, (squares,), *_ = np.linalg.lstsq(root[:, None] * mdp.features, root * values)
    analysis = LinearModel(mdp).analyse(algorithm, 1)
    np.testing.assert_allclose(analysis.fixed_point, best)
    assert analysis.rmsve == pytest.approx(np.sqrt(squares))


@given(seed=st.integers(0, 1000), lambda_=st.floats(0, 1))
def test_emphatic_td_is_always_negative_definite(seed, lambda_):
    """Theorem 1 of Sutton, Mahmood and White (2016)."""
    assert LinearModel(random_mdp(seed)).analyse("emphatic_td", lambda_).objective.negative_definite


def test_the_example_of_a_weight_and_twice_that_weight():
    """By hand at γ = 0.99: each state has half the visits, and F sums to ½ and ½ + 99."""
    model = domain("two_state", state_only=True).model
    assert model.analyse("td", 0).objective.a.item() == pytest.approx(0.5 * 0.98 - 0.5 * 0.04)
    emphatic = model.analyse("emphatic_td", 0).objective.a.item()
    assert emphatic == pytest.approx(0.5 * 0.98 - 99.5 * 0.04)


def test_regularization_can_cost_the_correction_its_stability():
    """By hand A = 0.47 and M = 2.5, so the matrix has the determinant A² − cA."""
    model = domain("two_state", state_only=True).model
    stable = [model.analyse("tdrc", 0, regularization=c).stable for c in (0.46, 0.48, 1)]
    assert stable == [True, False, False]


def test_only_the_corrected_methods_are_stable_on_bairds_star():
    model = domain("baird", state_only=True).model
    stable = [name for name in ALGORITHMS if model.analyse(name, 0).stable]
    assert stable == ["gtd", "tdrc", "emphatic_td"]
    assert not model.analyse("tdrc", 0, regularization=1000).stable  # which is nearly TD


@pytest.mark.parametrize("algorithm", ["td", "emphatic_td", "v_trace", "tree_backup"])
def test_sampled_traces_agree_with_the_algebra(algorithm):
    mdp, lambda_ = random_mdp(2), 0.7
    sample = mdp.sample(100_000, np.random.default_rng(0))
    rho, gamma = sample.ratios, sample.discounts
    kappa = {"v_trace": np.minimum(rho, 1), "tree_backup": sample.target}.get(algorithm, rho)
    traces, follow_on = sample.features.copy(), 1.0
    for t in range(1, len(traces)):
        if algorithm == "emphatic_td":
            follow_on = 1 + gamma[t - 1] * rho[t - 1] * follow_on
        traces[t] *= lambda_ + (1 - lambda_) * follow_on
        traces[t] += gamma[t - 1] * lambda_ * kappa[t - 1] * traces[t - 1]
    mean = rho * traces.T / len(traces)
    exact = LinearModel(mdp).analyse(algorithm, lambda_).objective
    change = gamma[:, None] * sample.next_features - sample.features
    for estimate, value in (mean @ change, exact.a), (mean @ sample.rewards, exact.b):
        assert np.linalg.norm(estimate - value) < 0.03 * np.linalg.norm(value)


@pytest.mark.parametrize(
    ("algorithm", "learner", "settings", "analysed"),
    [
        ("td", TD, {}, {}),
        ("v_trace", TD, {"trace": "v_trace"}, {}),
        ("tree_backup", TD, {"trace": "tree_backup"}, {}),
        ("emphatic_td", EmphaticTD, {}, {}),
        ("gtd", GTD, {"beta": 8e-5}, {"step_size_ratio": 4}),
        ("tdrc", TDRC, {"beta": 8e-5}, {"step_size_ratio": 4}),
    ],
)
def test_a_slow_learner_follows_its_expected_path(algorithm, learner, settings, analysed):
    mdp, steps, start = random_mdp(2), np.arange(0, 200_001, 20_000), [3.0, -3.0]
    learner = learner(2, lambda_=0.6, alpha=2e-5, initial_weights=start, **settings)
    weights, _ = follow(learner, mdp.sample(200_000, np.random.default_rng(0)), steps)
    analysis = LinearModel(mdp).analyse(algorithm, 0.6, **analysed)
    path = analysis.expected_path(start, 200_000, 2e-5)
    np.testing.assert_allclose(weights, path[steps], atol=0.03)


def test_action_values_take_rewards_by_transition_and_discounts_by_state_too():
    mdp = random_mdp(3, features=np.eye(8).reshape(4, 2, 8))
    q = LinearModel(mdp).objective(0, 0.6, "retrace").fixed_point.reshape(4, 2)
    np.testing.assert_allclose((mdp.target * q).sum(1), by_iteration(mdp)[1])


def test_an_end_pays_nothing_unless_its_reward_is_given():
    mdp = random_mdp(0, rewards=np.ones((4, 2, 4)))
    np.testing.assert_allclose(mdp.mean_rewards, mdp.transitions.sum(-1))
    sample = mdp.sample(200, np.random.default_rng(0))
    assert sample.terminal.any() and (sample.rewards == ~sample.terminal).all()
    assert ((sample.discounts == 0) == sample.terminal).all()


def test_collision_is_the_published_task():
    task = collision(np.random.default_rng(0))
    assert task.model.rmsve(task.initial_weights) == pytest.approx(0.6891, abs=5e-5)
    np.testing.assert_allclose(task.model.target_values, 0.9 ** np.arange(7, -1, -1))
    np.testing.assert_allclose(task.process.visits * 35, [2, 4, 6, 8, 8, 4, 2, 1])
    assert (task.process.features.sum(1) == 3).all()
    by_action = collision(np.random.default_rng(0), state_only=False).process.features
    np.testing.assert_array_equal(by_action[:, 0, :6], task.process.features)


@pytest.mark.parametrize(
    ("changes", "algorithm", "settings", "message"),
    [
        ({"gamma": [0.9] * 3}, "td", {}, "gamma must have shape"),
        ({"gamma": [0.9, 0.9, 2, 0]}, "td", {}, "gamma must be from 0 to 1"),
        ({"rewards": np.ones((4, 2, 3))}, "td", {}, "rewards must have shape"),
        ({"features": np.ones((4, 2, 3))}, "td", {}, "call `objective`"),
        ({"behaviour": [[1, 0]] * 4}, "td", {}, "never takes action 1 in state 0"),
        ({}, "sarsa", {}, "algorithm must be one of"),
        ({}, "td", {"step_size_ratio": 1}, "not of td"),
        ({}, "gtd", {"regularization": 1}, "not of gtd"),
        ({}, "tdrc", {"regularization": -1}, "regularization must be"),
    ],
)
def test_a_faulty_question_is_refused_by_name(changes, algorithm, settings, message):
    with pytest.raises(ValueError, match=message):
        LinearModel(random_mdp(0, **changes)).analyse(algorithm, 0.5, **settings)
