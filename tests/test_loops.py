"""The compiled loops against the public learners in plain Python loops, and with a user's parts."""

from typing import NamedTuple

import numpy as np
import pytest
from literal import LiteralGQ

from swiftgq import (
    GQControl,
    GQSigmaLambda,
    MountainCar,
    OperantConditioning,
    SwiftSarsa,
    TileCoder,
    epsilon_greedy,
    softmax,
)
from swiftgq.domains import domain
from swiftgq.environments.mountain_car import HIGH, LOW, move
from swiftgq.features.tables import hashed_table, tile_table
from swiftgq.features.vector import Features, encode
from swiftgq.gym import OperantConditioningEnv
from swiftgq.jit import kernel
from swiftgq.learners.policies import EpsilonGreedy, Softmax
from swiftgq.run.control import Parts, Run
from swiftgq.run.follow import follow
from swiftgq.seeds import Seed

SEED = Seed(0, False, 0)


def test_a_lifetime_is_the_public_agent_in_the_public_environment():
    agent, twin = (SwiftSarsa(200, 4, meta_step_size=0.01) for _ in range(2))
    env, choices = OperantConditioningEnv(200), SEED.generator(1)
    env.np_random = SEED.generator(0)
    info, reward, earned = env.reset()[1], 0.0, 0.0
    for _ in range(6001):
        agent.learn(
            info["active"],
            reward,
            action := softmax(agent.action_values(info["active"]), 0.1, choices),
        )
        earned += reward
        _, reward, _, _, info = env.step(action)
    parts = Parts(twin.state, OperantConditioning(200).state, None, Softmax(0.1))
    run = Run(parts, SEED, n_actions=4, gamma=0.99).until(steps=777).until(steps=6000)
    assert run.reward == earned > 0
    np.testing.assert_array_equal(twin.weights, agent.weights)


@pytest.mark.parametrize("table", [False, True])
def test_mountain_car_is_the_public_learner_in_a_plain_loop(table):
    coder, weights = TileCoder(LOW, HIGH, 3), np.random.default_rng(1).normal(0, 0.1, (3, 128))
    settings = {"alpha": 0.02, "beta": 0.002, "sigma_spread": 0.1, "initial_weights": weights}
    agent, twin = (GQControl(128, 3, **settings) for _ in range(2))
    starts, choices, lengths = SEED.generator(0), SEED.generator(1), []
    for _ in range(40):
        car, steps, done = (-0.6 + 0.2 * starts.random(), 0.0), 0, False
        while not done:
            action = epsilon_greedy(agent.action_values(coder(car)), 0.1, choices)
            agent.learn(coder(car), -1, action)
            if steps == 600:
                agent.reset_traces()
                break
            (car, done), steps = move.py_func(car, action), steps + 1
        else:
            agent.end_episode(-1)
        lengths.append(steps)
    tiles = tile_table(LOW, HIGH, 3) if table else coder.state
    parts = Parts(twin.state, MountainCar().state, tiles, EpsilonGreedy(0.1))
    episodes = Run(parts, SEED, n_actions=3, gamma=0.99, step_limit=600).until(episodes=40).episodes
    assert episodes.tolist() == [(-n, n, n < 600) for n in lengths]
    assert min(lengths) < max(lengths) == 600
    np.testing.assert_allclose(twin.weights, agent.weights, atol=1e-7)


@kernel
def code(coder, point, out):
    found = encode(coder, point).indices
    for action in range(len(out)):
        for tiling in range(8):
            out[action, tiling] = found[action, tiling]


def slots(coder, points):
    out = np.zeros((len(points), 3, 8), int)
    for point, row in zip(points, out, strict=True):
        code(coder, point, row)
    return out


