"""Tasks as Gymnasium environments, for its wrappers, vector environments and `gymnasium.make`."""

from array import array
from typing import Any

import gymnasium
import numpy as np

from swiftgq._support.checks import whole_number
from swiftgq.environments.acrobot import Acrobot
from swiftgq.environments.cart_pole import CartPole
from swiftgq.environments.mountain_car import MountainCar
from swiftgq.environments.operant import OperantConditioning
from swiftgq.environments.task import Observation, Task, as_seen


class TaskEnv(gymnasium.Env):
    """Any `Task`. Its step limit is left to Gymnasium's `TimeLimit`."""

    def __init__(self, task: Task, render_mode: None = None) -> None:
        if render_mode is not None:
            raise ValueError(f"render_mode must be None, not {render_mode!r}: nothing is drawn")
        self.task, self._started = task, False
        self.observation_space, self.action_space = task.observation_space, task.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._started = True
        return self._shown(self.task.start(self.np_random))

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("call reset before step")
        action = whole_number("action", action, 0, self.task.n_actions - 1)
        observation, reward, terminated = self.task.advance(action, self.np_random)
        shown, info = self._shown(observation)
        return shown, float(reward), bool(terminated), False, info

    def _shown(self, observation: Observation) -> tuple[np.ndarray, dict[str, Any]]:
        return as_seen(observation), {}


class OperantConditioningEnv(TaskEnv):
    """Its observations are dense, and `info["active"]` lists their ones. It never terminates."""

    task: OperantConditioning

    def __init__(
        self,
        n_features: int = 60_000,
        n_cues: int = 2,
        n_action_bits: int = 2,
        render_mode: None = None,
    ) -> None:
        super().__init__(OperantConditioning(n_features, n_cues, n_action_bits), render_mode)

    def _shown(self, observation: Observation) -> tuple[np.ndarray, dict[str, Any]]:
        active, dense = observation.indices.astype(np.int64), np.zeros(self.task.n_features, "i1")
        dense[active] = 1
        # Vector environments would try to stack NumPy arrays, whatever their lengths.
        return dense, {"active": array("q", active.tobytes())}


def _register(kind: type[Task]) -> None:
    def make(**options: Any) -> gymnasium.Env:
        return TaskEnv(kind(), **options)

    gymnasium.register(f"swiftgq/{kind.__name__}-v0", make, max_episode_steps=kind.step_limit)


for _kind in MountainCar, CartPole, Acrobot:
    _register(_kind)
gymnasium.register("swiftgq/OperantConditioning-v0", f"{__name__}:OperantConditioningEnv")
