"""Swift-Sarsa's lifetime reward on the operant conditioning benchmark."""

from typing import Any

from swiftgq import OperantConditioning, SwiftSarsa, learning_curve
from swiftgq.seeds import Seed


def run(
    seed: Seed, *, n_cues: int, n_action_bits: int, steps: int, temperature: float, **settings: Any
) -> dict[str, float]:
    task = OperantConditioning(settings["n_features"], n_cues, n_action_bits)
    agent = SwiftSarsa(n_actions=task.n_actions, **settings)
    life = learning_curve(
        agent, task, steps=steps, temperature=temperature, worst=0, largest_error=1e17, seed=seed
    )
    return {"lifetime_reward": life["score"], "diverged": life["diverged"]}
