"""Python objects as parts of the control loop."""

import math
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

import numpy as np

from swiftgq._support.checks import LARGEST_VALUE, number, vector
from swiftgq._support.errors import DivergenceError
from swiftgq.environments.task import advance, reset
from swiftgq.features.vector import Features
from swiftgq.jit import kernel
from swiftgq.jit.objects import Object, as_array, as_number, elements
from swiftgq.jit.pinned import Pinned, unpin
from swiftgq.learners.agent import Agent
from swiftgq.learners.interface import Step
from swiftgq.learners.policies import allowed_by, choose


@kernel
def _choose(handle: Any, values: Object, uniform: Object, probabilities: Object) -> int:
    out = elements(as_array(probabilities), np.float64)
    return choose(unpin(handle), elements(as_array(values), np.float64), as_number(uniform), out)


@kernel
def reset_task(state: Any, rng: np.random.Generator) -> None:
    reset(state, rng)


@kernel
def advance_task(state: Any, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
    return advance(state, action, rng)


class PythonPolicy:
    def __init__(self, policy: Any) -> None:
        self._pinned = Pinned(policy)

    def choose(self, values: np.ndarray, uniform: float, probabilities: np.ndarray) -> int:
        return self._pinned[_choose](self._pinned.handle, values, uniform, probabilities)


class PythonCoder:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def encode(self, observation: Any) -> Any:
        return self._function(observation)


class PythonLearner:
    """Any object with `action_values`, `learn`, `end_episode` and `reset_traces`."""

    def __init__(self, agent: Any, policy: Any) -> None:
        self._agent = agent
        # Only some learners look at the other actions, and most of those know the policy already.
        self._needs_mask = isinstance(agent, Agent) and agent.weighs_actions
        rate = getattr(agent, "exploration_rate", None)
        knows = rate is None or rate == getattr(policy, "exploration_rate", None)
        self._needs_policy = self._needs_mask and not knows

    def evaluate(self, features: Any, out: np.ndarray) -> None:
        values = self._agent.action_values(features)
        if type(values) is not np.ndarray or values.shape != out.shape:
            values = vector("the agent's action_values", values, len(out))
        out[:] = values
        if not math.isfinite(sum(out.tolist())):
            raise DivergenceError("the agent has diverged: its action values are not finite")

    def update(self, step: Step) -> float:
        told: dict[str, Any] = {"behaviour": step.behaviour} if self._needs_policy else {}
        if self._needs_mask and -math.inf in step.values.tolist():
            told["mask"] = step.values > -math.inf
        self._agent.learn(step.features, step.reward, step.action, **told)
        return 0.0

    def finish(self, reward: float) -> float:
        self._agent.end_episode(reward)
        return 0.0

    def forget(self) -> None:
        self._agent.reset_traces()


class PythonTask:
    """A compiled task, stepped from Python."""

    def __init__(self, state: Any) -> None:
        self._state = state

    def reset(self, rng: np.random.Generator) -> None:
        reset_task(self._state, rng)

    def advance(self, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
        return advance_task(self._state, action, rng)

    def observe(self) -> Any:
        seen = self._state.observe()  # a view, which the next step overwrites
        return deepcopy(tuple(seen)) if isinstance(seen, Features) else np.array(seen)


class GymnasiumTask:
    """It is seeded at its first reset only, so that its episodes differ."""

    def __init__(self, env: Any) -> None:
        self._env, self._seeded, self._first_action = env, False, int(env.action_space.start)
        self._cut = False
        self._observation: Any = None
        self._info: Mapping[str, Any] = {}

    def reset(self, rng: np.random.Generator) -> None:
        seed, self._seeded = None if self._seeded else int(rng.integers(2**31)), True
        (self._observation, self._info), self._cut = self._env.reset(seed=seed), False

    def advance(self, action: int, rng: np.random.Generator) -> tuple[float, bool, bool]:
        step = self._env.step(self._first_action + action)
        self._observation, reward, terminated, truncated, self._info = step
        if type(reward) is not float:
            reward = number("the environment's reward", reward, -LARGEST_VALUE, LARGEST_VALUE)
        self._cut = bool(truncated)
        return reward, bool(terminated), self._cut

    def observe(self) -> Any:
        return self._observation

    def restrict(self, values: np.ndarray) -> None:
        for holder in self._info, self._observation:
            mask = holder.get("action_mask") if isinstance(holder, dict) else None
            if mask is not None and (np.any(mask) or not self._cut):  # at a limit, none may be left
                values[~allowed_by(mask, len(values), "the environment's action_mask")] = -math.inf
