"""Swift-Sarsa for use from Python."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.algorithms.swift_sarsa import action_values, learn, read_pairs
from swiftgq.algorithms.swift_state import MAX_ACTIVE, MAX_PAIRS, SwiftState, new_swift_state
from swiftgq.compiled import typed_once
from swiftgq.library.checks import DivergenceError, number, whole
from swiftgq.library.features import LARGEST_VALUE, FeatureBuffer
from swiftgq.library.saving import Saveable

_DIVERGED = "Swift-Sarsa has diverged: try a smaller max_step_size, or smaller rewards or values"


@typed_once
def _evaluate(
    state: SwiftState, indices: np.ndarray, values: np.ndarray, count: int, out: np.ndarray
) -> bool:
    action_values(state, indices[:count], values, 0, out)
    return not state.scalars[0].diverged and math.isfinite(out.sum())


@typed_once
def _learn(
    state: SwiftState,
    indices: np.ndarray,
    values: np.ndarray,
    count: int,
    reward: float,
    gamma: float,
    action: int,
    known: np.ndarray,
    is_known: bool,
) -> bool:
    if not is_known:
        action_values(state, indices[:count], values, action, known[action : action + 1])
    learn(state, indices[:count], values, reward, gamma, action, known[action])
    return not state.scalars[0].diverged


class SwiftSarsa(Saveable):
    """Linear on-policy control that adapts a step size for each weight (arXiv:2507.19539).

    Features are given as `indices`, in any order, and `values`; no `values` means ones. A repeated
    index counts as the sum of its values. With one action this is SwiftTD.

    `max_step_size` (the paper's η) bounds each step size and also their sum over the active
    features. While that bound binds, each active step size is multiplied by `step_size_decay`.
    """

    __slots__ = ("_features", "_is_known", "_known")
    _KIND = "SwiftSarsa"
    _LASTING = ("scalars", "weights", "last_h", "ledger", "history", "live")

    def __init__(
        self,
        n_features: int,
        n_actions: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        initial_step_size: float = 1e-7,
        meta_step_size: float = 1e-3,
        max_step_size: float = 0.1,
        min_step_size: float = math.exp(-15),
        step_size_decay: float = 0.999,
    ) -> None:
        n_actions = whole("n_actions", n_actions, 1, MAX_PAIRS)
        max_step_size = number("max_step_size", max_step_size, 0, LARGEST_VALUE, above=True)
        self._set_up(
            {
                "n_features": whole("n_features", n_features, 1, MAX_PAIRS // n_actions),
                "n_actions": n_actions,
                "gamma": number("gamma", gamma, 0, 1),
                "lambda_": number("lambda_", lambda_, 0, 1),
                "initial_step_size": number(
                    "initial_step_size", initial_step_size, 0, LARGEST_VALUE, above=True
                ),
                "meta_step_size": number("meta_step_size", meta_step_size, 0, LARGEST_VALUE),
                "max_step_size": max_step_size,
                "min_step_size": number("min_step_size", min_step_size, 0, max_step_size),
                "step_size_decay": number("step_size_decay", step_size_decay, 0, 1, above=True),
            }
        )

    def _set_up(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._state = new_swift_state(**{k: v for k, v in settings.items() if k != "gamma"})
        self._features = FeatureBuffer(settings["n_features"], np.float32)
        # The action values of the buffer's features, which spare `learn` a pass over them.
        self._known, self._is_known = np.zeros(settings["n_actions"]), False

    def _see(self, indices: ArrayLike, values: ArrayLike | None) -> FeatureBuffer:
        features = self._features
        self._is_known &= features.fill(indices, values)
        if features.count > MAX_ACTIVE:
            raise ValueError(f"indices may name at most {MAX_ACTIVE:,} features a step")
        return features

    def action_values(self, indices: ArrayLike, values: ArrayLike | None = None) -> np.ndarray:
        """The value of each action for these features."""
        seen = self._see(indices, values)
        if not _evaluate(self._state, seen.indices, seen.values, seen.count, self._known):
            raise DivergenceError(_DIVERGED)
        self._is_known = True
        return self._known.copy()

    def learn(
        self,
        indices: ArrayLike,
        reward: float,
        action: int,
        values: ArrayLike | None = None,
        gamma: float | None = None,
    ) -> None:
        """Take one step. `reward` arrived together with these features, and `gamma` discounts the
        transition that led to them; `action` is the one chosen for them."""
        reward = number("reward", reward, -LARGEST_VALUE, LARGEST_VALUE)
        action = whole("action", action, 0, len(self._known) - 1)
        gamma = self._settings["gamma"] if gamma is None else number("gamma", gamma, 0, 1)
        seen = self._see(indices, values)
        is_known, self._is_known = self._is_known, False
        features = seen.indices, seen.values, seen.count
        if not _learn(self._state, *features, reward, gamma, action, self._known, is_known):
            raise DivergenceError(_DIVERGED)

    def end_episode(self, reward: float) -> None:
        """Credit the last reward, with nothing to bootstrap from, and clear the traces."""
        self.learn((), reward, 0, gamma=0)

    def reset_traces(self) -> None:
        """Forget the episode so far and change no weight. At a time limit, call `learn` with the
        last features and then this."""
        self._state.scalars[["v_old", "v_delta"]] = 0, 0
        self.end_episode(0)

    def _read(self) -> np.ndarray:
        n_features, n_actions = self._settings["n_features"], self._settings["n_actions"]
        both = np.empty((2, n_features * n_actions), np.float32)
        read_pairs(self._state, *both)
        if self._state.scalars["diverged"][0] or not np.isfinite(both).all():
            raise DivergenceError(_DIVERGED)
        both.flags.writeable = False  # it is a copy, so a write would be lost
        return both.reshape(2, n_features, n_actions).transpose(0, 2, 1)

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot, of shape (n_actions, n_features)."""
        return self._read()[0]

    @property
    def step_sizes(self) -> np.ndarray:
        """A read-only snapshot, of shape (n_actions, n_features)."""
        return self._read()[1]