def test_hashes_differ_by_salt_and_a_collision_table_collides_only_once_it_is_full():
    table, points = tile_table(LOW, HIGH, 8), np.random.default_rng(0).uniform(LOW, HIGH, (300, 2))
    tiles = np.array([TileCoder(LOW, HIGH)(point) for point in points])
    first, second = (slots(hashed_table(table, 3, 1024, salt), points) for salt in (1, 2**40))
    assert 0 <= first.min() < first.max() < 1024
    assert (first == second).mean() < 0.02
    roomy, tight = (
        slots(hashed_table(table, 3, n, 1, collision_table=True), points) for n in (4096, 100)
    )
    assert np.array_equal(np.unique(roomy), np.arange(3 * len(np.unique(tiles))))
    assert np.array_equal(tight[roomy < 100], roomy[roomy < 100])
    assert tight.max() == 99


def test_a_run_that_diverges_stops_and_keeps_its_episodes():
    agent = GQControl(128, 3, alpha=0.1, beta=0.1, sigma=0, lambda_=0.99)
    parts = Parts(agent.state, MountainCar().state, tile_table(LOW, HIGH, 3), EpsilonGreedy(0.1))
    run = Run(parts, SEED, n_actions=3, gamma=0.99, step_limit=5, largest_error=3).until(
        episodes=500
    )
    assert run.diverged
    assert 0 < len(run.episodes) == run.n_episodes < 500


class Bandit(NamedTuple):
    """One step, in which action a pays a."""

    feature: np.ndarray

    def reset(self, rng):
        pass

    def advance(self, action, rng):
        return float(action), True, False

    def observe(self):
        return Features(self.feature, None)

    def restrict(self, values):
        values[2] = -np.inf


class Averager(NamedTuple):
    means: np.ndarray
    latest: np.ndarray

    def evaluate(self, features, out):
        for action in range(len(out)):
            out[action] = self.means[action]

    def update(self, step):
        self.latest[0] = step.action
        return 0.0

    def finish(self, reward):
        self.means[self.latest[0]] += 0.5 * (reward - self.means[self.latest[0]])
        return 0.0

    def forget(self):
        pass


def test_a_new_learner_and_task_need_no_edit_to_the_loop():
    learner = Averager(np.zeros(3), np.zeros(1, int))
    parts = Parts(learner, Bandit(np.zeros(1, int)), None, EpsilonGreedy(0.2))
    returns = Run(parts, SEED, n_actions=3, gamma=1).until(episodes=10_000).episodes["return"]
    assert learner.means == pytest.approx([0, 1, 0])
    assert returns.mean() == pytest.approx(0.9, abs=0.01)


@pytest.mark.parametrize("name", ["two_state", "baird", "boyan", "cart_pole"])
def test_the_prediction_loop_is_the_papers_update(name):
    (process, start), rng = (
        (domain(name).process, domain(name).initial_weights),
        np.random.default_rng(0),
    )
    sample, (sigmas, slower, faster) = process.sample(500, rng), rng.random((3, 500))
    kappas = np.minimum(sample.next_target / sample.next_behaviour, 1)
    rates = {"gamma": process.gamma, "lambda_": 0.5, "alpha": 0.002, "beta": 0.001}
    paper = LiteralGQ(start, **rates)
    for t in range(500):
        paper.alpha, paper.beta = 0.002 * slower[t], 0.001 * faster[t]
        paper.learn(*(part[t] for part in sample[:4]), sigmas[t], kappas[t])
        paper.e *= not sample.terminal[t]
    weights, diverged = follow(
        GQSigmaLambda(len(start), initial_weights=start, **rates),
        sample,
        np.array([0, 100, 500]),
        sigma=sigmas,
        trace="retrace",
        alpha_factor=slower,
        beta_factor=faster,
    )
    np.testing.assert_allclose(weights[[0, -1]], [start, paper.theta], atol=1e-9)
    assert not diverged


def test_a_prediction_run_whose_second_weights_overflow_is_flagged_and_finite():
    process, start = domain("boyan").process, domain("boyan").initial_weights
    learner = GQSigmaLambda(len(start), gamma=process.gamma, lambda_=1, alpha=0.1, beta=10, sigma=1)
    seen = process.sample(10_000, SEED.generator())
    weights, diverged = follow(learner, seen, np.arange(0, 10_001, 100))
    assert diverged
    assert np.isfinite(weights).all()
