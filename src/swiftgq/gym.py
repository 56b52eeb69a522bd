"""The operant conditioning benchmark as a Gymnasium environment."""

from array import array
from typing import Any

import gymnasium
import numpy as np

from swiftgq._support.checks import whole
from swiftgq.environments.operant import OperantConditioning
from swiftgq.run.adapters import advance_task, reset_task


class OperantConditioningEnv(gymnasium.Env):
    """A continuing task: it never terminates. `info["active"]` lists the observation's ones."""

    def __init__(
        self,
        n_features: int = 60_000,
        n_cues: int = 2,
        n_action_bits: int = 2,
        render_mode: None = None,
    ) -> None:
        if render_mode is not None:
            raise ValueError(f"render_mode must be None, not {render_mode!r}: nothing is drawn")
        self._task, self._started = OperantConditioning(n_features, n_cues, n_action_bits), False
        self.observation_space = gymnasium.spaces.MultiBinary(self._task.n_features)
        self.action_space = gymnasium.spaces.Discrete(self._task.n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        reset_task(self._task.state, self.np_random)
        self._started = True
        return self._seen()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("call reset before step")
        action = whole("action", action, 0, self._task.n_actions - 1)
        reward = advance_task(self._task.state, action, self.np_random)[0]
        observation, info = self._seen()
        return observation, reward, False, False, info

    def _seen(self) -> tuple[np.ndarray, dict[str, Any]]:
        active = self._task.state.observe().indices.astype(np.int64)
        observation = np.zeros(self._task.n_features, np.int8)
        observation[active] = 1
        # Vector environments would try to stack NumPy arrays, whatever their lengths.
        return observation, {"active": array("q", active.tobytes())}


gymnasium.register("swiftgq/OperantConditioning-v0", f"{__name__}:OperantConditioningEnv")
