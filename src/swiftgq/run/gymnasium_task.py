"""A Gymnasium environment as the control loop's task, and its observations as features."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from swiftgq._support.checks import number
from swiftgq.environments.task import Observation
from swiftgq.learners.policies import allowed_by


class GymnasiumTask:
    """It is seeded at its first reset only, so that its episodes differ."""

    def __init__(self, env: Any, action_mask: bool) -> None:
        from gymnasium import Env, spaces

        if not isinstance(env, Env):
            raise TypeError(
                f"env must be one Gymnasium environment, its id, or a Task; not {env!r}"
            )
        if not isinstance(env.action_space, spaces.Discrete):
            raise ValueError(f"env must have Discrete actions, not {env.action_space}")
        self.env, self.n_actions = env, int(env.action_space.n)
        self._first_action, self._masked = int(env.action_space.start), action_mask
        self._seeded = self._cut = False
        self._observation: Observation = None
        self._info: Mapping[str, Any] = {}

    def start(self, rng: np.random.Generator) -> Observation:
        seed, self._seeded = None if self._seeded else int(rng.integers(2**31)), True
        (self._observation, self._info), self._cut = self.env.reset(seed=seed), False
        return self._observation

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Observation, float, bool]:
        step = self.env.step(self._first_action + action)
        self._observation, reward, terminated, self._cut, self._info = step
        if type(reward) is not float:
            plain = isinstance(reward, int | np.number)
            reward = float(reward) if plain else number("the environment's reward", reward)
        return self._observation, reward, terminated

    def restrict(self, values: np.ndarray, truncated: bool) -> bool:
        truncated = truncated or self._cut
        for holder in (self._info, self._observation) if self._masked else ():
            mask = holder.get("action_mask") if isinstance(holder, dict) else None
            if mask is not None and (np.any(mask) or not truncated):  # there, none may be left
                try:
                    allowed = allowed_by(mask, len(values), "the environment's action_mask")
                except ValueError as error:
                    raise ValueError(f"{error}. To ignore it, give action_mask=False") from None
                values[~allowed] = -math.inf
        return truncated


def _flatten(space: Any, observation: Observation) -> np.ndarray:
    """Gymnasium's own `flatten` would round each number to its space's declared type."""
    from gymnasium import spaces

    if isinstance(space, spaces.Box):
        return np.ravel(observation)
    if isinstance(space, spaces.Dict):
        return np.concatenate([_flatten(part, observation[key]) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return np.concatenate([_flatten(*both) for both in zip(space, observation, strict=True)])
    return np.asarray(spaces.flatten(space, observation))


def _is_numeric(space: Any) -> bool:
    from gymnasium import spaces

    if isinstance(space, spaces.Dict | spaces.Tuple):
        return all(map(_is_numeric, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(
        space, spaces.Box | spaces.Discrete | spaces.MultiBinary | spaces.MultiDiscrete
    )


def flattener(space: Any) -> tuple[Callable[[Observation], Any], int]:
    """A function that makes an observation its own features, and how many those are."""
    from gymnasium import spaces

    if not _is_numeric(space):
        raise ValueError(
            "these observations are not all numbers, so give features: a function from an "
            f"observation to a feature vector. The observation space is {space}"
        )

    def one_hot(observation: int) -> tuple[np.ndarray, None]:
        return np.array([observation - space.start]), None

    def dense(observation: Observation) -> np.ndarray:
        flat = _flatten(space, observation)
        return flat if flat.dtype.kind in "bf" else flat.astype(np.float64)

    return one_hot if isinstance(space, spaces.Discrete) else dense, spaces.flatdim(space)
