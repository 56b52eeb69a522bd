"""The exact analysis against known values, sampling and the Bellman equation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from swiftgq import FiniteMDP, LinearModel
from swiftgq.environments.domains import DOMAINS
from swiftgq.environments.linear_cart_pole import optimal_gain
from swiftgq.exact import estimate_moments


def model(name, state_only=False):
    return LinearModel(DOMAINS[name](state_only).process)


@pytest.mark.parametrize(
    ("name", "lambda_", "mspbe"),
    [
        ("two_state", 0, 0.97045),
        ("baird", 0, 9.8206),
        ("boyan", 0.5, 13.8483),
        ("cart_pole", 0.5, 0.369908),
    ],
)
def test_initial_mspbe(name, lambda_, mspbe):
    found = model(name).objective(0, lambda_).mspbe(DOMAINS[name]().initial_weights)
    assert found == pytest.approx(mspbe, rel=1e-5)


def test_two_state_is_unstable_at_lambda_zero_and_stable_at_the_papers():
    exact = model("two_state")
    np.testing.assert_allclose(exact.objective(0, 0).a, [[0.235, 0], [0.7425, -1.25]], atol=1e-12)
    assert sorted(exact.objective(0, 0.99).eigenvalues.real) == pytest.approx(
        [-1.25, -0.3191], abs=1e-4
    )
    assert all(exact.objective(sigma, 0.99).stable for sigma in np.linspace(0, 1, 101))


@pytest.mark.parametrize(
    ("name", "lambda_", "boundary"),
    [("two_state", 0, 0.6330), ("two_state", 0.9, 0.3853), ("baird", 0, 0.4208)],
)
def test_stability_boundary(name, lambda_, boundary):
    found = brentq(lambda sigma: model(name).objective(sigma, lambda_).max_eigenvalue, 0, 1)
    assert found == pytest.approx(boundary, abs=1e-4)


def test_baird_has_dependent_features():
    objective = model("baird").objective(0, 0)
    assert len(objective.eigenvalues) == 14
    assert objective.max_eigenvalue == pytest.approx(0.03418, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "sigma", "rmsve"),
    [
        ("boyan", 0, 0.20703),
        ("boyan", 1, 2.5397),
        ("cart_pole", 0, 2.1446),
        ("cart_pole", 1, 2.2747),
    ],
)
def test_value_error_at_the_fixed_point(name, sigma, rmsve):
    exact = model(name)
    assert exact.rmsve(exact.objective(sigma, 0.5).fixed_point) == pytest.approx(rmsve, rel=1e-4)


def test_cart_pole_gain():
    assert optimal_gain() == pytest.approx([24.90162, 5.52432, 0.85762, 1.72190], abs=1e-5)


@pytest.mark.parametrize("name", ["baird", "boyan", "cart_pole"])
def test_sigma_has_no_effect_with_the_printed_features(name):
    exact = model(name, state_only=True)
    np.testing.assert_allclose(exact.objective(0, 0.5).a, exact.objective(1, 0.5).a, atol=1e-9)


@pytest.mark.parametrize("name", DOMAINS)
def test_a_million_samples_agree_with_the_algebra(name):
    process, rng = DOMAINS[name]().process, np.random.default_rng(0)
    found = estimate_moments((process.sample(100_000, rng) for _ in range(10)), process.gamma, 0.5)
    expected, sampled = (LinearModel(process).objective(sigma, 0.5) for sigma in (0, 1))
    for estimate, exact in zip(found, (expected.a, sampled.a, expected.b, expected.m), strict=True):
        assert np.linalg.norm(estimate - exact) <= 0.02 * np.linalg.norm(exact)


def random_mdp(seed, **changes):
    rng = np.random.default_rng(seed)
    parts = {
        "transitions": rng.dirichlet(np.ones(4), (4, 2)) * rng.choice([0.8, 1]),
        "rewards": rng.normal(size=(4, 2)),
        "features": np.eye(8).reshape(4, 2, 8),
        "behaviour": rng.dirichlet([5, 5], 4),
        "target": rng.dirichlet([1, 1], 4),
        "gamma": 0.9,
    }
    return FiniteMDP(**parts | changes)


@given(seed=st.integers(0, 1000), sigma=st.floats(0, 1), lambda_=st.floats(0, 1))
def test_a_tabular_fixed_point_is_the_value_of_the_mixed_policy(seed, sigma, lambda_):
    mdp, q = random_mdp(seed), np.zeros((4, 2))
    policy = sigma * mdp.behaviour + (1 - sigma) * mdp.target
    for _ in range(300):
        q = mdp.rewards + 0.9 * mdp.transitions @ (policy * q).sum(1)
    np.testing.assert_allclose(
        LinearModel(mdp).objective(sigma, lambda_).fixed_point, q.ravel(), atol=1e-8
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("transitions", np.ones((4, 2, 4))),
        ("transitions", np.zeros((4, 2, 3))),
        ("rewards", np.full((4, 2), np.nan)),
        ("features", np.ones((4, 8))),
        ("behaviour", np.full((4, 2), 0.4)),
        ("target", [[2, -1]] * 4),
        ("gamma", 1.5),
        ("start", [1, 0]),
        ("transitions", np.eye(4)[[1, 0, 3, 2], None].repeat(2, 1)),  # two separate loops
        ("transitions", np.eye(4)[[1, 2, 3, 3], None].repeat(2, 1)),  # an absorbing state
    ],
)
def test_a_faulty_mdp_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        LinearModel(random_mdp(0, **{name: value}))


def test_an_undiscounted_continuing_task_is_refused():
    endless = LinearModel(random_mdp(0, transitions=np.full((4, 2, 4), 0.25), gamma=1))
    with pytest.raises(ValueError, match="gamma"):
        endless.objective(0, 1)
