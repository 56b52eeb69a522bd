"""Training in parts, evaluation, schedules and learning curves; and what `train` must not miss."""

import os
import pickle
import signal
import sys
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from swiftgq import (
    CartPole,
    ExpectedSarsa,
    OperantConditioning,
    Sarsa,
    Schedule,
    SwiftSarsa,
    Task,
    Trainer,
    evaluate,
    learning_curve,
    train,
)

CODER = CartPole().tile_coder()


def sarsa(**settings):
    return Sarsa(CODER.n_features, 2, **settings)


@given(parts=st.lists(st.integers(1, 300), min_size=1, max_size=5), in_python=st.booleans())
def test_parts_add_up_to_one_run_whatever_is_evaluated_between(parts, in_python):
    (one, many), task = (sarsa(), sarsa()), CartPole()
    options = {"exploration_rate": Schedule(1, 0.1, 400), "seed": 4}
    features = CODER.__call__ if in_python else CODER
    trainer = Trainer(many, task, features, **options)
    for steps in parts:
        trainer.run(steps=steps)
        evaluate(many, task, features, episodes=1)
    assert trainer.steps == sum(parts)
    assert trainer.table().equals(train(one, CartPole(), CODER, steps=sum(parts), **options))
    np.testing.assert_allclose(one.weights, many.weights, atol=1e-9)


def test_an_episode_is_given_up_if_another_run_has_used_its_environment():
    env, agent = gymnasium.make("CartPole-v1"), sarsa()
    trainer = Trainer(agent, env, CODER, seed=0).run(steps=3)
    evaluate(agent, env, CODER, episodes=1)
    (episode,) = trainer.run(episodes=1).table().itertuples()
    assert episode.step == 3 + episode.length


def test_evaluation_is_greedy_and_learns_nothing():
    agent = sarsa()
    trained = train(agent, CartPole(), CODER, steps=50_000, exploration_rate=0.5, seed=0)
    weights = agent.weights
    greedy = evaluate(agent, CartPole(), CODER, episodes=20, seed=1)
    random = evaluate(agent, CartPole(), CODER, episodes=20, exploration_rate=1, seed=1)
    assert list(greedy) == list(trained)
    assert greedy["return"].mean() > trained["return"].tail(20).mean() > random["return"].mean()
    assert (agent.weights == weights).all()


class Paying(Task):
    """Action 1 pays 1."""

    n_actions, continuing = 2, True

    def start(self, rng):
        return 0

    def advance(self, action, rng):
        return 0, action, False


def test_a_schedule_is_followed_and_a_continuing_curve_is_of_rewards():
    agent = Sarsa(2, 2, alpha=0, initial_weights=[[0, 0], [1, 1]])
    rate = Schedule(1, 0.2, 20_000)
    found = learning_curve(agent, Paying(), steps=30_000, points=3, exploration_rate=rate, seed=0)
    assert found["step"].tolist() == [10_000, 20_000, 30_000]
    assert found["curve"] == pytest.approx([0.6, 0.8, 0.9], abs=0.015)
    assert found["score"] == pytest.approx(found["curve"].mean())
    assert found["final_score"] == pytest.approx(0.9, abs=0.015)


