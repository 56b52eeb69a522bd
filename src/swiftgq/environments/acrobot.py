"""The acrobot of Sutton and Barto (1998), Section 11.3, by one Runge-Kutta step of 0.2 s.

Both links have unit mass, length and moment of inertia, with their centres halfway along. Every
step pays −1, but for the one that swings the tip a link's length above the pivot.
"""

import math

import numpy as np

from swiftgq.environments.task import Task
from swiftgq.jit.classes import compiled

GRAVITY, TIME_STEP = 9.8, 0.2
FASTEST = 4 * math.pi, 9 * math.pi

Joints = tuple[float, float, float, float]  # both angles, then both angular velocities
View = tuple[float, ...]  # each angle's cosine and sine, then both velocities


def _rates(joints: Joints, torque: float) -> Joints:
    first, second, turning, bending = joints
    sine, cosine = math.sin(second), math.cos(second)
    inertia, coupling = 3.5 + cosine, 1.25 + 0.5 * cosine
    outer = 0.5 * GRAVITY * math.sin(first + second)
    inner = 1.5 * GRAVITY * math.sin(first) + outer - sine * bending * (0.5 * bending + turning)
    driven = torque + coupling / inertia * inner - 0.5 * turning**2 * sine - outer
    bend = driven / (1.25 - coupling**2 / inertia)
    return turning, bending, -(coupling * bend + inner) / inertia, bend


def _after(x: Joints, rates: Joints, time: float) -> Joints:
    return (
        x[0] + time * rates[0],
        x[1] + time * rates[1],
        x[2] + time * rates[2],
        x[3] + time * rates[3],
    )


def _wrapped(angle: float) -> float:
    return angle - 2 * math.pi * round(angle / (2 * math.pi))


@compiled
class Acrobot(Task):
    """Gymnasium's Acrobot-v1. The actions are torques of −1, 0 and 1 on the second joint."""

    n_actions, step_limit, tiles = 3, 500, 3
    low, high = (-1, -1, -1, -1, -FASTEST[0], -FASTEST[1]), (1, 1, 1, 1, *FASTEST)
    joints: Joints = 0.0, 0.0, 0.0, 0.0

    def start(self, rng: np.random.Generator) -> View:
        draws = rng.random(), rng.random(), rng.random(), rng.random()
        return self._place(_after((-0.1, -0.1, -0.1, -0.1), draws, 0.2))

    def advance(self, action: int, rng: np.random.Generator) -> tuple[View, float, bool]:
        end, rates = self.joints, (0.0, 0.0, 0.0, 0.0)
        for ahead, weight in (0.0, 1 / 6), (0.5, 1 / 3), (0.5, 1 / 3), (1.0, 1 / 6):
            rates = _rates(_after(self.joints, rates, ahead * TIME_STEP), action - 1.0)
            end = _after(end, rates, weight * TIME_STEP)
        view = self._place(end)
        above = -view[0] - math.cos(self.joints[0] + self.joints[1]) > 1
        return view, above - 1.0, above

    def _place(self, joints: Joints) -> View:
        first, second = _wrapped(joints[0]), _wrapped(joints[1])
        turning = min(max(joints[2], -FASTEST[0]), FASTEST[0])
        bending = min(max(joints[3], -FASTEST[1]), FASTEST[1])
        self.joints = first, second, turning, bending
        return (
            math.cos(first),
            math.sin(first),
            math.cos(second),
            math.sin(second),
            turning,
            bending,
        )
