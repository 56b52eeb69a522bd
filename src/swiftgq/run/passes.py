"""One learner's pass over a block of a log: ours, a user's `@compiled` one, or any in Python.

Each writes a prediction for each row, and stops at the first that is not finite.
"""

import math
from collections.abc import Callable
from copy import deepcopy
from typing import Any, Protocol

import numpy as np
from numba import types

from swiftgq.features.rows import SparseRows, row_at
from swiftgq.jit import allocating_by_type, allocating_kernel, kernel
from swiftgq.jit.instances import Call, Instance
from swiftgq.jit.signatures import entry
from swiftgq.learners.interface import evaluate, finish, forget
from swiftgq.learners.predictor import Arrival, Predictor, learn_arrival
from swiftgq.run.blocks import Block, compiled_row, python_row
from swiftgq.run.log import Signal

METHODS = "learn", "end_episode", "reset_traces"
_entries: dict[type, Callable[..., None]] = {}  # by kind of state, which is slow to type


class PredictionLearner(Protocol):
    """`learn` returns the features' value before the update, alone or first in a tuple. It needs
    the keywords of `Predictor.learn`, and its other two `METHODS`, only for a log that has them."""

    def learn(self, features: Any, reward: float, /) -> float | tuple[float, ...]: ...


@kernel
def _our_pass(
    learner: Any, rows: SparseRows, signal: Signal, value: np.ndarray, out: np.ndarray
) -> None:
    rewards, terminated, truncated, rho, gamma, target = signal
    for t in range(len(out)):
        if terminated[t]:
            value[0], error = 0.0, finish(learner, rewards[t])
        else:
            arrival = Arrival(row_at(rows, t), rewards[t], gamma[t], rho[t], target[t])
            evaluate(learner, arrival.features, value)
            error = learn_arrival(learner, arrival, value)
            if truncated[t]:
                forget(learner)
        if not math.isfinite(error + value[0]):
            return
        out[t] = value[0]


def our_pass(learner: Predictor, rows: SparseRows, signal: Signal, out: np.ndarray) -> None:
    usual = {"rho": 1.0, "gamma": learner.gamma, "target_probability": 1.0}
    filled = {name: np.full(len(out), x) for name, x in usual.items()} | signal.keywords()
    arguments = learner.state, rows, signal._replace(**filled), np.zeros(1), out
    if (kind := type(learner.state)) not in _entries:
        _entries[kind] = entry(_our_pass, *arguments)
    _entries[kind](*arguments)


def python_pass(learner: Any, block: Block, signal: Signal, out: np.ndarray) -> None:
    rewards, terminated, truncated = (column.tolist() for column in signal[:3])
    keywords = signal.keywords().items()
    for t, reward in enumerate(rewards):
        if terminated[t]:
            learner.end_episode(reward)
            out[t] = 0
            continue
        told = {name: column.item(t) for name, column in keywords}
        prediction = _prediction_in(learner.learn(python_row(block, t), reward, **told))
        if not math.isfinite(prediction):
            return
        if truncated[t]:
            learner.reset_traces()
        out[t] = prediction


def _prediction_in(learned: Any) -> float:
    if learned is None:
        raise TypeError("learn must return its prediction: the features' value before the update")
    return learned[0] if isinstance(learned, tuple) else learned


@allocating_by_type
def _first(learned: Any) -> Any:
    if isinstance(learned, types.BaseTuple):
        return lambda learned: learned[0]
    return lambda learned: learned


@allocating_by_type
def _learn(learner: Any, x: Any, reward: Any, rho: Any, gamma: Any, t: Any) -> Any:
    """It passes only the keywords that the log has."""
    if rho == types.none and gamma == types.none:
        return lambda learner, x, reward, rho, gamma, t: learner.learn(x, reward)
    if gamma == types.none:
        return lambda learner, x, reward, rho, gamma, t: learner.learn(x, reward, rho=rho[t])
    if rho == types.none:
        return lambda learner, x, reward, rho, gamma, t: learner.learn(x, reward, gamma=gamma[t])
    return lambda learner, x, reward, rho, gamma, t: learner.learn(
        x, reward, rho=rho[t], gamma=gamma[t]
    )


@allocating_kernel
def _compiled_pass(
    learner: Any,
    block: Block,
    signal: Signal,
    terminated: np.ndarray | None,
    truncated: np.ndarray | None,
    out: np.ndarray,
) -> None:
    """numba drops a branch on an argument that is None, and with it the need for its method."""
    for t in range(len(out)):
        if terminated is not None and terminated[t]:
            learner.end_episode(signal.rewards[t])
            out[t] = 0
            continue
        features, reward = compiled_row(block, t), signal.rewards[t]
        prediction = _first(_learn(learner, features, reward, signal.rho, signal.gamma, t))
        if not math.isfinite(prediction):
            return
        if truncated is not None and truncated[t]:
            learner.reset_traces()
        out[t] = prediction


def _rehearse(call: Call, features: Any, signal: Signal, ends: list[str]) -> None:
    told = {name: column.item(0) for name, column in signal.keywords().items()}
    for _ in range(2):
        _prediction_in(call("learn", deepcopy(features), 0.0, **told))
    if "end_episode" in ends:
        call("end_episode", 0.0)
    if "reset_traces" in ends:
        call("reset_traces")


def compiled_pass(instance: Instance, block: Block, signal: Signal, out: np.ndarray) -> None:
    ends = [name for name in METHODS[1:] if hasattr(instance.object, name)]
    if not instance.rehearsed:
        instance.rehearse(_rehearse, python_row(block, 0), signal, ends)
    terminated = signal.terminated if "end_episode" in ends else None
    truncated = signal.truncated if "reset_traces" in ends else None
    try:
        _compiled_pass(instance.enter(), block, signal, terminated, truncated, out)
    finally:
        instance.leave()
