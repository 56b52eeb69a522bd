"""One lifetime on the operant conditioning benchmark."""

from contextlib import suppress
from typing import Any

import numpy as np

from swiftgq import DivergenceError, OperantConditioning, SwiftSarsa, Trainer, TrueOnlineSarsa
from swiftgq.seeds import Seed

STRETCHES = 60  # a lifetime is recorded in this many equal parts
LARGEST_ERROR = 1e17  # the learner sums squared errors in float32
STREAM = 3  # of random numbers: the runs that guided the tests' design used streams 0 to 2


def _credit(agent: SwiftSarsa | TrueOnlineSarsa, n_cues: int) -> dict[str, np.ndarray]:
    """Each cue's weight and step size for its paying action, and the distractors' median and
    largest."""
    cues, weights, step_sizes = np.arange(n_cues), agent.weights, agent.step_sizes
    return {
        "cue_weights": weights[2**cues, cues],
        "cue_step_sizes": step_sizes[2**cues, cues],
        "distractor_weights": np.quantile(abs(weights[:, n_cues:]), [0.5, 1]),
        "distractor_step_sizes": np.quantile(step_sizes[:, n_cues:], [0.5, 1]),
    }


def run(
    seed: Seed,
    *,
    n_features: int,
    n_cues: int,
    n_action_bits: int,
    steps: int,
    temperature: float,
    record_credit: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Of Swift-Sarsa or, given an `alpha`, of True Online Sarsa(λ). A learner that diverges earns
    nothing from then on, and keeps the credit that was last recorded."""
    task = OperantConditioning(n_features, n_cues, n_action_bits)
    algorithm = TrueOnlineSarsa if "alpha" in settings else SwiftSarsa
    agent = algorithm(n_features, task.n_actions, **settings)
    trainer = Trainer(
        agent,
        task,
        temperature=temperature,
        largest_error=LARGEST_ERROR,
        seed=int(seed.generator(STREAM).integers(2**63)),
        progress=False,
    )
    edges = np.linspace(0, steps, STRETCHES + 1).astype(int)
    earned, credit = [0.0], [_credit(agent, n_cues)]
    with suppress(DivergenceError):
        for edge in edges[1:].tolist():
            earned.append(trainer.run(steps=edge - trainer.steps).reward)
            credit.append(_credit(agent, n_cues) if record_credit or edge == steps else credit[-1])
    lost = len(edges) - len(earned)
    earned += [trainer.reward] * lost
    credit += [credit[-1]] * lost

    result = {
        "lifetime_reward": trainer.reward / steps,
        "diverged": lost > 0,
        "bounded_steps": agent.bounded_steps,
        "smallest_cue_weight": credit[-1]["cue_weights"].min(),
        "largest_distractor_weight": credit[-1]["distractor_weights"].max(),
        "step": edges[1:],
        "reward": np.diff(earned) / np.diff(edges),
    }
    if record_credit:
        result |= {name: [snapshot[name] for snapshot in credit[1:]] for name in credit[0]}
    return result
