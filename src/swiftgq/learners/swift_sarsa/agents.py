"""Swift-Sarsa, and True Online Sarsa(λ), which is its kernel with the adaptation turned off."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.jit import kernel
from swiftgq.learners.agent import Agent
from swiftgq.learners.learner import Arrays, starting_weights
from swiftgq.learners.swift_sarsa import format_1, storage
from swiftgq.learners.swift_sarsa.kernel import SwiftState, new_swift_state, read_step_sizes
from swiftgq.learners.swift_sarsa.state import MAX_PAIRS, SMALLEST, cells, n_cells
from swiftgq.learners.swift_sarsa.weights import by_cell, read_weights

_read_weights, _read_step_sizes = kernel(read_weights.py_func), kernel(read_step_sizes.py_func)


class _SwiftAgent(Agent):
    __slots__ = ()
    _VERSION = 2
    _PRECISION = np.float32

    def _rates(self) -> dict[str, Any]:
        """The kernel's settings, besides the sizes and λ."""
        raise NotImplementedError

    def _new_state(self, initial_weights: Any, arrays: Arrays | None) -> SwiftState:
        n_actions, n_features = self._shape
        if n_features * n_actions > MAX_PAIRS:
            raise ValueError(f"n_features × n_actions must be at most {MAX_PAIRS:,}")
        rates = self._rates() | {"lambda_": self._settings["lambda_"]}
        if arrays is not None:
            return storage.restored(n_features, n_actions, rates, arrays)
        state = new_swift_state(n_features, n_actions, **rates)
        if initial_weights is not None:
            weights = starting_weights(initial_weights, self._shape)
            by_cell(state.weights.numbers, n_actions)[0][:, cells(n_features)] = weights
        return state

    def _arrays(self) -> Arrays:
        return storage.arrays_of(self.state)

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot, of shape (n_actions, n_features)."""
        _read_weights(self.state.weights, out := np.empty(self._shape, np.float32))
        return self._snapshot(out)

    @property
    def step_sizes(self) -> np.ndarray:
        """A read-only snapshot, of shape (n_actions, n_features)."""
        n_actions, n_features = self._shape
        out = np.empty((n_cells(n_features), n_actions), np.float32)
        _read_step_sizes(self.state, out.reshape(-1))
        return self._snapshot(out[cells(n_features)].T)


def _initial(step_size: float | None) -> float:
    return 0.0 if step_size is None else max(step_size, SMALLEST)


class SwiftSarsa(_SwiftAgent, public=True):
    """Linear on-policy control that adapts a step size for each weight (arXiv:2507.19539).

    With one action this is SwiftTD. Without an `initial_step_size`, it is 0.1/‖φ‖² of the first
    features. `max_step_size` (the paper's η) bounds each step size and also their sum over the
    active features. While that bound binds, each active step size is multiplied by
    `step_size_decay`, and its memory of past gradients is cleared if `reset_when_bounded`.
    """

    __slots__ = ()
    _ADVICE = "try a smaller max_step_size, or smaller rewards or values"

    def __init__(
        self,
        n_features: int,
        n_actions: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        initial_step_size: float | None = None,
        meta_step_size: float = 1e-3,
        max_step_size: float = 0.5,
        min_step_size: float = math.exp(-15),
        step_size_decay: float = 0.999,
        reset_when_bounded: bool = True,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self._set_up(locals())

    def _rates(self) -> dict[str, Any]:
        s = self._settings
        if s["min_step_size"] > s["max_step_size"]:
            raise ValueError(f"min_step_size must be at most max_step_size, {s['max_step_size']:g}")
        as_given = "meta_step_size", "max_step_size", "step_size_decay", "reset_when_bounded"
        return {n: s[n] for n in as_given} | {
            "initial_step_size": _initial(s["initial_step_size"]),
            "min_step_size": max(s["min_step_size"], SMALLEST),
            "log_step_size_decay": math.log(s["step_size_decay"]),
        }

    @classmethod
    def _from_format_1(cls, settings: dict[str, Any], arrays: Arrays) -> tuple[Any, Arrays]:
        return settings | {"reset_when_bounded": True}, format_1.converted(settings, arrays)


class TrueOnlineSarsa(_SwiftAgent, public=True):
    """True Online Sarsa(λ) (van Seijen et al. 2016), with one fixed step size.

    Without an `alpha`, it is 0.1/‖φ‖² of the first features, and a later step at which α‖φ‖² would
    exceed 1 is shortened to that.
    """

    __slots__ = ()
    _ADVICE = "try a smaller alpha"

    def __init__(
        self,
        n_features: int,
        n_actions: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        alpha: float | None = None,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self._set_up(locals())

    def _rates(self) -> dict[str, Any]:
        alpha = self._settings["alpha"]
        limits = {"min_step_size": SMALLEST, "max_step_size": 1 if alpha is None else 1 / SMALLEST}
        return limits | {"initial_step_size": _initial(alpha), "step_size_decay": 1}
