"""The operant conditioning benchmark as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from swiftgq.compiled import kernel
from swiftgq.environments.operant import Benchmark, act, new_benchmark, observe
from swiftgq.library.checks import whole


@kernel
def _step(benchmark: Benchmark, rng: np.random.Generator, action: int) -> tuple[int, float]:
    act(benchmark, action)
    active, reward = observe(benchmark, rng)
    return len(active), reward


class OperantConditioningEnv(gymnasium.Env):
    """A continuing task: it never terminates. `info["active"]` lists the observation's ones."""

    def __init__(self, n_features: int = 60_000, n_cues: int = 2, n_action_bits: int = 2) -> None:
        n_action_bits = whole("n_action_bits", n_action_bits, 1, 30)
        self._n_cues = whole("n_cues", n_cues, 1, n_action_bits)
        self._n_features = whole("n_features", n_features, n_action_bits + 1, 2**30)
        self._n_actions = 2**n_action_bits
        self._benchmark: Benchmark | None = None
        self.observation_space = gymnasium.spaces.MultiBinary(self._n_features)
        self.action_space = gymnasium.spaces.Discrete(self._n_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._benchmark = new_benchmark(self._n_features, self._n_cues, self.np_random)
        observation, *_, info = self.step(0)
        return observation, info

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if self._benchmark is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        action = whole("action", action, 0, self._n_actions - 1)
        count, reward = _step(self._benchmark, self.np_random, action)
        active = self._benchmark.active[:count].astype(np.int64)
        observation = np.zeros(self._n_features, np.int8)
        observation[active] = 1
        return observation, reward, False, False, {"active": active}


gymnasium.register("swiftgq/OperantConditioning-v0", f"{__name__}:OperantConditioningEnv")
