"""What a task is, ours or a user's."""

from copy import deepcopy
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import whole_number
from swiftgq.features.tiles import TileCoder

if TYPE_CHECKING:
    from gymnasium import spaces

Observation = Any  # a number, an array, a tuple of numbers, or a pair (indices, values)


class Task:
    """A problem with discrete actions. A subclass gives `n_actions`, `start` and `advance`.

    It can then be trained on, and be stepped by hand with Gymnasium's `reset` and `step`.
    """

    n_actions: int
    step_limit: int | None = None  # of an episode
    continuing = False  # whether it has no episodes
    # For `tile_coder`: the box that observations mostly lie in, and the tiles across it.
    low: ArrayLike
    high: ArrayLike
    tiles = 8

    _rng: np.random.Generator | None = None  # of `reset` and `step`, like the next
    _steps: int | None = None  # None outside an episode

    def start(self, rng: np.random.Generator) -> Observation:
        """Begin an episode, and return its first observation."""
        raise NotImplementedError(f"{type(self).__name__} needs the method start(rng)")

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Observation, float, bool]:
        """Take an action. Return the observation, the reward and whether the episode has ended."""
        raise NotImplementedError(f"{type(self).__name__} needs the method advance(action, rng)")

    def tile_coder(self) -> TileCoder:
        """Eight tilings of the task's box."""
        return TileCoder(self.low, self.high, self.tiles)

    def reset(self, *, seed: int | None = None) -> tuple[Observation, dict[str, Any]]:
        if seed is not None or self._rng is None:
            self._rng = np.random.default_rng(seed)
        self._steps = 0
        return as_seen(self.start(self._rng)), {}

    def step(self, action: int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._steps is None or self._rng is None:
            raise RuntimeError("call reset before step, and again once an episode has ended")
        action = whole_number("action", action, 0, self.n_actions - 1)
        observation, reward, terminated = self.advance(action, self._rng)
        truncated = self._steps + 1 == self.step_limit
        self._steps = None if terminated or truncated else self._steps + 1
        return as_seen(observation), float(reward), bool(terminated), truncated, {}

    @property
    def action_space(self) -> "spaces.Discrete":
        from gymnasium import spaces

        return spaces.Discrete(self.n_actions)

    @property
    def observation_space(self) -> "spaces.Space[Any]":
        """Unbounded, since observations may leave the box from `low` to `high`."""
        from gymnasium import spaces

        if not hasattr(self, "low"):
            raise TypeError(f"{type(self).__name__} needs an observation_space, or low and high")
        return spaces.Box(-np.inf, np.inf, np.shape(self.low), np.float64)


def as_seen(observation: Observation) -> Observation:
    """The observation as a coder or a learner gets it. Numbers arrive as a new array, which the
    task's next step cannot overwrite."""
    if isinstance(observation, tuple):
        if isinstance(observation[0], np.ndarray):
            return deepcopy(tuple(observation))
        return np.array(observation)
    return observation.copy() if isinstance(observation, np.ndarray) else observation
