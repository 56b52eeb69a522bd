"""Each control learner on GQ's kernel against its own transcription."""

import numpy as np
import pytest
from learners import teach
from literal import LiteralControl
from literal_prediction import GQLambda

import swiftgq

RATES = {"gamma": 0.95, "lambda_": 0.8, "alpha": 0.01}
GRADIENT = {"gradient": True, "beta": 0.005}
OFF_POLICY = {"exploration_rate": 0.4, "target_exploration_rate": 0.1}
CASES = [
    ("Sarsa", {}),
    ("WatkinsQ", {}),
    ("ExpectedSarsa", {"exploration_rate": 0.4}),
    ("GQControl", GRADIENT | {"sigma": 0.3}),
    ("GQControl", {"sigma": 0.3, "gradient": False, "target_exploration_rate": 0.1}),
    *(
        (name, OFF_POLICY | form)
        for name in ("TreeBackup", "Retrace", "GQLambda")
        for form in (GRADIENT, {"gradient": False})
    ),
    ("GQLambda", GRADIENT | {"exploration_rate": 0.4}),
]


def epsilon_greedy(q, rate, mask):
    best = mask & (q == q[mask].max())
    return rate * mask / mask.sum() + (1 - rate) * best / best.sum()


@pytest.mark.parametrize(("name", "settings"), CASES, ids=str)
@pytest.mark.parametrize("told", [False, True], ids=["own policies", "masks and given policies"])
def test_follows_its_transcription_through_terminations_and_time_limits(name, settings, told):
    rng = np.random.default_rng(0)
    start = rng.normal(size=(3, 12))
    ours = getattr(swiftgq, name)(12, 3, initial_weights=start, **RATES, **settings)
    own = {key: settings[key] for key in ("beta", "sigma") if key in settings}
    book = LiteralControl(name, 12, 3, **RATES, **own)
    book.w += start
    for episode in range(40):
        before = None
        for _ in range(25):
            x, reward = rng.normal(size=12) * (rng.random(12) < 0.5) + np.eye(12)[0], rng.normal()
            q, mask, given = book.w @ x, np.ones(3, bool), {}
            if told:
                mask[rng.integers(3)] = rng.random() < 0.5
            mu = epsilon_greedy(q, 0.4, mask)
            pi = epsilon_greedy(q, settings.get("target_exploration_rate", 0), mask)
            if told:
                mu, given = epsilon_greedy(q, rng.uniform(0.5, 1), mask), {"mask": mask}
                given["behaviour"] = mu
            action = rng.choice(3, p=mu)
            np.testing.assert_allclose(ours.action_values(x), q, atol=1e-8)
            found = ours.learn(x, reward, action, **given)
            if name == "WatkinsQ":  # its transcription knows no masks
                book.name, pi = "TreeBackup" if told else name, epsilon_greedy(q, 0, mask)
            error = book.learn(*before, reward, x, action, pi, mu) if before else 0
            assert found == pytest.approx((q[action], error), abs=1e-8)
            before = x, action
        if episode % 2:
            ours.reset_traces()
        else:
            error = book.learn(*before, 1, np.zeros(12), 0, np.ones(3) / 3, np.ones(3) / 3)
            assert ours.end_episode(1).td_error == pytest.approx(error)
        book.e[:] = 0
    np.testing.assert_allclose(ours.weights, book.w, atol=1e-8)


def test_replacing_traces_follow_their_transcription():
    rng, (w, z), before = np.random.default_rng(0), np.zeros((2, 2, 10)), None
    agent = swiftgq.Sarsa(10, 2, replacing_traces=True, **RATES)
    for _ in range(500):
        active, action, reward = rng.choice(10, 3, replace=False), rng.integers(2), rng.normal()
        agent.learn(active, reward, action)
        if before:
            z[before] = 1
            error = reward + RATES["gamma"] * w[action, active].sum() - w[before].sum()
            w += RATES["alpha"] * error * z
            z *= RATES["gamma"] * RATES["lambda_"]
        before = action, active
    np.testing.assert_allclose(agent.weights, w, atol=1e-10)


