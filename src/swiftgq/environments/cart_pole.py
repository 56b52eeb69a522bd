"""Pole balancing (Barto, Sutton and Anderson 1983), by Euler's method. Every step pays 1."""

import math

import numpy as np

from swiftgq.environments.task import Task
from swiftgq.jit.classes import compiled

GRAVITY, FORCE, TIME_STEP = 9.8, 10.0, 0.02
POLE_MASS, TOTAL_MASS, HALF_LENGTH = 0.1, 1.1, 0.5
EDGE, FALLEN = 2.4, math.radians(12)

Coordinates = tuple[float, float, float, float]


@compiled
class CartPole(Task):
    """Gymnasium's CartPole-v1. The actions are to push the cart left and right."""

    n_actions, step_limit, tiles = 2, 500, 4
    low, high = (-EDGE, -3.0, -FALLEN, -3.5), (EDGE, 3.0, FALLEN, 3.5)
    position = velocity = angle = turning = 0.0

    def start(self, rng: np.random.Generator) -> Coordinates:
        self.position, self.velocity = -0.05 + 0.1 * rng.random(), -0.05 + 0.1 * rng.random()
        self.angle, self.turning = -0.05 + 0.1 * rng.random(), -0.05 + 0.1 * rng.random()
        return self.position, self.velocity, self.angle, self.turning

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Coordinates, float, bool]:
        sine, cosine, lever = math.sin(self.angle), math.cos(self.angle), POLE_MASS * HALF_LENGTH
        push = ((FORCE if action else -FORCE) + lever * self.turning**2 * sine) / TOTAL_MASS
        inertia = HALF_LENGTH * (4 / 3 - POLE_MASS * cosine**2 / TOTAL_MASS)
        twist = (GRAVITY * sine - cosine * push) / inertia
        self.position += TIME_STEP * self.velocity
        self.velocity += TIME_STEP * (push - lever * twist * cosine / TOTAL_MASS)
        self.angle += TIME_STEP * self.turning
        self.turning += TIME_STEP * twist
        fallen = abs(self.position) > EDGE or abs(self.angle) > FALLEN
        return (self.position, self.velocity, self.angle, self.turning), 1.0, fallen
