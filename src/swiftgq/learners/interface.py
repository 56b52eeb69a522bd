"""What the loops ask of a learner's state, which is a NamedTuple with methods of these names.

Control needs `evaluate`, `update`, `finish` and `forget`. `predictor` adds one for state values.
"""

from typing import Any, NamedTuple

import numpy as np

from swiftgq.features.vector import Features
from swiftgq.jit import generic


class Step(NamedTuple):
    """An arrival in a state, and the action chosen there."""

    features: Features
    reward: float  # it came with the features; at an episode's first step it means nothing
    gamma: float  # it discounts the transition that led here
    action: int
    values: np.ndarray  # of each action, before this step's update; −∞ for a masked one
    behaviour: np.ndarray  # the probability that each action had
    target: np.ndarray  # the same under the target policy, or empty for the learner's own


@generic
def evaluate(learner: Any, features: Features, out: np.ndarray) -> None:
    """Write each action's value into `out`."""
    raise NotImplementedError("a learner needs the method evaluate")


@generic
def update(learner: Any, step: Step) -> float:
    """Learn from a step whose features were the last to be evaluated. Returns the TD error, which
    is not finite once the learner diverges."""
    raise NotImplementedError("a learner needs the method update")


@generic
def finish(learner: Any, reward: float) -> float:
    """Credit an episode's last reward and clear the traces. Returns the TD error, as above."""
    raise NotImplementedError("a learner needs the method finish")


@generic
def forget(learner: Any) -> None:
    """Clear the traces and change no weight."""
    raise NotImplementedError("a learner needs the method forget")


@generic
def read_weights(learner: Any, out: np.ndarray) -> None:
    raise NotImplementedError("a learner needs the method read_weights")
