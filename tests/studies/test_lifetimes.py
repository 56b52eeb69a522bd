"""Real lifetimes on the operant conditioning benchmark, and the settings that describe them."""

import numpy as np
import pandas as pd
import pytest

from swiftgq import SwiftSarsa, softmax
from swiftgq.gym import OperantConditioningEnv
from swiftgq.seeds import Seed
from swiftgq.studies.swift_sarsa import simulate, tables
from swiftgq.studies.swift_sarsa.settings import Settings

SEED = Seed(1001, False, 0)
TASK = {"n_features": 200, "n_cues": 2, "n_action_bits": 2}
SHARED = {"gamma": 0.98, "lambda_": 0.9}
SWIFT = SHARED | {
    "initial_step_size": 1e-4,
    "meta_step_size": 1e-2,
    "max_step_size": 1.0,
    "step_size_decay": 0.999,
}


def lifetime(steps, **changes):
    cell = TASK | SWIFT | changes
    return simulate.run(SEED, steps=steps, temperature=0.1, record_credit=True, **cell)


@pytest.mark.parametrize("changes", [{}, {"initial_step_size": 0.2, "reset_when_bounded": False}])
def test_a_lifetime_is_the_public_agent_in_the_public_environment(changes):
    agent, env = SwiftSarsa(200, 4, **SWIFT | changes), OperantConditioningEnv(**TASK)
    env.np_random, choices = SEED.generator(0), SEED.generator(1)
    info, reward, earned = env.reset()[1], 0.0, 0.0
    for _ in range(6001):
        action = softmax(agent.action_values(info["active"]), 0.1, choices)
        agent.learn(info["active"], reward, action)
        earned += reward
        _, reward, _, _, info = env.step(action)
    result, weights = lifetime(6000, **changes), agent.weights
    assert result["lifetime_reward"] == earned / 6000 == pytest.approx(result["reward"].mean())
    assert earned > 0
    assert result["smallest_cue_weight"] == pytest.approx(min(weights[1, 0], weights[2, 1]))
    assert result["largest_distractor_weight"] == pytest.approx(abs(weights[:, 2:]).max())
    np.testing.assert_allclose(result["cue_step_sizes"][-1], agent.step_sizes[[1, 2], [0, 1]])


def test_swift_sarsa_learns_the_task():
    assert lifetime(60_000)["reward"][-10:].mean() > 0.014


def test_a_diverged_lifetime_is_flagged_and_kept():
    baseline = simulate.run_baseline(SEED, steps=6000, temperature=0.1, alpha=10, **TASK, **SHARED)
    for result in baseline, lifetime(6000, initial_step_size=10, max_step_size=100):
        assert result["diverged"]
        assert result["reward"][-1] == 0


def test_a_heatmap_cell_is_the_mean_of_its_runs():
    runs = pd.DataFrame(
        {"n_features": 30_000, "step_size_decay": 1, "meta_step_size": 0.1}
        | {"initial_step_size": [6e-4, 6e-4, 7e-4, 7e-4], "diverged": [False, False, False, True]}
        | {"lifetime_reward": [0.0125, 0.0129, 0.0149, 0.0101]}
    )
    table = tables.heatmaps(runs, Settings())
    assert list(table["lifetime_reward"]) == pytest.approx([0.0127, 0.0125])
    marks = table[["runs", "diverged_runs", "close", "breaks_bound"]].to_numpy().tolist()
    assert marks == [[2, 0, True, False], [2, 1, False, True]]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"n_cues": 3}, "n_cues ≤ n_action_bits"),
        ({"decay": {"n_features": 2}}, "n_action_bits < every n_features"),
        ({"n_action_bits": 10}, "n_features must be at most 9765"),
        ({"min_step_size": 2}, "min_step_size must be at most max_step_size"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(config, message):
    with pytest.raises(ValueError, match=message):
        Settings(**config)
