"""Mountain Car, as in Sutton and Barto (2018), Example 10.1. Every step pays −1."""

import math

import numpy as np

from swiftgq.environments.task import Task
from swiftgq.jit.classes import compiled

LOW, HIGH = (-1.2, -0.07), (0.6, 0.07)  # position and velocity
GOAL = 0.5

Car = tuple[float, float]


@compiled
class MountainCar(Task):
    """Gymnasium's MountainCar-v0. The actions are to push left, to coast and to push right."""

    n_actions, step_limit, low, high = 3, 200, LOW, HIGH
    position = velocity = 0.0

    def start(self, rng: np.random.Generator) -> Car:
        self.position, self.velocity = -0.6 + 0.2 * rng.random(), 0.0
        return self.position, self.velocity

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Car, float, bool]:
        velocity = self.velocity + ((action - 1) * 0.001 - math.cos(3 * self.position) * 0.0025)
        velocity = min(max(velocity, LOW[1]), HIGH[1])
        position = min(max(self.position + velocity, LOW[0]), HIGH[0])
        if position == LOW[0] and velocity < 0:
            velocity = 0.0
        self.position, self.velocity = position, velocity
        return (position, velocity), -1.0, position >= GOAL and velocity >= 0
