"""The compiled loops against the public learners in plain Python loops."""

import numpy as np
import pytest
from literal import LiteralGQ

from swiftgq import (
    DivergenceError,
    GQControl,
    GQSigmaLambda,
    MountainCar,
    OperantConditioning,
    SwiftSarsa,
    TileCoder,
    Trainer,
    epsilon_greedy,
    softmax,
    train,
)
from swiftgq.domains import domain
from swiftgq.gym import OperantConditioningEnv
from swiftgq.run.follow import follow
from swiftgq.seeds import Seed

SEED = Seed(0, False, 0)


def test_a_lifetime_is_the_public_agent_in_the_public_environment():
    agent, twin = (SwiftSarsa(200, 4, meta_step_size=0.01) for _ in range(2))
    env, choices = OperantConditioningEnv(200), SEED.generator(1)
    env.np_random = SEED.generator(0)
    agent.reset_traces()
    info, reward, earned = env.reset()[1], 0.0, 0.0
    for _ in range(6001):
        action = softmax(agent.action_values(info["active"]), 0.1, choices)
        agent.learn(info["active"], reward, action)
        earned += reward
        _, reward, _, _, info = env.step(action)
    trainer = Trainer(twin, OperantConditioning(200), temperature=0.1, seed=SEED)
    assert trainer.run(steps=777).run(steps=6000 - 777).reward == earned > 0
    assert trainer.compiled
    np.testing.assert_array_equal(twin.weights, agent.weights)


def test_mountain_car_is_the_public_learner_in_a_plain_loop():
    coder = TileCoder(MountainCar.low, MountainCar.high, 3)
    weights = np.random.default_rng(1).normal(0, 0.1, (3, 128))
    settings = {"alpha": 0.02, "beta": 0.002, "sigma_spread": 0.1, "initial_weights": weights}
    agent, twin = (GQControl(128, 3, **settings) for _ in range(2))
    task, starts, choices, lengths = MountainCar(), SEED.generator(0), SEED.generator(1), []
    for _ in range(40):
        car, steps, done = task.start(starts), 0, False
        while not done:
            action = epsilon_greedy(agent.action_values(coder(car)), 0.1, choices)
            agent.learn(coder(car), -1, action)
            if steps == 600:
                agent.reset_traces()
                break
            (car, _, done), steps = task.advance(action, starts), steps + 1
        else:
            agent.end_episode(-1)
        lengths.append(steps)
    table = train(twin, task, coder, episodes=40, exploration_rate=0.1, step_limit=600, seed=SEED)
    rows = table[["return", "length", "terminated"]].itertuples(index=False, name=None)
    assert list(rows) == [(-n, n, n < 600) for n in lengths]
    assert min(lengths) < max(lengths) == 600
    np.testing.assert_allclose(twin.weights, agent.weights, atol=1e-7)


def test_a_run_that_diverges_stops_and_keeps_its_episodes():
    agent = GQControl(128, 3, alpha=0.1, beta=0.1, sigma=0, lambda_=0.99)
    coder = TileCoder(MountainCar.low, MountainCar.high, 3)
    trainer = Trainer(agent, MountainCar(), coder, step_limit=5, largest_error=3, seed=SEED)
    with pytest.raises(DivergenceError):
        trainer.run(episodes=500)
    assert 0 < len(trainer.returns) == trainer.n_episodes < 500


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
