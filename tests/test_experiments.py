"""Each compiled simulation against the same run written plainly."""

import numpy as np
import pytest

from swiftgq import GQSigmaLambda, SwiftSarsa, epsilon_greedy, softmax
from swiftgq.environments.mountain_car import move
from swiftgq.gym import OperantConditioningEnv
from swiftgq.seeds import Seed
from swiftgq.studies.mountain_car import simulate as mountain_car
from swiftgq.studies.swift_sarsa import simulate as operant

SEED = Seed(0, False, 0)
SWIFT = {
    "gamma": 0.98,
    "lambda_": 0.9,
    "initial_step_size": 1e-4,
    "meta_step_size": 1e-2,
    "max_step_size": 1.0,
    "min_step_size": 3e-7,
    "step_size_decay": 0.999,
}
TASK = {"n_features": 200, "n_cues": 2, "n_action_bits": 2}


def lifetime(steps, **changes):
    return operant.run(
        SEED, steps=steps, temperature=0.1, record_credit=True, **TASK, **SWIFT | changes
    )


def test_a_lifetime_is_the_public_agent_in_the_public_environment():
    agent, env, choices = (
        SwiftSarsa(200, 4, **SWIFT),
        OperantConditioningEnv(**TASK),
        SEED.generator(1),
    )
    env.np_random = SEED.generator(0)
    info, reward, earned = env.reset()[1], 0.0, 0.0
    for _ in range(6000):
        action = softmax(agent.action_values(info["active"]), 0.1, choices)
        agent.learn(info["active"], reward, action)
        earned += reward
        _, reward, _, _, info = env.step(action)
    result = lifetime(6000)
    assert result["lifetime_reward"] == earned / 6000 > 0
    np.testing.assert_allclose(result["cue_weights"][-1], agent.weights[[1, 2], [0, 1]], rtol=1e-5)


def test_swift_sarsa_learns_the_task():
    assert lifetime(60_000)["reward"][-10:].mean() > 0.014


def test_a_diverged_lifetime_is_flagged_and_kept():
    result = lifetime(6000, initial_step_size=10.0, max_step_size=1e15, meta_step_size=0.0)
    assert result["diverged"]
    assert result["reward"][-1] == 0


@pytest.mark.parametrize("hashed", [False, True])
@pytest.mark.parametrize("start", ["random", "tied"])
def test_mountain_car_control_is_the_public_learner_in_a_plain_loop(hashed, start):
    """From zero weights rounding breaks ties at will, so that case is compared on a few steps."""
    episodes, limit = (6, 600) if start == "random" else (1, 3)
    weights = np.random.default_rng(1).normal(0, 0.1, 512) * (start == "random")
    rates = {"gamma": 0.99, "lambda_": 0.9, "alpha": 0.02, "beta": 0.002}
    table, learner = (
        mountain_car.feature_table(512, hashed),
        GQSigmaLambda(512, initial_weights=weights, **rates),
    )
    starts, choices, noise = (SEED.generator(stream) for stream in range(3))

    def look(car):
        active = table[mountain_car.square_of.py_func(table, car)]
        values = np.array([learner.value((indices, None)) for indices in active])
        return active, values == values.max(), epsilon_greedy(values, 0.1, choices)

    expected = []
    for _ in range(episodes):
        car, done, steps = (-0.6 + 0.2 * starts.random(), 0.0), False, 0
        active, best, action = look(car)
        while not done and steps < limit:
            phi, (car, done), steps = (active[action], None), move.py_func(car, action), steps + 1
            active, best, action = look(car)
            greedy = active[best].ravel(), np.full(8 * best.sum(), 1 / best.sum())
            matters = not done and (best.sum() > 1 or not best[action])
            sigma = np.clip(0.4 + 0.1 * noise.standard_normal(), 0, 1) if matters else 0.4
            learner.learn(
                phi, -1, *((None, None) if done else ((active[action], None), greedy)), sigma
            )
        learner.reset_traces()
        expected.append(steps)

    ours, lengths = (
        GQSigmaLambda(512, initial_weights=weights, **rates),
        np.zeros(episodes, np.int16),
    )
    rngs, space = (
        tuple(SEED.generator(stream) for stream in range(3)),
        (np.empty(24, np.uint16), np.empty(24)),
    )
    assert not mountain_car.drive(ours._state, table, space, rngs, 0.4, 0.1, 0.1, limit, lengths)
    assert list(lengths) == expected
    assert start == "tied" or hashed or min(expected) < limit == max(expected)
    np.testing.assert_allclose(ours.weights, learner.weights, atol=1e-7)


def test_a_diverged_mountain_car_run_is_flagged_and_its_episodes_count_as_the_limit():
    result = mountain_car.run(
        SEED, n_features=512, hashed=False, episodes=50, step_limit=1000, gamma=0.99, lambda_=0.99,
        alpha=0.5, step_size_ratio=1.0, sigma=0.0, sigma_spread=0.0, exploration_rate=0.1,
    )  # fmt: skip
    assert result["diverged"]
    assert list(result["returns"][-40:]) == [-1000] * 40
