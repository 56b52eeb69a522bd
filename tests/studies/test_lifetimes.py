"""Real lifetimes on the operant conditioning benchmark, and the settings that describe them."""

import numpy as np
import pytest

from swiftgq import OperantConditioning, SwiftSarsa, Trainer
from swiftgq.seeds import Seed
from swiftgq.studies.swift_sarsa import simulate
from swiftgq.studies.swift_sarsa.settings import Settings

SEED = Seed(1001, False, 0)
CELL = Settings().cell(n_features=200, initial_step_size=1e-4, meta_step_size=0.01, steps=6000)


def lifetime(**changes):
    return simulate.run(SEED, **CELL | changes)


@pytest.mark.parametrize("record_credit", [False, True])
def test_a_lifetime_is_one_unbroken_run_at_the_papers_settings(record_credit):
    agent = SwiftSarsa(
        200, 4, gamma=0.98, lambda_=0.9, initial_step_size=1e-4, meta_step_size=0.01,
        max_step_size=1, min_step_size=np.exp(-15), step_size_decay=0.9999,
    )  # fmt: skip
    seed = int(SEED.generator(simulate.STREAM).integers(2**63))
    trainer = Trainer(agent, OperantConditioning(200), temperature=0.1, seed=seed).run(steps=6000)
    result, weights = lifetime(record_credit=record_credit), agent.weights
    assert result["lifetime_reward"] == trainer.reward / 6000 > 0
    assert result["lifetime_reward"] == pytest.approx(result["reward"].mean())
    assert result["smallest_cue_weight"] == min(weights[1, 0], weights[2, 1])
    assert result["largest_distractor_weight"] == abs(weights[:, 2:]).max()
    if record_credit:
        np.testing.assert_array_equal(
            result["cue_step_sizes"][-1], agent.step_sizes[[1, 2], [0, 1]]
        )


def test_swift_sarsa_learns_the_task():
    assert lifetime(steps=60_000)["reward"][-10:].mean() > 0.014


@pytest.mark.parametrize(("start", "bounded"), [(1e-4, False), (0.2, True)])
def test_decay_changes_a_lifetime_only_if_it_reaches_the_bound(start, bounded):
    """Figure 2 relies on this to share Figure 1's runs."""
    one, other = (lifetime(initial_step_size=start, step_size_decay=d) for d in (0.999, 1))
    assert (one["bounded_steps"] > 0) == bounded
    assert (one["largest_distractor_weight"] != other["largest_distractor_weight"]) == bounded


def test_a_diverged_lifetime_is_flagged_and_kept():
    shared = "n_features", "n_cues", "n_action_bits", "steps", "temperature", "gamma", "lambda_"
    baseline = simulate.run(SEED, alpha=10, **{name: CELL[name] for name in shared})
    for result in baseline, lifetime(initial_step_size=10, max_step_size=100, record_credit=True):
        assert result["diverged"]
        assert len(result["reward"]) == 60 and result["reward"][-1] == 0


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
