"""One lifetime of Swift-Sarsa on the operant conditioning benchmark."""

from typing import Any

import numpy as np

from swiftgq.algorithms.policies import softmax_action
from swiftgq.algorithms.swift_sarsa import action_values, learn, read_pairs
from swiftgq.algorithms.swift_state import SwiftState, new_swift_state
from swiftgq.compiled import kernel
from swiftgq.environments.operant import Benchmark, act, new_benchmark, observe
from swiftgq.seeds import Seed

STRETCHES = 60  # a lifetime is recorded in this many equal parts
QUANTILES = (0.5, 0.99, 1.0)  # of the distractors


@kernel
def live(
    state: SwiftState,
    benchmark: Benchmark,
    world: np.random.Generator,
    choices: np.random.Generator,
    steps: int,
    gamma: float,
    temperature: float,
    values: np.ndarray,
) -> float:
    """Interact for `steps`, or until the learner diverges, and return the reward earned."""
    earned = 0.0
    for _ in range(steps):
        if state.scalars[0].diverged:
            break
        active, reward = observe(benchmark, world)
        action_values(state, active, None, 0, values)
        action = softmax_action(values, temperature, choices.random())
        act(benchmark, action)
        learn(state, active, None, reward, gamma, action, values[action])
        earned += reward
    return earned


def _credit(state: SwiftState, n_cues: int) -> dict[str, np.ndarray]:
    """Each cue's weight and step size for its paying action, and quantiles of the distractors'."""
    n_features, n_actions = state.scalars[["n_features", "n_actions"]].item()
    weights, step_sizes = np.empty((2, n_features * n_actions), np.float32)
    read_pairs(state, weights, step_sizes)
    cues = np.arange(n_cues) * n_actions + 2 ** np.arange(n_cues)
    distractors = slice(n_cues * n_actions, None)
    return {
        "cue_weights": weights[cues],
        "cue_step_sizes": step_sizes[cues],
        "distractor_weights": np.quantile(np.abs(weights[distractors]), QUANTILES),
        "distractor_step_sizes": np.quantile(step_sizes[distractors], QUANTILES),
    }


def run(
    seed: Seed,
    *,
    n_features: int,
    n_cues: int,
    n_action_bits: int,
    steps: int,
    gamma: float,
    temperature: float,
    record_credit: bool,
    **learner: float,
) -> dict[str, Any]:
    """A learner that diverges earns nothing from then on."""
    n_actions = 2**n_action_bits
    world, choices = seed.generator(0), seed.generator(1)
    benchmark = new_benchmark(n_features, n_cues, world)
    state = new_swift_state(n_features, n_actions, **learner)
    values = np.empty(n_actions)
    edges = np.linspace(0, steps, STRETCHES + 1).astype(int)
    earned, credit = [], []
    for length in np.diff(edges):
        earned.append(live(state, benchmark, world, choices, length, gamma, temperature, values))
        if record_credit:
            credit.append(_credit(state, n_cues))
    return {
        "lifetime_reward": sum(earned) / steps,
        "diverged": bool(state.scalars["diverged"][0]),
        "step": edges[1:],
        "reward": earned / np.diff(edges),
        **{name: [snapshot[name] for snapshot in credit] for name in (credit[0] if credit else ())},
    }
