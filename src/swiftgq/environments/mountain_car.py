"""Mountain Car, as in Sutton and Barto (2018), Example 10.1. Every step pays −1."""

import math

import numpy as np

from swiftgq.compiled import inline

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
