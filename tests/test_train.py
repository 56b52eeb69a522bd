"""`train`, and that the defaults learn."""

import gymnasium
import numpy as np
import pytest

import swiftgq
from swiftgq import (
    Acrobot,
    CartPole,
    DivergenceError,
    GQSigmaLambda,
    MountainCar,
    OperantConditioning,
    Sarsa,
    SwiftSarsa,
    TileCoder,
    train,
)
from swiftgq.domains import two_state
from swiftgq.run.follow import follow

NAMES = (
    "SwiftSarsa TrueOnlineSarsa Sarsa ExpectedSarsa WatkinsQ TreeBackup Retrace GQLambda GQControl"
)
every_learner = pytest.mark.parametrize("kind", [getattr(swiftgq, name) for name in NAMES.split()])


@every_learner
@pytest.mark.parametrize(
    ("task", "least"), [(MountainCar(), -190), (CartPole(), 80), (Acrobot(), -350)]
)
def test_the_defaults_learn(kind, task, least):
    """A random policy earns −200, 23 and −500."""
    coder = task.tile_coder()
    episodes = train(kind(coder.n_features, task.n_actions), task, coder, steps=100_000, seed=0)
    assert episodes.query("step > 75_000")["return"].mean() > least


def test_the_defaults_learn_with_hundreds_of_active_features():
    (reward,) = train(
        SwiftSarsa(6000, 4), OperantConditioning(6000), steps=200_000, temperature=0.1, seed=0
    )["return"]
    assert reward / 200_000 > 0.011  # a random policy earns 0.004


@every_learner
def test_the_defaults_predict_with_25_000_active_features(kind):
    agent, rng = kind(50_000, 1, gamma=0.9), np.random.default_rng(0)
    states = rng.random((2, 50_000)) < 0.5
    found = [agent.learn(states[t % 2], t % 2, 0).prediction for t in range(800)]
    assert found[-2:] == pytest.approx([1 / 0.19, 0.9 / 0.19], rel=0.05)


@pytest.mark.parametrize(("lambda_", "largest"), [(0, 0.01), (0.5, 0.5), (0.9, 2), (0.99, 2)])
def test_gqs_defaults_converge_on_the_counterexample(lambda_, largest):
    """With long traces one direction hardly affects the MSPBE, and ‖θ‖ leaves it slowly."""
    process, start = two_state().process, two_state().initial_weights
    objective = swiftgq.LinearModel(process).objective(0, lambda_)
    for seed in range(100, 105):
        learner = GQSigmaLambda(2, sigma=0, lambda_=lambda_, initial_weights=start)
        seen = process.sample(20_000, np.random.default_rng(seed))
        (weights,), _ = follow(learner, seen, np.array([20_000]))
        assert np.linalg.norm(weights) < largest
        assert objective.mspbe(weights) < objective.mspbe(start) / 100


@pytest.mark.parametrize("kind", [SwiftSarsa, swiftgq.GQLambda])
@pytest.mark.parametrize("n_slots", [None, 40])
@pytest.mark.parametrize("policy", [{"exploration_rate": 0.3}, {"temperature": 2}], ids=str)
@pytest.mark.parametrize(("step_limit", "falls"), [(6, False), (400, True)])
def test_the_compiled_loop_and_the_python_one_agree(kind, n_slots, policy, step_limit, falls):
    coder, start = (
        TileCoder(CartPole.low, CartPole.high, 2, n_slots=n_slots),
        np.random.default_rng(0),
    )
    weights = start.normal(size=(2, coder.n_features))
    agents = [kind(coder.n_features, 2, initial_weights=weights) for _ in range(2)]
    tables = [
        train(agent, CartPole(), features, steps=500, step_limit=step_limit, seed=3, **policy)
        for agent, features in zip(agents, (coder, lambda x: coder(x)), strict=True)
    ]
    assert tables[0].equals(tables[1])
    assert set(tables[0]["terminated"]) == {falls}
    np.testing.assert_allclose(agents[0].weights, agents[1].weights, atol=1e-5)


class Corridor(gymnasium.Env):
    """Two steps, each paying 1. Action 6 is never allowed."""

    observation_space = gymnasium.spaces.Discrete(3, start=10)
    action_space = gymnasium.spaces.Discrete(2, start=5)

    def __init__(self, terminates):
        self.terminates, self.seeds = terminates, []

    def reset(self, *, seed=None, options=None):
        self.place = 10
        self.seeds.append(seed)
        return self.place, {"action_mask": np.int8([1, 0])}

    def step(self, action):
        assert action == 5
        self.place += 1
        last, info = self.place == 12, {"action_mask": np.int8([1, 0])}
        return self.place, 1, last and self.terminates, last and not self.terminates, info


