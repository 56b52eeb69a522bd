"""Following a learner's weights over the transitions that a fixed policy has made."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import LARGEST_VALUE, number, numbers
from swiftgq.environments.transitions import Transitions
from swiftgq.features.rows import SparseRows, row_at, sparse_rows
from swiftgq.jit import inline, kernel
from swiftgq.jit.classes import is_unchanged
from swiftgq.learners.gq.kernel import GQState, Transition, learn_from
from swiftgq.learners.gq.prediction import GQSigmaLambda
from swiftgq.learners.gq.predictors import OffPolicyPredictor
from swiftgq.learners.gq.state_values import TDState
from swiftgq.learners.interface import forget, read_weights
from swiftgq.learners.traces import IMPORTANCE, TRACES, trace_weight

HOPELESS = 1e100  # the |δ| at which a run stops, and keeps its last usable weights
_ONE = np.ones(1)


class Followed(NamedTuple):
    """What `follow` returns."""

    weights: np.ndarray  # a row for each number of steps
    diverged: bool


class _Stream(NamedTuple):
    features: SparseRows
    next_features: SparseRows
    expected_features: SparseRows
    rewards: np.ndarray
    discounts: np.ndarray
    ratios: np.ndarray
    terminal: np.ndarray


class _Schedule(NamedTuple):
    """Each holds a value for every step, or one for all."""

    sigma: np.ndarray
    kappa: np.ndarray
    alpha_factor: np.ndarray
    beta_factor: np.ndarray


class Experience:
    """A sample, laid out for `follow`. Any number of runs can share it."""

    def __init__(self, sample: Transitions) -> None:
        if not isinstance(sample, Transitions):
            raise TypeError(f"sample must be what a process's sample() returns, not {type(sample)}")
        length, self.n_features = sample.features.shape
        vectors = sample.features, sample.next_features, sample.expected_features
        if {len(part) for part in sample} != {length} or len({x.shape for x in vectors}) > 1:
            raise ValueError("the sample's arrays must agree in their steps and their features")
        self._of_states = np.array_equal(sample.next_features, sample.expected_features)
        features, following = sparse_rows(sample.features), sparse_rows(sample.next_features)
        expected = following if self._of_states else sparse_rows(sample.expected_features)
        by_step = sample.rewards, sample.discounts, sample.ratios, sample.terminal
        self._stream = _Stream(features, following, expected, *by_step)
        self._discounts = np.unique(sample.discounts[~sample.terminal])
        self._policies = sample.target, sample.behaviour
        self._next_policies = sample.next_target, sample.next_behaviour
        self._kappas: dict[tuple[str, bool], np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._stream.rewards)

    def _kappa(self, trace: str, *, of_next: bool) -> np.ndarray:
        if (trace, of_next) not in self._kappas:
            policies = self._next_policies if of_next else self._policies
            self._kappas[trace, of_next] = trace_weight(trace, *policies)
        return self._kappas[trace, of_next]


@inline
def _at(values: np.ndarray, t: int) -> float:
    return values[np.uint64(min(t, len(values) - 1))]


@kernel
def _follow(
    learner: GQState | TDState,
    seen: _Stream,
    schedule: _Schedule,
    averaged: bool,
    checkpoints: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Write the weights at each checkpoint, and return the largest |δ|."""
    t, largest = 0, 0.0
    forget(learner)
    read_weights(learner, weights[0])
    for i in range(len(checkpoints)):
        while t < checkpoints[i] and largest < HOPELESS:
            transition = Transition(
                row_at(seen.features, t),
                seen.rewards[np.uint64(t)],
                row_at(seen.next_features, t),
                row_at(seen.expected_features, t),
                seen.discounts[np.uint64(t)],
                _at(schedule.sigma, t),
                _at(schedule.kappa, t),
                seen.ratios[np.uint64(t)],
                averaged,
            )
            factors = _at(schedule.alpha_factor, t), _at(schedule.beta_factor, t)
            error = learn_from(learner, transition, factors)
            largest = math.inf if math.isnan(error) else max(largest, abs(error))
            if seen.terminal[np.uint64(t)]:
                forget(learner)
            t += 1
        read_weights(learner, weights[i + 1])
        size = 0.0
        for j in range(weights.shape[1]):
            size += abs(weights[i + 1, j])
        if not size < 1e20 * HOPELESS:
            largest = math.inf
            for j in range(weights.shape[1]):
                weights[i + 1, j] = weights[i, j]
    forget(learner)
    return largest


