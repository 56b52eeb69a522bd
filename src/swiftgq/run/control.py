"""The control loop: any learner, on any task, through any coder, under any policy.

Each of the four is a NamedTuple with the methods of `learners.interface`, `environments.task`,
`features.vector` or `learners.policies`. Given other objects with those methods, the same loop runs
in Python.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from swiftgq.environments.task import advance, observe, reset, restrict
from swiftgq.features.vector import encode
from swiftgq.jit import kernel
from swiftgq.learners.interface import Step, evaluate, finish, forget, update
from swiftgq.learners.policies import choose
from swiftgq.seeds import Seed

ENDLESS = 2**62
EPISODE = np.dtype([("return", "f8"), ("length", "i8"), ("terminated", "?")], align=True)
_BATCH = 4096  # episodes logged in one call


class Parts(NamedTuple):
    learner: Any
    task: Any
    coder: Any
    policy: Any


class _Rules(NamedTuple):
    gamma: float
    step_limit: int
    largest_error: float


class _Position(NamedTuple):
    """Where a run stands between calls."""

    steps: int
    reward: float  # over all its steps
    length: int  # of the present episode; −1 before one begins
    earned: float  # in it
    action: int  # chosen, and not yet taken
    diverged: bool


@kernel
def _control(
    parts: Parts,
    rules: _Rules,
    position: _Position,
    last_step: int,
    rngs: tuple[np.random.Generator, np.random.Generator],
    space: np.ndarray,
    log: np.ndarray,
) -> tuple[int, tuple[int, float, int, float, int, bool]]:
    """Go on until `last_step`, a full log or divergence. Returns how many episodes it logged."""
    (learner, task, coder, policy), (world, choices) = parts, rngs
    steps, total, length, earned, action, diverged = position
    values, behaviour, no_target = space[0]["values"], space[0]["behaviour"], space[0]["target"]
    logged = 0
    while steps < last_step and logged < len(log) and not diverged:
        reward, terminated, truncated = 0.0, False, False
        if length < 0:
            reset(task, world)
            earned = 0.0
        else:
            reward, terminated, truncated = advance(task, action, world)
            steps, total, earned = steps + 1, total + reward, earned + reward
        length += 1
        truncated = truncated or length >= rules.step_limit

        if terminated:
            error = finish(learner, reward)
        else:
            features = encode(coder, observe(task))
            evaluate(learner, features, values)
            restrict(task, values)
            action = choose(policy, values, choices.random(), behaviour)
            step = Step(features, reward, rules.gamma, action, values, behaviour, no_target)
            error = update(learner, step)
            if truncated:  # the update has bootstrapped from the last state
                forget(learner)

        diverged = not abs(error) < rules.largest_error
        if (terminated or truncated) and not diverged:
            episode = log[logged]
            episode["return"], episode["length"], episode["terminated"] = earned, length, terminated
            logged, length = logged + 1, -1
    return logged, (steps, total, length, earned, action, diverged)


class Run:
    """One learner on one task, which can be stopped, looked at and continued. It checks nothing.

    The run has diverged once a TD error reaches `largest_error` or is not finite. `parts` may be
    replaced between episodes.
    """

    def __init__(
        self,
        parts: Parts,
        seed: Seed,
        *,
        n_actions: int,
        gamma: float,
        step_limit: int | None = None,
        largest_error: float = math.inf,
    ) -> None:
        self.parts = parts
        self._rules = _Rules(float(gamma), int(step_limit or ENDLESS), float(largest_error))
        self._position = _Position(0, 0.0, -1, 0.0, 0, False)
        self._rngs = seed.generator(0), seed.generator(1)
        # As fields of a record these arrays have fixed lengths, which unrolls the loops over them.
        lengths = {"values": n_actions, "behaviour": n_actions, "target": 0}
        self._space = np.zeros(1, [(name, "f8", (n,)) for name, n in lengths.items()])
        self._logs = [np.zeros(0, EPISODE)]
        self.n_episodes = 0

    def until(self, *, steps: int | None = None, episodes: int | None = None) -> "Run":
        """Go on until the run has this many steps or finished episodes in all, or has diverged."""
        steps, episodes = (ENDLESS if limit is None else int(limit) for limit in (steps, episodes))
        compiled = all(part is None or isinstance(part, tuple) for part in self.parts)
        loop = _control if compiled else _control.py_func
        while self.steps < steps and self.n_episodes < episodes and not self.diverged:
            log = np.empty(min(episodes - self.n_episodes, _BATCH), EPISODE)
            logged, position = loop(
                self.parts, self._rules, self._position, steps, self._rngs, self._space, log
            )
            self._position = _Position(*position)
            self._logs.append(log[:logged].copy())
            self.n_episodes += logged
        return self

    @property
    def steps(self) -> int:
        return self._position.steps

    @property
    def reward(self) -> float:
        """The sum over all steps."""
        return self._position.reward

    @property
    def diverged(self) -> bool:
        return self._position.diverged

    @property
    def episodes(self) -> np.ndarray:
        """The finished episodes: their `return`, `length`, and whether they `terminated`."""
        return np.concatenate(self._logs)
