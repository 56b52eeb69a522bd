"""One lifetime on the operant conditioning benchmark."""

from collections.abc import Callable
from typing import Any

import numpy as np

from swiftgq.environments.operant import OperantConditioning
from swiftgq.learners.policies import Softmax
from swiftgq.learners.swift_sarsa.agents import SwiftSarsa, TrueOnlineSarsa
from swiftgq.run.control import Parts, Run
from swiftgq.seeds import Seed

STRETCHES = 60  # a lifetime is recorded in this many equal parts
QUANTILES = (0.5, 0.99, 1.0)  # of the distractors
LARGEST_ERROR = 1e17  # the learner sums squared errors in float32


def _credit(agent: SwiftSarsa, n_cues: int) -> dict[str, np.ndarray]:
    """Each cue's weight and step size for its paying action, and quantiles of the distractors'."""
    cues, weights, step_sizes = np.arange(n_cues), agent.weights, agent.step_sizes
    return {
        "cue_weights": weights[2**cues, cues],
        "cue_step_sizes": step_sizes[2**cues, cues],
        "distractor_weights": np.quantile(abs(weights[:, n_cues:]), QUANTILES),
        "distractor_step_sizes": np.quantile(step_sizes[:, n_cues:], QUANTILES),
    }


def _live(
    seed: Seed,
    algorithm: Callable[..., Any],
    *,
    n_features: int,
    n_cues: int,
    n_action_bits: int,
    steps: int,
    gamma: float,
    temperature: float,
    record_credit: bool = False,
    **rates: float,
) -> dict[str, Any]:
    """A learner that diverges earns nothing from then on, and keeps its last recorded credit."""
    task = OperantConditioning(n_features, n_cues, n_action_bits)
    agent = algorithm(n_features, task.n_actions, gamma=gamma, **rates)
    parts = Parts(agent.state, task.state, None, Softmax(float(temperature)))
    life = Run(parts, seed, n_actions=task.n_actions, gamma=gamma, largest_error=LARGEST_ERROR)
    edges = np.linspace(0, steps, STRETCHES + 1).astype(int)
    earned, credit = [0.0], [_credit(agent, n_cues)] if record_credit else []
    for edge in edges[1:]:
        earned.append(life.until(steps=edge).reward)
        if record_credit:
            credit.append(credit[-1] if life.diverged else _credit(agent, n_cues))
    result = {
        "lifetime_reward": life.reward / steps,
        "diverged": life.diverged,
        "step": edges[1:],
        "reward": np.diff(earned) / np.diff(edges),
    }
    if record_credit:
        result |= {name: [snapshot[name] for snapshot in credit[1:]] for name in credit[0]}
        result["smallest_cue_weight"] = credit[-1]["cue_weights"].min()
        result["largest_distractor_weight"] = credit[-1]["distractor_weights"][-1]
    return result


def run(seed: Seed, **cell: Any) -> dict[str, Any]:
    return _live(seed, SwiftSarsa, **cell)


def run_baseline(seed: Seed, **cell: Any) -> dict[str, Any]:
    return _live(seed, TrueOnlineSarsa, **cell)
