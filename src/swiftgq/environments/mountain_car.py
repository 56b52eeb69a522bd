"""Mountain Car, as in Sutton and Barto (2018), Example 10.1. Every step pays −1."""

import math
from typing import NamedTuple

import numpy as np

from swiftgq.environments.task import Task
from swiftgq.jit import inline

N_ACTIONS = 3  # push left, coast, push right
LOW, HIGH = (-1.2, -0.07), (0.6, 0.07)  # position and velocity
GOAL = 0.5


@inline
def start(rng: np.random.Generator) -> tuple[float, float]:
    return -0.6 + 0.2 * rng.random(), 0.0


@inline
def move(car: tuple[float, float], action: int) -> tuple[tuple[float, float], bool]:
    """The next position and velocity, and whether the episode has ended."""
    position, velocity = car
    velocity += (action - 1) * 0.001 - math.cos(3 * position) * 0.0025
    velocity = min(max(velocity, LOW[1]), HIGH[1])
    position = min(max(position + velocity, LOW[0]), HIGH[0])
    if position == LOW[0] and velocity < 0:
        velocity = 0.0
    return (position, velocity), position >= GOAL and velocity >= 0


class Car(NamedTuple):
    car: np.ndarray  # position and velocity

    def reset(self, rng: np.random.Generator) -> None:
        self.car[0], self.car[1] = start(rng)

    def advance(self, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
        (self.car[0], self.car[1]), arrived = move((self.car[0], self.car[1]), action)
        return -1.0, arrived, False

    def observe(self) -> tuple[float, float]:
        return self.car[0], self.car[1]


class MountainCar(Task):
    """Gymnasium's MountainCar-v0, compiled."""

    n_actions, step_limit, low, high = N_ACTIONS, 200, LOW, HIGH

    def __init__(self) -> None:
        self.state = Car(np.zeros(2))
