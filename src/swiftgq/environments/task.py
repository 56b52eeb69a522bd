"""What the control loop asks of a task's state: a NamedTuple with the first three methods here."""

from typing import Any

import numpy as np

from swiftgq.features.tiles import TileCoder
from swiftgq.jit import generic, generic_view


@generic
def reset(task: Any, rng: np.random.Generator) -> None:
    """Start an episode."""
    raise NotImplementedError("a task needs the method reset")


@generic
def advance(task: Any, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
    """Take an action. Returns the reward, and whether the episode terminated or was truncated."""
    raise NotImplementedError("a task needs the method advance")


@generic_view
def observe(task: Any) -> Any:
    """The present observation: an array or a tuple for a coder, or else `Features`."""
    raise NotImplementedError("a task needs the method observe")


@generic
def restrict(task: Any, values: np.ndarray) -> None:
    """Set to −∞ the value of each action that is not allowed now."""


class Task:
    """A compiled task: its `state`, and what `train` must know about it."""

    state: Any
    n_actions: int
    step_limit: int | None = None  # of an episode; None if the task has no episodes
    # If it needs a coder: the box that observations mostly lie in, and the tiles across it.
    low: tuple[float, ...]
    high: tuple[float, ...]
    tiles: int = 8

    @property
    def n_features(self) -> int | None:
        """How many there are, if it observes `Features`."""
        return None

    def tile_coder(self) -> TileCoder:
        """Eight tilings of the task's box."""
        return TileCoder(self.low, self.high, self.tiles)
