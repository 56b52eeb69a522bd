"""Pole balancing (Barto, Sutton and Anderson 1983), by Euler's method. Every step pays 1."""

import math
from typing import NamedTuple

import numpy as np

from swiftgq.environments.task import Task

GRAVITY, FORCE, TIME_STEP = 9.8, 10.0, 0.02
POLE_MASS, TOTAL_MASS, HALF_LENGTH = 0.1, 1.1, 0.5
EDGE, FALLEN = 2.4, math.radians(12)


class Pole(NamedTuple):
    coordinates: np.ndarray  # the cart's position and velocity, and the pole's angle and velocity

    def reset(self, rng: np.random.Generator) -> None:
        for i in range(4):
            self.coordinates[i] = -0.05 + 0.1 * rng.random()

    def advance(self, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
        x = self.coordinates
        sine, cosine, lever = math.sin(x[2]), math.cos(x[2]), POLE_MASS * HALF_LENGTH
        push = ((FORCE if action else -FORCE) + lever * x[3] ** 2 * sine) / TOTAL_MASS
        inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * cosine**2 / TOTAL_MASS)
        turning = (GRAVITY * sine - cosine * push) / inertia
        rates = x[1], push - lever * turning * cosine / TOTAL_MASS, x[3], turning
        for i in range(4):
            x[i] += TIME_STEP * rates[i]
        return 1.0, abs(x[0]) > EDGE or abs(x[2]) > FALLEN, False

    def observe(self) -> np.ndarray:
        return self.coordinates


class CartPole(Task):
    """Gymnasium's CartPole-v1, compiled."""

    n_actions, step_limit, tiles = 2, 500, 4
    low, high = (-EDGE, -3.0, -FALLEN, -3.5), (EDGE, 3.0, FALLEN, 3.5)

    def __init__(self) -> None:
        self.state = Pole(np.zeros(4))