@given(steps=st.integers(1, 2000), points=st.integers(1, 30))
def test_a_curve_gives_each_step_the_return_of_its_episode(steps, points):
    found = learning_curve(sarsa(), CartPole(), CODER, steps=steps, points=points, seed=2)
    table = train(sarsa(), CartPole(), CODER, steps=steps + 500, seed=2)
    by_step = np.repeat(table["return"].to_numpy(), table["length"])[:steps]
    parts = np.split(by_step, found["step"][:-1])
    assert found["curve"] == pytest.approx([part.mean() for part in parts])
    assert found["final_score"] == pytest.approx(by_step[3 * steps // 4 :].mean())
    assert (found["step"][-1], found["diverged"]) == (steps, False)


def test_steps_after_divergence_count_as_the_worst():
    worst, unknown = (
        learning_curve(sarsa(alpha=2), CartPole(), CODER, steps=100_000, worst=worst, seed=0)
        for worst in (-7, None)
    )
    assert (worst["diverged"], worst["curve"][-1], worst["final_score"]) == (True, -7, -7)
    assert np.isnan(unknown["score"])


class Showing(gymnasium.Env):
    action_space = spaces.Discrete(2)

    def __init__(self, space, observation, mask=(1, 1)):
        self.observation_space, self.observation, self.mask = space, observation, mask

    def reset(self, *, seed=None, options=None):
        return self.observation, {}

    def step(self, action):
        return self.observation, 1, False, False, {"action_mask": self.mask}


def test_a_curve_of_episodes_that_never_end_asks_what_to_measure():
    with pytest.raises(ValueError, match="continuing=True"):
        learning_curve(Sarsa(2, 2), Showing(spaces.Discrete(2), 0), steps=10)


@pytest.mark.parametrize("nested", [False, True])
def test_observations_are_not_rounded_to_their_spaces_type(nested):
    space, seen, agent = spaces.Box(0, 1, (2,), np.uint8), np.array([0, 0.5]), Sarsa(2, 2)
    env = Showing(spaces.Dict(a=space), {"a": seen}) if nested else Showing(space, seen)
    train(agent, env, steps=50, seed=0)
    assert agent.weights.any(0).tolist() == [False, True]


def test_observations_with_text_need_features():
    class Mission(spaces.Space):
        pass

    for text in Mission(), spaces.Text(5):
        with pytest.raises(ValueError, match="give features"):
            train(Sarsa(2, 2), Showing(spaces.Dict(mission=text), {}), steps=5)


def test_masks_can_be_turned_off():
    def random_return(**options):
        agent = Sarsa(500, 6, alpha=0)
        (name,) = (name for name in gymnasium.registry if name.startswith("Taxi"))
        return train(agent, name, episodes=30, seed=0, **options)["return"].mean()

    assert random_return(action_mask=False) < -700 < -210 < random_return()
    other_actions = Showing(spaces.Discrete(2), 0, mask=(1, 0, 1))
    with pytest.raises(ValueError, match="action_mask=False"):
        train(Sarsa(2, 2), other_actions, steps=5)
    assert len(train(Sarsa(2, 2), other_actions, steps=5, action_mask=False)) == 1


def test_no_action_need_be_left_at_the_step_limit():
    env = Showing(spaces.Discrete(2), 0, mask=(0, 0))
    assert list(train(Sarsa(2, 2), env, episodes=2, step_limit=1)["length"]) == [1, 1]


@pytest.mark.parametrize("name", ["action_values", "learn", "end_episode"])
def test_a_wrapper_around_a_method_is_called(name):
    agent, calls = sarsa(), []
    method = getattr(agent, name)
    setattr(agent, name, lambda *arguments: calls.append(1) or method(*arguments))
    train(agent, CartPole(), CODER, episodes=2)
    assert len(calls) >= 2


def test_a_subclass_of_our_task_or_coder_is_not_passed_over():
    class Dear(CartPole):
        def advance(self, action, rng):
            observation, _, fallen = super().advance(action, rng)
            return observation, -5, fallen

    class Blind(type(CODER)):
        def __call__(self, point):
            return [7]

    (episode,) = train(sarsa(), Dear(), CODER, episodes=1).to_dict("records")
    assert episode["return"] == -5 * episode["length"]
    train(agent := sarsa(), CartPole(), Blind(**CODER.settings), episodes=3)
    assert np.flatnonzero(agent.weights.any(0)).tolist() == [7]


@pytest.mark.parametrize("in_python", [None, "coder", "learner"])
def test_ctrl_c_keeps_the_agent_and_the_episodes(ctrl_c, in_python):
    agent, features = sarsa(), CODER.__call__ if in_python == "coder" else CODER
    if in_python == "learner":
        agent.learn = lambda *arguments: Sarsa.learn(agent, *arguments)
    train(agent, CartPole(), features, steps=1)
    for attempt in range(8):
        timer = threading.Timer(0.05 + attempt / 997, os.kill, (os.getpid(), signal.SIGINT))
        with pytest.raises(KeyboardInterrupt) as caught:
            timer.start()
            train(agent, CartPole(), features, steps=10**12, step_limit=10)
        assert set(caught.value.episodes["length"]) <= {8, 9, 10}
    assert agent.weights.any()


def test_a_notebook_gets_a_bar_with_the_recent_return(monkeypatch, capsys, recwarn):
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    monkeypatch.setattr("swiftgq.run.progress._DELAY", 0)
    train(sarsa(), CartPole(), CODER, steps=1000)
    shown = capsys.readouterr().err
    assert "100%" in shown and "return" in shown
    assert not recwarn


def test_a_task_without_episodes_has_a_curve():
    task = OperantConditioning(200)
    found = learning_curve(SwiftSarsa(200, 4), task, steps=60_000, temperature=0.1, seed=0)
    assert task.random_reward < found["final_score"] <= 1.05 * task.best_reward


@pytest.mark.parametrize("env", [CartPole(), "CartPole-v1"])
def test_a_pickled_trainer_goes_on_in_mid_episode(env):
    trainer = Trainer(sarsa(), env, CODER, seed=0).run(steps=3)
    twin = pickle.loads(pickle.dumps(trainer))
    assert twin.run(steps=200).table().equals(trainer.run(steps=200).table())


def test_the_agents_own_exploration_rate_may_change_between_parts():
    agent = ExpectedSarsa(2, 2, alpha=0, exploration_rate=0, initial_weights=[[0, 0], [1, 1]])
    trainer = Trainer(agent, Paying(), seed=0).run(steps=1000)
    agent.configure(exploration_rate=1)
    assert trainer.run(steps=1000).reward == pytest.approx(1500, abs=60)


@pytest.mark.parametrize("name", ["reset", "step"])
def test_a_tasks_method_that_training_would_skip_is_refused(name):
    task = type("Shaped", (CartPole,), {name: lambda self: None})()
    with pytest.raises(TypeError, match=f"own {name}"):
        train(sarsa(), task, CODER, steps=5)
