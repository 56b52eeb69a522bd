"""The prediction loop: any learner, on transitions that fixed policies have made in any task."""

import math
from typing import Any, NamedTuple

import numpy as np

from swiftgq.environments.transitions import Transitions
from swiftgq.features.vector import Features
from swiftgq.jit import inline, kernel
from swiftgq.learners.interface import Transition, forget, learn_from, read_weights

DIVERGED = 1e6  # the |δ| beyond which our experiments flag a run
HOPELESS = 1e100  # the |δ| at which a run stops, and keeps its last usable weights


class SparseRows(NamedTuple):
    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray


class Experience(NamedTuple):
    features: SparseRows
    next_features: SparseRows
    expected_features: SparseRows
    rewards: np.ndarray
    terminal: np.ndarray


class _Schedule(NamedTuple):
    """Each holds a value for every step, or one for all."""

    sigma: np.ndarray
    kappa: np.ndarray
    alpha_factor: np.ndarray
    beta_factor: np.ndarray


def _sparse(dense: np.ndarray) -> SparseRows:
    rows, columns = dense.nonzero()
    starts = rows.searchsorted(np.arange(len(dense) + 1))
    return SparseRows(starts, columns.astype(np.uint32), dense[rows, columns].astype(np.float64))


def experience(sample: Transitions) -> Experience:
    """The sample as the loop reads it. Any number of runs can share it."""
    vectors = map(_sparse, (sample.features, sample.next_features, sample.expected_features))
    return Experience._make([*vectors, sample.rewards, sample.terminal])


@inline
def _row(rows: SparseRows, t: int) -> Features:
    start, end = np.uint64(rows.starts[t]), np.uint64(rows.starts[t + 1])
    return Features(rows.indices[start:end], rows.values[start:end])


@inline
def _at(values: np.ndarray, t: int) -> float:
    return values[np.uint64(min(t, len(values) - 1))]


@kernel
def _follow(
    learner: Any,
    seen: Experience,
    gamma: float,
    schedule: _Schedule,
    checkpoints: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Write θ at each checkpoint, and return the largest |δ|."""
    t, largest = 0, 0.0
    for i in range(len(checkpoints)):
        while t < checkpoints[i] and largest < HOPELESS:
            transition = Transition(
                _row(seen.features, t),
                seen.rewards[t],
                _row(seen.next_features, t),
                _row(seen.expected_features, t),
                gamma,
                _at(schedule.sigma, t),
                _at(schedule.kappa, t),
            )
            factors = _at(schedule.alpha_factor, t), _at(schedule.beta_factor, t)
            error = learn_from(learner, transition, factors)
            largest = math.inf if math.isnan(error) else max(largest, abs(error))
            if seen.terminal[t]:
                forget(learner)
            t += 1
        read_weights(learner, weights[i])
        if i and not abs(weights[i].sum()) < 1e20 * HOPELESS:
            largest = math.inf
            for j in range(weights.shape[1]):
                weights[i, j] = weights[i - 1, j]
    return largest


def follow(
    learner: Any,
    seen: Experience,
    checkpoints: np.ndarray,
    *,
    sigma: Any = None,
    kappa: Any = 1.0,
    alpha_factor: Any = 1.0,
    beta_factor: Any = 1.0,
) -> tuple[np.ndarray, bool]:
    """Let a `GQSigmaLambda`, or any object with its `state`, `n_features`, `gamma` and `sigma`,
    learn from the experience. Returns its weights after each of these ascending numbers of steps,
    and whether it diverged.

    Each keyword is one number, or one for each step: σ, κ′, and factors on the two step sizes.
    """
    if checkpoints[-1] > len(seen.rewards):
        raise ValueError(f"checkpoints must be at most {len(seen.rewards)}, the number of steps")
    given = learner.sigma if sigma is None else sigma, kappa, alpha_factor, beta_factor
    schedule = _Schedule._make(np.array(x, np.float64, ndmin=1, copy=None) for x in given)
    weights = np.empty((len(checkpoints), learner.n_features))
    largest = _follow(learner.state, seen, learner.gamma, schedule, checkpoints, weights)
    return weights, largest > DIVERGED