@every_learner
@pytest.mark.parametrize(("terminates", "values"), [(True, [1.5, 1, 8]), (False, [3.5, 5, 8])])
def test_masks_hold_and_only_a_time_limit_bootstraps(kind, terminates, values):
    agent, env = (
        kind(3, 2, gamma=0.5, initial_weights=[[0, 0, 8], [99, 99, 99]]),
        Corridor(terminates),
    )
    if "gradient" in agent.settings:  # the correction also moves the weight of the last state
        agent = kind(**agent.settings | {"gradient": False}, initial_weights=agent.weights)
    episodes = train(agent, env, episodes=300, exploration_rate=0.5, seed=0)
    assert episodes.iloc[-1].to_dict() == {
        "episode": 300,
        "step": 600,
        "length": 2,
        "return": 2,
        "terminated": terminates,
    }
    np.testing.assert_allclose(agent.weights, [values, [99] * 3], atol=0.01)
    assert [seed is None for seed in env.seeds] == [False] + [True] * 299


def test_a_time_limit_may_come_with_no_action_left():
    class Closing(Corridor):
        def step(self, action):
            *outcome, truncated, info = super().step(action)
            return *outcome, truncated, {"action_mask": [0, 0]} if truncated else info

    assert list(train(Sarsa(3, 2), Closing(False), episodes=2)["length"]) == [2, 2]


@pytest.mark.parametrize("sized", [CartPole().tile_coder(), OperantConditioning(50)])
def test_a_size_that_the_compiled_loop_trusts_cannot_be_assigned(sized):
    with pytest.raises(AttributeError):
        sized.n_features = 5


def test_a_seed_decides_everything_and_none_is_fresh():
    coder = CartPole().tile_coder()
    returns = [
        list(
            train(Sarsa(coder.n_features, 2), "CartPole-v1", coder, steps=600, seed=seed)["return"]
        )
        for seed in (1, 1, 2, None, None)
    ]
    assert returns[0] == returns[1] != returns[2] != returns[3] != returns[4]


def test_a_learner_of_ones_own_needs_four_methods():
    calls = []

    class Mine:
        def action_values(self, features):
            return [0, 1]

        def learn(self, features, reward, action):
            calls.append((features[0].tolist(), reward, action))

        def end_episode(self, reward):
            calls.append(reward)

        def reset_traces(self):
            pass

    train(Mine(), Corridor(True), episodes=1)
    assert calls == [([0], 0, 0), ([1], 1, 0), 1]


def test_a_subclass_is_not_passed_over():
    class Counting(SwiftSarsa):
        calls = 0

        def learn(self, *arguments):
            self.calls += 1

    train(agent := Counting(50, 4), OperantConditioning(50), steps=10)
    assert agent.calls == 11


@pytest.mark.parametrize("env", [CartPole(), "CartPole-v1"], ids=["compiled", "Gymnasium"])
def test_divergence_is_an_error_that_keeps_the_episodes(env):
    coder = CartPole().tile_coder()
    with pytest.raises(DivergenceError, match="smaller alpha") as caught:
        train(Sarsa(coder.n_features, 2, alpha=2), env, coder, steps=50_000, seed=0)
    assert len(caught.value.episodes) > 1


def test_progress_is_shown_on_request(capsys):
    train(SwiftSarsa(50, 4), OperantConditioning(50), steps=1000, progress=True)
    assert "100%" in capsys.readouterr().err
    train(SwiftSarsa(50, 4), OperantConditioning(50), steps=1000)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ("steps or episodes", {"steps": None}),
        ("steps must be", {"steps": -1}),
        ("not both", {"temperature": 1, "exploration_rate": 0.1}),
        ("agent must be", {"agent": GQSigmaLambda(5000)}),
        ("agent must be", {"agent": SwiftSarsa}),
        ("n_actions=3", {"agent": SwiftSarsa(5000, 3)}),
        ("n_features=10", {"agent": SwiftSarsa(10, 2)}),
        ("needs features", {"features": None}),
        ("a dimension for each", {"features": TileCoder([0], [1], n_slots=5000)}),
        ("without features there are 4", {"env": "CartPole-v1", "features": None}),
        ("Discrete actions", {"env": "Pendulum-v1"}),
        ("one Gymnasium environment", {"env": CartPole}),
        ("no episodes", {"env": OperantConditioning(5000, 1, 1), "steps": None, "episodes": 1}),
    ],
)
def test_a_mistake_is_named(message, changes):
    good = {"agent": SwiftSarsa(5000, 2), "env": CartPole(), "features": CartPole().tile_coder()}
    with pytest.raises((TypeError, ValueError), match=message):
        train(**good | {"steps": 10} | changes)