def test_by_default_retrace_and_tree_backup_are_watkins_q():
    start = np.random.default_rng(0).normal(size=(3, 100))  # so that there are no ties
    kinds = swiftgq.WatkinsQ, swiftgq.Retrace, swiftgq.TreeBackup
    first, *others = (teach(kind(100, 3, initial_weights=start), 300).weights for kind in kinds)
    np.testing.assert_allclose(others, [first, first], atol=1e-12)


@pytest.mark.parametrize("name", ["SwiftSarsa", "TrueOnlineSarsa", "Sarsa"])
def test_an_on_policy_learner_refuses_another_target(name):
    agent, even = getattr(swiftgq, name)(3, 2), [0.5, 0.5]
    for told in {}, {"behaviour": even}:
        with pytest.raises(ValueError, match=f"{name} .* target: use Retrace"):
            agent.learn([0], 0, 0, target=[1, 0], **told)
    with pytest.raises(ValueError, match="mask and behaviour allow"):
        agent.learn([0], 0, 0, mask=[0, 1])
    assert agent.learn([0], 0, 0, mask=[1, 1], behaviour=even, target=even) == (0, 0)


@pytest.mark.parametrize(
    "name", ["WatkinsQ", "ExpectedSarsa", "TreeBackup", "Retrace", "GQLambda", "GQControl"]
)
def test_every_other_learner_bootstraps_from_its_target(name):
    errors = []
    for target in [1, 0], [0, 1]:
        agent = getattr(swiftgq, name)(3, 2, gamma=1, initial_weights=[[0, 2, 0], [0, 8, 0]])
        agent.learn([0], 0, 0)
        errors.append(agent.learn([1], 0, 0, target=target).td_error)
    assert errors == [2, 5 if name == "GQControl" else 8]


def test_watkins_keeps_the_trace_through_a_tie():
    agent = swiftgq.WatkinsQ(3, 2, gamma=1, lambda_=1, alpha=0.5)
    agent.learn([0], 0, 0)
    agent.learn([1], 0, 1)
    agent.end_episode(1)
    assert agent.weights.tolist() == [[0.5, 0, 0], [0, 0.5, 0]]


def test_a_dynamic_sigma_has_its_mean_and_spread():
    settings = {"gamma": 1, "alpha": 0, "sigma": 0.4, "sigma_spread": 0.1}
    drawn = []
    for seed in 0, 1:
        agent = swiftgq.GQControl(1, 2, initial_weights=[[0], [1]], seed=seed, **settings)
        drawn.append([1 - agent.learn({0}, 0, 0).td_error for _ in range(4001)][1:])  # δ = 1 − σ
    assert (np.mean(drawn), np.std(drawn)) == pytest.approx((0.4, 0.1), abs=0.004)
    assert abs(np.corrcoef(drawn)[0, 1]) < 0.05


def test_gq_lambda_is_maei_and_suttons():
    rng, rates = np.random.default_rng(0), RATES | {"beta": 0.02}
    start = rng.normal(size=(2, 5))
    ours = swiftgq.GQLambda(5, 2, initial_weights=start, **rates)
    paper, before = GQLambda(start.ravel(), **rates), None
    for _ in range(500):
        x, reward, action = rng.normal(size=5), rng.normal(), rng.integers(2)
        pi = np.array([[1, 0], [0, 1], [0.3, 0.7]])[rng.integers(3)]
        ours.learn(x, reward, action, behaviour=[0.5, 0.5], target=pi)
        if before:
            paper.learn(*before, reward, np.outer(pi, x).ravel())
        before = np.outer(np.eye(2)[action], x).ravel(), pi[action] / 0.5
    np.testing.assert_allclose(ours.weights.ravel(), paper.theta, atol=1e-9)


@pytest.mark.parametrize("name", ["Sarsa", "ExpectedSarsa", "GQControl", "GQLambda"])
@pytest.mark.parametrize("first", [1e-6, 1e6])
def test_an_unusual_first_observation_does_not_ruin_the_default_step_size(name, first):
    """A cycle of five states pays 1 at each step, so each is worth 10."""
    agent, states = getattr(swiftgq, name)(5, 1, gamma=0.9), np.eye(5) + 0.2
    agent.learn(first * states[4], 0, 0)
    largest = max(agent.learn(states[t % 5], 1, 0).prediction for t in range(2000))
    assert states @ agent.weights[0] == pytest.approx(np.full(5, 10), rel=0.02)
    assert largest < 12
