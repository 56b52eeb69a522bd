"""`@compiled` objects as parts of the compiled control loop."""

import math
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from swiftgq.environments.task import Observation, as_seen
from swiftgq.features.reader import DECLINED, Reader, read_typed
from swiftgq.features.vector import Features
from swiftgq.jit import allocating, allocating_by_type
from swiftgq.jit.instances import Call
from swiftgq.jit.optional import known
from swiftgq.learners.interface import Step

TASK_METHODS = "start", "advance"
CODER_METHODS = ("__call__",)
LEARNER_METHODS = "action_values", "learn", "end_episode", "reset_traces"


def rehearse_task(call: Call) -> Observation:
    rng = np.random.default_rng(0)
    observation = as_seen(call("start", rng))
    if not isinstance(result := call("advance", 0, rng), tuple) or len(result) != 3:
        raise TypeError(f"advance must return (observation, reward, terminated), not {result!r}")
    return observation


def rehearse_coder(call: Call, observation: Observation) -> Any:
    return call("__call__", deepcopy(observation))


def rehearse_learner(call: Call, features: Any) -> None:
    for _ in range(2):
        call("action_values", deepcopy(features))
        call("learn", deepcopy(features), 0.0, 0)
    call("end_episode", 0.0)
    call("reset_traces")


class Unreadable(ValueError):
    """One of our learners has declined a compiled coder's features."""


def unreadable(n_features: int) -> str:
    return (
        f"features must be indices from 0 to {n_features - 1}, or a dense vector of {n_features} "
        "finite floats, or (indices, values). Remove @compiled to see what they were."
    )


@allocating_by_type
def seen(observation: Any) -> Any:
    """`environments.task.as_seen`."""
    if isinstance(observation, types.BaseTuple):
        if not isinstance(observation[0], types.Array):
            return lambda observation: np.array(observation)
        if observation[1] == types.none:
            return lambda observation: (observation[0].copy(), None)
        return lambda observation: (observation[0].copy(), observation[1].copy())
    if isinstance(observation, types.Array):
        return lambda observation: observation.copy()
    return lambda observation: observation


@intrinsic
def _as_floats(typing: Any, numbers: Any) -> Any:
    kind = types.UniTuple(types.float64, len(numbers))
    return kind(numbers), lambda context, builder, _, xs: context.cast(builder, *xs, numbers, kind)


@allocating_by_type
def _uniform(observation: Any) -> Any:
    """A list, or a tuple of numbers of mixed types, in a form that a loop can index."""
    if isinstance(observation, types.List):
        return lambda observation: np.array(observation)
    if type(observation) is types.Tuple and not isinstance(observation[0], types.Array):
        return lambda observation: _as_floats(observation)
    return lambda observation: observation


@allocating_by_type
def _features(coder: Any, observation: Any) -> Any:
    if coder != types.none:
        return lambda coder, observation: known(coder.__call__(seen(observation)))
    if isinstance(observation, types.Integer):
        return lambda coder, observation: np.array([observation])
    return lambda coder, observation: seen(observation)


@allocating_by_type
def _read(reader: Any, features: Any) -> Any:
    def read(reader: Reader, features: Any) -> Features:
        count = read_typed(reader, features)
        if count == DECLINED:
            raise Unreadable
        return Features(reader.indices[:count], reader.values)

    return (lambda reader, features: features) if reader == types.none else read


class CompiledTask(NamedTuple):
    task: Any

    def start(self, rng: np.random.Generator) -> Observation:
        return _uniform(known(self.task.start(rng)))

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Observation, float, bool]:
        observation, reward, terminated = self.task.advance(action, rng)
        return _uniform(known(observation)), np.float64(reward), bool(terminated)


class CompiledCoder(NamedTuple):
    coder: Any  # or None, if the observation is the features
    reader: Reader | None  # for one of our learners, which trust their features

    def encode(self, observation: Observation) -> Any:
        return _read(self.reader, _features(self.coder, observation))


class CompiledTiles(NamedTuple):
    """A `TileCoder` before a user's learner. It keeps no observation, so it needs no copy."""

    coder: Any

    def encode(self, observation: Observation) -> np.ndarray:
        return self.coder.__call__(observation)


@allocating
def _evaluate(learner: Any, features: Any, out: np.ndarray) -> None:
    values = learner.action_values(features)
    if len(values) != len(out):
        raise ValueError("the agent's action_values must hold a number for each action")
    usable = True
    for action in range(len(out)):
        usable &= math.isfinite(values[action])
    for action in range(len(out)):
        out[action] = values[action] if usable else math.nan


@allocating
def _learn(learner: Any, step: Step) -> None:
    learner.learn(step.features, step.reward, step.action)


@allocating
def _end_episode(learner: Any, reward: float) -> None:
    learner.end_episode(reward)


@allocating
def _reset_traces(learner: Any) -> None:
    learner.reset_traces()


class CompiledLearner(NamedTuple):
    """It tells no TD error, so the value of its action stands for one."""

    learner: Any

    def evaluate(self, features: Any, out: np.ndarray) -> None:
        _evaluate(self.learner, features, out)

    def update(self, step: Step) -> float:
        if not math.isnan(step.values[step.action]):
            _learn(self.learner, step)
        return step.values[step.action]

    def finish(self, reward: float) -> float:
        _end_episode(self.learner, reward)
        return 0.0

    def forget(self) -> None:
        _reset_traces(self.learner)
