"""The exact analysis against known values, sampling and the Bellman equation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

from swiftgq import FiniteMDP, LinearModel
from swiftgq.domains import domain
from swiftgq.environments.linear_cart_pole import optimal_gain
from swiftgq.exact import Objective, estimate_moments


def model(name, state_only=False):
    return LinearModel(domain(name, state_only).process)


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
    found = model(name).objective(0, lambda_).mspbe(domain(name).initial_weights)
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


@pytest.mark.parametrize("name", ["two_state", "baird", "boyan", "cart_pole"])
def test_a_million_samples_agree_with_the_algebra(name):
    process, rng = domain(name).process, np.random.default_rng(0)
    found = estimate_moments((process.sample(100_000, rng) for _ in range(10)), 0.5)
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
        ("features", np.ones((8, 4))),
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


TRACE_WEIGHTS = {
    "none": lambda pi, mu: np.ones_like(pi),
    "tree_backup": lambda pi, mu: pi,
    "retrace": lambda pi, mu: np.minimum(1, pi / mu),
    "importance": lambda pi, mu: pi / mu,
}


@pytest.mark.parametrize(
    ("name", "eigenvalues"),
    [
        ("two_state", [-0.319077, 0.220585, 0.220585, -0.503769]),
        ("baird", [0.022828, 0.032962, 0.032962, -0.066762]),
    ],
)
def test_each_traces_largest_eigenvalue_at_the_papers_lambda(name, eigenvalues):
    found = [model(name).objective(0, 0.99, trace).max_eigenvalue for trace in TRACE_WEIGHTS]
    assert found == pytest.approx(eigenvalues, abs=1e-6)


@pytest.mark.parametrize("trace", TRACE_WEIGHTS)
def test_sampled_traces_agree_with_the_algebra(trace):
    """Also the two blocks of GQ's update: E[eΔᵀ] = A, and its correction's mean is Aᵀ + M."""
    process, sigma, lambda_ = domain("boyan").process, 0.3, 0.5
    phi, rewards, following, expected, terminal, pi, mu, *_ = process.sample(
        100_000, np.random.default_rng(0)
    )
    kappa, traces = TRACE_WEIGHTS[trace](pi, mu), phi.copy()
    for t in np.flatnonzero(~terminal[:-1]):
        traces[t + 1] += 0.99 * lambda_ * kappa[t] * traces[t]
    mixed = sigma * following + (1 - sigma) * expected
    correction = 0.99 * (mixed - lambda_ * kappa[:, None] * following)
    exact = LinearModel(process).objective(sigma, lambda_, trace)
    for estimate, value in [
        (traces.T @ (0.99 * mixed - phi), exact.a),
        (traces.T @ rewards, exact.b),
        (correction.T @ traces, exact.a.T + exact.m),
    ]:
        assert np.linalg.norm(estimate / len(phi) - value) < 0.02 * np.linalg.norm(value)


@given(seed=st.integers(0, 1000), trace=st.sampled_from(list(TRACE_WEIGHTS)))
def test_every_trace_has_the_target_policys_values_as_its_tabular_fixed_point(seed, trace):
    exact = LinearModel(random_mdp(seed))
    found = exact.objective(0, 0.8, trace).fixed_point
    np.testing.assert_allclose(found, exact.target_values, atol=1e-8)


def test_an_action_that_is_never_taken_carries_no_trace():
    policies = {"behaviour": [[1, 0]] * 4, "target": [[0.5, 0.5]] * 4}
    exact = LinearModel(random_mdp(0, **policies))
    np.testing.assert_allclose(exact.objective(0, 0.8, "importance").a, exact.objective(0, 0.4).a)


@pytest.mark.parametrize(("name", "trace"), [("baird", "vtrace"), ("cart_pole", "retrace")])
def test_a_trace_without_an_analysis_is_refused(name, trace):
    with pytest.raises(ValueError, match="trace"):
        model(name).objective(0, 0.5, trace)


def test_cart_poles_densities_are_those_of_its_two_policies():
    """Under μ, the ratio π/μ turns the sampled next features into the expected ones."""
    sample = domain("cart_pole").process.sample(200_000, np.random.default_rng(0))
    ratios = sample.next_target / sample.next_behaviour
    weighted = ratios @ sample.next_features / len(ratios)
    np.testing.assert_allclose(weighted, sample.expected_features.mean(0), rtol=0.04)


def test_the_two_state_example_is_negative_definite_only_near_the_behaviour_policy():
    exact = model("two_state")
    boundary = brentq(lambda sigma: exact.objective(sigma, 0.99).max_symmetric_eigenvalue, 0, 1)
    assert boundary == pytest.approx(0.96703, abs=1e-5)
    assert [exact.objective(s, 0.99).negative_definite for s in (0.96, 0.97)] == [False, True]


@pytest.mark.parametrize(("sigma", "peak"), [(0, 40.282), (0.5, 17.795)])
def test_the_expected_weights_rise_and_then_fall(sigma, peak):
    path = model("two_state").objective(sigma, 0.99).expected_path([2, 0], 500_000, 1e-4)
    norms = np.linalg.norm(path, axis=1)
    assert norms.max() == pytest.approx(peak, abs=2e-3)
    assert norms[-1] < 1e-4
    assert sigma or norms.argmax() * 1e-4 == pytest.approx(1.45, abs=0.01)


def test_gqs_expected_path_is_its_update_rule_averaged():
    o, rng = model("boyan").objective(0.3, 0.5), np.random.default_rng(0)
    alphas, betas, start = rng.random(50), rng.random(50), rng.normal(size=8)
    theta, omega = start, np.zeros(8)
    for alpha, beta in zip(alphas, betas, strict=True):
        error = o.a @ theta + o.b
        theta = theta + alpha * (error - (o.a.T + o.m) @ omega)
        omega = omega + beta * (error - o.m @ omega)
    np.testing.assert_allclose(o.expected_path(start, 50, alphas, betas)[[0, -1]], [start, theta])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("weights", [1, 2, 3]),
        ("weights", [[1, 2]]),
        ("steps", -1),
        ("steps", 2.5),
        ("steps", 10**12),
        ("alpha", [0.1, 0.1]),
        ("alpha", np.nan),
        ("beta", -1),
    ],
)
def test_a_faulty_path_is_refused_by_name(name, value):
    arguments = {"weights": [2, 0], "steps": 5, "alpha": 0.1, "beta": 0} | {name: value}
    with pytest.raises(ValueError, match=name):
        model("two_state").objective(0, 0).expected_path(*arguments.values())


@pytest.mark.parametrize(
    ("name", "least", "eigenvalue"),
    [("two_state", 0.13915, 0.094874), ("baird", 0.08080, 0.002857)],
)
def test_gq_is_unstable_at_small_step_size_ratios(name, least, eigenvalue):
    objective = model(name).objective(0, 0)
    assert objective.least_step_size_ratio == pytest.approx(least, abs=1e-5)
    assert objective.gq_max_eigenvalue(2**-4) == pytest.approx(eigenvalue, abs=1e-6)
    assert [objective.gq_stable(eta) for eta in (0, 2**-4, 1)] == [False, False, True]
    with pytest.raises(ValueError, match="step_size_ratio"):
        objective.gq_stable(-1)


@given(seed=st.integers(0, 1000))
def test_gq_is_stable_above_the_least_ratio_and_unstable_just_below(seed):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(3, 6))
    objective = Objective(rng.normal(size=(3, 3)) - np.eye(3), np.zeros(3), root @ root.T)
    least = objective.least_step_size_ratio
    assert all(objective.gq_stable(least * 1.001 + more) for more in np.geomspace(1e-4, 100, 30))
    assert not objective.gq_stable(least * 0.999) if least else objective.stable


def test_no_ratio_is_enough_for_a_singular_matrix():
    objective = Objective(np.array([[-1.0, 1], [1, -1]]), np.zeros(2), np.eye(2))
    assert objective.least_step_size_ratio == np.inf
    assert not (objective.stable or objective.negative_definite or objective.gq_stable(1))
