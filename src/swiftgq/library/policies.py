"""Choosing an action from action values."""

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.algorithms.policies import epsilon_greedy_action, softmax_action
from swiftgq.compiled import kernel
from swiftgq.library.checks import finite_vector, number

_softmax = kernel(softmax_action.py_func)
_epsilon_greedy = kernel(epsilon_greedy_action.py_func)


def _uniform(rng: np.random.Generator) -> float:
    if not hasattr(rng, "random"):
        raise TypeError(f"rng must be a generator, such as numpy.random.default_rng(), not {rng!r}")
    return rng.random()


def softmax(values: ArrayLike, temperature: float, rng: np.random.Generator) -> int:
    """An action drawn with probability proportional to exp(value / temperature)."""
    temperature = number("temperature", temperature, 0, above=True)
    return _softmax(finite_vector("values", values), temperature, _uniform(rng))


def epsilon_greedy(values: ArrayLike, exploration_rate: float, rng: np.random.Generator) -> int:
    """Any action with probability `exploration_rate`, else a best one; ties fall at random."""
    exploration_rate = number("exploration_rate", exploration_rate, 0, 1)
    return _epsilon_greedy(finite_vector("values", values), exploration_rate, _uniform(rng))
