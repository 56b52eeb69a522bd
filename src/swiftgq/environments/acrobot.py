"""The acrobot of Sutton and Barto (1998), Section 11.3, by one Runge-Kutta step of 0.2 s.

Both links have unit mass, length and moment of inertia, with their centres halfway along. Every
step pays −1, but for the one that swings the tip a link's length above the pivot.
"""

import math
from typing import NamedTuple

import numpy as np

from swiftgq.environments.task import Task
from swiftgq.jit import inline

GRAVITY, TIME_STEP = 9.8, 0.2
FASTEST = 4 * math.pi, 9 * math.pi

Joints = tuple[float, float, float, float]  # both angles, then both angular velocities


@inline
def _rates(joints: Joints, torque: float) -> Joints:
    first, second, turning, bending = joints
    sine, cosine = math.sin(second), math.cos(second)
    inertia, coupling = 3.5 + cosine, 1.25 + 0.5 * cosine
    outer = 0.5 * GRAVITY * math.sin(first + second)
    inner = 1.5 * GRAVITY * math.sin(first) + outer - sine * bending * (0.5 * bending + turning)
    driven = torque + coupling / inertia * inner - 0.5 * turning**2 * sine - outer
    bend = driven / (1.25 - coupling**2 / inertia)
    return turning, bending, -(coupling * bend + inner) / inertia, bend


@inline
def _after(x: Joints, rates: Joints, time: float) -> Joints:
    return (
        x[0] + time * rates[0],
        x[1] + time * rates[1],
        x[2] + time * rates[2],
        x[3] + time * rates[3],
    )


@inline
def _place(links: "Links", joints: Joints) -> None:
    for i in range(2):
        angle = joints[i] - 2 * math.pi * round(joints[i] / (2 * math.pi))
        velocity = min(max(joints[i + 2], -FASTEST[i]), FASTEST[i])
        links.joints[i], links.joints[i + 2] = angle, velocity
        links.seen[2 * i], links.seen[2 * i + 1] = math.cos(angle), math.sin(angle)
        links.seen[4 + i] = velocity


class Links(NamedTuple):
    joints: np.ndarray
    seen: np.ndarray  # each angle's cosine and sine, then both velocities

    def reset(self, rng: np.random.Generator) -> None:
        draws = rng.random(), rng.random(), rng.random(), rng.random()
        _place(self, _after((-0.1, -0.1, -0.1, -0.1), draws, 0.2))

    def advance(self, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
        x = end = self.joints[0], self.joints[1], self.joints[2], self.joints[3]
        rates = 0.0, 0.0, 0.0, 0.0
        for ahead, weight in (0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6):
            rates = _rates(_after(x, rates, ahead * TIME_STEP), action - 1.0)
            end = _after(end, rates, weight * TIME_STEP)
        _place(self, end)
        above = -self.seen[0] - math.cos(self.joints[0] + self.joints[1]) > 1
        return above - 1.0, above, False

    def observe(self) -> np.ndarray:
        return self.seen


class Acrobot(Task):
    """Gymnasium's Acrobot-v1, compiled."""

    n_actions, step_limit, tiles = 3, 500, 3
    low, high = (-1, -1, -1, -1, -FASTEST[0], -FASTEST[1]), (1, 1, 1, 1, *FASTEST)

    def __init__(self) -> None:
        self.state = Links(np.zeros(4), np.zeros(6))