def _by_step(name: str, given: ArrayLike, steps: int, high: float) -> np.ndarray:
    if isinstance(given, float | int):
        return _ONE * number(name, given, 0, high)
    array = np.ascontiguousarray(numbers(name, given), np.float64)
    if array.ndim != 1 or not (len(array) >= max(steps, 1) or np.ndim(given) == 0):
        raise ValueError(f"{name} must be one number, or one for each of {steps:,} steps")
    if not 0 <= array.min() <= array.max() <= high:
        raise ValueError(f"{name} must be from 0 to {high:g}")
    return array


def _checkpoints(steps: ArrayLike, length: int) -> np.ndarray:
    given = numbers("steps", steps)
    if given.ndim != 1 or not given.size or given.dtype.kind not in "iu":
        raise ValueError("steps must be a list of whole numbers")
    if given[0] < 0 or given[-1] > length or (given[1:] < given[:-1]).any():
        raise ValueError(f"steps must ascend, from 0 to at most the sample's {length:,}")
    return np.ascontiguousarray(given, np.int64)


def follow(
    learner: GQSigmaLambda | OffPolicyPredictor,
    sample: Transitions | Experience,
    steps: ArrayLike,
    *,
    sigma: ArrayLike | None = None,
    trace: str | None = None,
    alpha_factor: ArrayLike = 1.0,
    beta_factor: ArrayLike = 1.0,
    largest_error: float = 1e6,
) -> Followed:
    """Let the learner learn from the sample, compiled. Returns its weights after each of these
    ascending numbers of `steps`, and whether a TD error passed `largest_error`. A run that
    overflows keeps its last finite weights, and raises nothing.

    The factors multiply the learner's step sizes. They and `sigma` are one number, or one for each
    step. `sigma` and `trace` (`none`, `tree_backup`, `retrace` or `importance`) are for
    `GQSigmaLambda`. With `importance` it has Maei and Sutton's correction: at σ = 0 it is GQ(λ).
    """
    if not isinstance(learner, GQSigmaLambda | OffPolicyPredictor):
        raise TypeError("learner must be a GQSigmaLambda, TD, GTD, TDRC or EmphaticTD: see predict")
    if not is_unchanged(learner, ["learn"]):
        raise TypeError("follow is compiled, so it would not call this learner's own learn")
    seen = sample if isinstance(sample, Experience) else Experience(sample)
    if learner.n_features != seen.n_features:
        raise ValueError(f"the learner must have the sample's {seen.n_features} features")
    if len(seen._discounts) == 1 and seen._discounts[0] != learner.gamma:
        raise ValueError(f"the learner's gamma must be the sample's, {seen._discounts[0]}")
    checkpoints = _checkpoints(steps, len(seen))
    last = checkpoints[-1]

    if isinstance(learner, GQSigmaLambda):
        sigmas = _by_step("sigma", learner.sigma if sigma is None else sigma, last, 1)
        kappas = _ONE if trace is None else seen._kappa(trace, of_next=True)
    elif sigma is not None or trace is not None:
        raise ValueError("sigma and trace are for GQSigmaLambda; TD has a setting called trace")
    elif not seen._of_states:
        raise ValueError(f"{type(learner).__name__} needs an MDP whose features are of states")
    else:
        family = learner.state.rule["family"][0]
        sigmas, kappas = _ONE, seen._kappa(TRACES[family], of_next=False)
    schedule = _Schedule(
        sigmas,
        kappas,
        _by_step("alpha_factor", alpha_factor, last, LARGEST_VALUE),
        _by_step("beta_factor", beta_factor, last, LARGEST_VALUE),
    )
    limit = number("largest_error", largest_error, 0, HOPELESS)
    weights = np.empty((1 + len(checkpoints), learner.n_features))  # the first row is the start
    averaged = trace == TRACES[IMPORTANCE]
    largest = _follow(learner.state, seen._stream, schedule, averaged, checkpoints, weights)
    return Followed(weights[1:], largest > limit)
