"""Choosing an action from action values and one uniform draw. A value of −∞ is never chosen."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import number, vector
from swiftgq.jit import generic, inline, kernel
from swiftgq.jit.objects import FLOAT64, Object, ObjectCalls, as_array, as_number, elements

EXPLORATION_RATE = 0.05  # where nobody gives one


@inline
def best_of(values: np.ndarray) -> tuple[float, int, int]:
    """The largest value, how many actions share it, and how many are not masked."""
    best, ties, allowed = values[0], 0, 0
    for action in range(len(values)):
        best = max(best, values[action])
    for action in range(len(values)):
        ties += values[action] == best
        allowed += values[action] > -math.inf
    return best, ties, allowed


@inline
def epsilon_greedy_probabilities(values: np.ndarray, rate: float, out: np.ndarray) -> None:
    best, ties, allowed = best_of(values)
    each, extra = rate / len(values), 1 - rate
    if allowed < len(values) or ties > 1:
        each, extra = rate / allowed, extra / ties
    for action in range(len(values)):
        out[action] = each * (values[action] > -math.inf) + extra * (values[action] == best)


@inline
def _epsilon_greedy_action(values: np.ndarray, rate: float, uniform: float) -> int:
    least, among, allowed = best_of(values)
    skip = 0
    if uniform < rate:
        least, skip = -np.finfo(np.float64).max, min(int(uniform / rate * allowed), allowed - 1)
    elif among > 1:
        skip = min(int((uniform - rate) / (1 - rate) * among), among - 1)
    for action in range(len(values)):  # the processor can guess this exit, and run ahead
        if values[action] >= least:
            if skip == 0:
                return action
            skip -= 1
    return 0  # only NaN values get here


@inline
def _softmax_weight(value: float, best: float, temperature: float) -> float:
    return math.exp((value - best) / temperature)


@inline
def _softmax_action(values: np.ndarray, temperature: float, uniform: float) -> tuple[int, float]:
    """Also returns the sum of the actions' weights."""
    best, total, chosen = best_of(values)[0], 0.0, 0
    for value in values:
        total += _softmax_weight(value, best, temperature)
    mass = total * uniform
    for action in range(len(values)):
        weight = _softmax_weight(values[action], best, temperature)
        if weight > 0 and mass >= 0:
            chosen = action
        mass -= weight
    return chosen, total


class Schedule(NamedTuple):
    """A number that moves evenly from `start` to `end` over the first `steps`, and then stays."""

    start: float
    end: float
    steps: float


@inline
def _at(schedule: Schedule, step: int) -> float:
    if step >= schedule.steps:
        return schedule.end
    return schedule.start + (schedule.end - schedule.start) * (step / schedule.steps)


@generic
def choose(policy: Any, step: int, values: np.ndarray, uniform: float, chances: np.ndarray) -> int:
    """An action, after this many steps. Also writes the probability that each had."""
    raise NotImplementedError("a policy needs the method choose")


class EpsilonGreedy(NamedTuple):
    exploration_rate: Schedule

    def choose(self, step: int, values: np.ndarray, uniform: float, chances: np.ndarray) -> int:
        rate = _at(self.exploration_rate, step)
        epsilon_greedy_probabilities(values, rate, chances)
        return _epsilon_greedy_action(values, rate, uniform)


class Softmax(NamedTuple):
    temperature: Schedule

    def choose(self, step: int, values: np.ndarray, uniform: float, chances: np.ndarray) -> int:
        temperature, best = _at(self.temperature, step), best_of(values)[0]
        chosen, total = _softmax_action(values, temperature, uniform)
        for action in range(len(values)):
            chances[action] = _softmax_weight(values[action], best, temperature) / total
        return chosen


@inline
def _usable(values: Object) -> tuple[np.ndarray, bool]:
    """The values, and whether they can be used without Python's looking first."""
    given = as_array(values)
    array, some = elements(given, np.float64), False
    if given.kind == FLOAT64 and given.ndim == 1:
        for value in array:
            if not value < math.inf:
                return array, False
            some |= value > -math.inf
    return array, some


@kernel
def _epsilon_greedy(values: Object, exploration_rate: Object, uniform: Object) -> int:
    (array, usable), rate = _usable(values), as_number(exploration_rate)
    usable &= 0 <= rate <= 1
    return _epsilon_greedy_action(array, rate, as_number(uniform)) if usable else -1


@kernel
def _softmax(values: Object, temperature: Object, uniform: Object) -> int:
    (array, usable), heat = _usable(values), as_number(temperature)
    usable &= 0 < heat < math.inf
    return _softmax_action(array, heat, as_number(uniform))[0] if usable else -1


_CALLS = ObjectCalls()
_NO_GENERATOR = "rng must be a generator, such as numpy.random.default_rng(), not {!r}"


def allowed_by(mask: ArrayLike, n_actions: int, name: str = "mask") -> np.ndarray:
    allowed = vector(name, mask, n_actions)
    if not (((allowed == 0) | (allowed == 1)).all() and allowed.any()):
        raise ValueError(f"{name} must be 1 for allowed actions and 0 for others, and allow one")
    return allowed == 1


def masked(values: Any, mask: ArrayLike | None) -> np.ndarray:
    """Checked values, with −∞ for each action that is ruled out in any way."""
    array = vector("values", np.ma.filled(values, 0) if np.ma.isMA(values) else values)
    if np.ma.isMA(values):
        array[np.ma.getmaskarray(values)] = -math.inf
    if mask is not None:
        array[~allowed_by(mask, len(array))] = -math.inf
    if not -math.inf < array.max() < math.inf:
        raise ValueError("values must be finite or masked (−inf), and not all masked")
    return array


def softmax(
    values: ArrayLike, temperature: float, rng: np.random.Generator, mask: ArrayLike | None = None
) -> int:
    """An action drawn with probability proportional to exp(value / temperature).

    It is never one whose value is −inf or masked, or where `mask` is 0.
    """
    try:
        uniform = rng.random()
    except AttributeError:
        raise TypeError(_NO_GENERATOR.format(rng)) from None
    if mask is not None or (action := _CALLS[_softmax](values, temperature, uniform)) < 0:
        temperature = number("temperature", temperature, 0, above=True)
        action = _CALLS[_softmax](masked(values, mask), temperature, float(uniform))
    return action


def epsilon_greedy(
    values: ArrayLike,
    exploration_rate: float,
    rng: np.random.Generator,
    mask: ArrayLike | None = None,
) -> int:
    """Any action with probability `exploration_rate`, else a best one; ties fall at random.

    It is never one whose value is −inf or masked, or where `mask` is 0.
    """
    try:
        uniform = rng.random()
    except AttributeError:
        raise TypeError(_NO_GENERATOR.format(rng)) from None
    draw = _CALLS[_epsilon_greedy]
    if mask is not None or (action := draw(values, exploration_rate, uniform)) < 0:
        exploration_rate = number("exploration_rate", exploration_rate, 0, 1)
        action = draw(masked(values, mask), exploration_rate, float(uniform))
    return action
