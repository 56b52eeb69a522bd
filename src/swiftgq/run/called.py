"""A `@compiled` object among Python parts: it is still compiled, and called method by method."""

from typing import Any

import numpy as np

from swiftgq.environments.task import Observation
from swiftgq.jit import allocating_kernel
from swiftgq.jit.instances import Instance
from swiftgq.jit.signatures import entry
from swiftgq.run.compiled_parts import CompiledTask, rehearse_coder, rehearse_learner, seen
from swiftgq.run.control import advance, start

_EXAMPLE_RNG = np.random.default_rng(0)


@allocating_kernel
def _start(task: Any, rng: np.random.Generator) -> Any:
    return seen(start(CompiledTask(task), rng))


@allocating_kernel
def _advance(task: Any, action: int, rng: np.random.Generator) -> Any:
    observation, reward, terminated = advance(CompiledTask(task), action, rng)
    return seen(observation), reward, terminated


@allocating_kernel
def _call(coder: Any, observation: Any) -> Any:
    return coder.__call__(observation)


@allocating_kernel
def _action_values(learner: Any, features: Any) -> Any:
    return learner.action_values(features)


@allocating_kernel
def _learn(learner: Any, features: Any, reward: float, action: int) -> None:
    learner.learn(features, reward, action)


@allocating_kernel
def _end_episode(learner: Any, reward: float) -> None:
    learner.end_episode(reward)


@allocating_kernel
def _reset_traces(learner: Any) -> None:
    learner.reset_traces()


class CalledTask:
    def __init__(self, instance: Instance) -> None:
        self._record = record = instance.record
        rng = _EXAMPLE_RNG
        self._start, self._advance = entry(_start, record, rng), entry(_advance, record, 0, rng)

    def start(self, rng: np.random.Generator) -> Observation:
        return self._start(self._record, rng)

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Observation, float, bool]:
        return self._advance(self._record, action, rng)


class CalledCoder:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance

    def __call__(self, observation: Observation) -> Any:
        if not self._instance.rehearsed:
            self._instance.rehearse(rehearse_coder, observation)
        return _call(self._instance.record, observation)


class CalledLearner:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance

    def action_values(self, features: Any) -> Any:
        if not self._instance.rehearsed:
            self._instance.rehearse(rehearse_learner, features)
        return _action_values(self._instance.record, features)

    def learn(self, features: Any, reward: float, action: int) -> None:
        _learn(self._instance.record, features, reward, action)

    def end_episode(self, reward: float) -> None:
        _end_episode(self._instance.record, reward)

    def reset_traces(self) -> None:
        _reset_traces(self._instance.record)
