"""Action selection. Each function turns action values and one uniform draw into an action."""

import math

import numpy as np

from swiftgq.compiled import inline


@inline
def best_of(values: np.ndarray) -> tuple[float, int]:
    """The largest value, and how many actions share it."""
    best, ties = values[0], 0
    for value in values:
        best = max(best, value)
    for value in values:
        ties += value == best
    return best, ties


@inline
def softmax_action(values: np.ndarray, temperature: float, uniform: float) -> int:
    best, _ = best_of(values)
    mass = 0.0
    for value in values:
        mass += math.exp((value - best) / temperature)
    mass *= uniform
    chosen = 0
    for action in range(len(values)):
        weight = math.exp((values[action] - best) / temperature)
        if weight > 0 and mass >= 0:
            chosen = action
        mass -= weight
    return chosen


@inline
def epsilon_greedy_action(values: np.ndarray, exploration_rate: float, uniform: float) -> int:
    if uniform < exploration_rate:
        return min(int(uniform / exploration_rate * len(values)), len(values) - 1)
    best, ties = best_of(values)
    skip = 0
    if ties > 1:
        skip = min(int((uniform - exploration_rate) / (1 - exploration_rate) * ties), ties - 1)
    for action in range(len(values)):
        if values[action] == best:
            if skip == 0:
                return action
            skip -= 1
    return 0  # only NaN values get here
