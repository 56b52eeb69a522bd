"""One run: a seed and a cell's settings in, numbers and arrays out."""

import numpy as np

from swiftgq import SwiftSarsa
from swiftgq.seeds import Seed

STATES = 9


def run(seed: Seed, *, lambda_: float, episodes: int) -> dict[str, float]:
    """Predict a random walk's chance of ending on the right."""
    rng = seed.generator()  # draw every random number from the seed
    learner = SwiftSarsa(STATES, 1, gamma=1, lambda_=lambda_, initial_step_size=0.05)
    for _ in range(episodes):
        state = STATES // 2
        while 0 <= state < STATES:
            learner.learn([state], 0, 0)
            state += rng.choice([-1, 1])
        learner.end_episode(float(state == STATES))
    truth = np.arange(1, STATES + 1) / (STATES + 1)
    return {"error": np.sqrt(np.mean((learner.weights[0] - truth) ** 2))}
