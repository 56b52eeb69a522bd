"""Parts of the control loop, for when it runs in Python."""

import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import vector
from swiftgq._support.errors import DivergenceError
from swiftgq.environments.task import Observation, Task, as_seen
from swiftgq.jit import kernel
from swiftgq.jit.objects import Object, as_array, as_index, as_number, elements
from swiftgq.jit.pinned import Pinned, unpin
from swiftgq.learners.agent import Agent
from swiftgq.learners.policies import EpsilonGreedy, Softmax, choose


class ControlLearner(Protocol):
    """What `train` asks of a learner."""

    def action_values(self, features: Any, /) -> ArrayLike: ...
    def learn(self, features: Any, reward: float, action: int, /) -> object: ...
    def end_episode(self, reward: float, /) -> object: ...
    def reset_traces(self) -> object: ...


@kernel
def _choose(handle: Any, step: Object, values: Object, uniform: Object, chances: Object) -> int:
    given, out = elements(as_array(values), np.float64), elements(as_array(chances), np.float64)
    return choose(unpin(handle), as_index(step), given, as_number(uniform), out)


class PythonPolicy:
    def __init__(self, policy: EpsilonGreedy | Softmax) -> None:
        self._pinned = Pinned(policy)
        self._choose, self._handle = self._pinned[_choose], self._pinned.handle

    def choose(self, step: int, values: np.ndarray, uniform: float, chances: np.ndarray) -> int:
        return self._choose(self._handle, step, values, uniform, chances)


class PythonCoder:
    def __init__(self, function: Callable[[Observation], Any]) -> None:
        self._function = function

    def encode(self, observation: Observation) -> Any:
        return self._function(observation)


class PythonLearner:
    """Our learners tell their TD error. For any other, the value of its action stands for one."""

    def __init__(self, agent: Any, policy: EpsilonGreedy | Softmax) -> None:
        self._agent, self._ours = agent, isinstance(agent, Agent)
        # Only some learners look at the other actions, and most of those know the policy already.
        self._needs_mask = self._ours and agent.weighs_actions
        rate = getattr(agent, "exploration_rate", None)
        knows = rate is None or (type(policy) is EpsilonGreedy and policy[0][:2] == (rate, rate))
        self._needs_policy = self._needs_mask and not knows

    def evaluate(self, features: Any, out: np.ndarray) -> None:
        values = self._agent.action_values(features)
        if type(values) is not np.ndarray or values.shape != out.shape:
            values = vector("the agent's action_values", values, len(out))
        out[...] = values
        if not math.isfinite(sum(values.tolist())):
            raise DivergenceError("the agent has diverged: its action values are not finite")

    def update(self, step: tuple[Any, ...]) -> float:
        features, reward, _, action, values, behaviour, _ = step
        if not self._ours:
            self._agent.learn(features, reward, action)
            return values.item(action)
        told: dict[str, Any] = {"behaviour": behaviour} if self._needs_policy else {}
        if self._needs_mask and -math.inf in values.tolist():
            told["mask"] = values > -math.inf
        return getattr(self._agent.learn(features, reward, action, **told), "td_error", 0.0)

    def finish(self, reward: float) -> float:
        return getattr(self._agent.end_episode(reward), "td_error", 0.0)

    def forget(self) -> None:
        self._agent.reset_traces()


class PythonTask:
    def __init__(self, task: Task) -> None:
        self._task = task

    def start(self, rng: np.random.Generator) -> Observation:
        return as_seen(self._task.start(rng))

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Observation, float, bool]:
        observation, reward, terminated = self._task.advance(action, rng)
        return as_seen(observation), float(reward), terminated
