"""Swift-Sarsa, and True Online Sarsa(λ), which is its kernel with the adaptation turned off."""

import math
from functools import partial
from typing import Any

import numpy as np

from swiftgq._support.checks import flag
from swiftgq.jit import kernel
from swiftgq.learners.agent import Agent
from swiftgq.learners.learner import Arrays, Settings
from swiftgq.learners.settings import (
    fraction,
    or_none,
    positive,
    rate,
    setting,
    step_size,
    with_settings,
)
from swiftgq.learners.swift_sarsa import format_1, storage
from swiftgq.learners.swift_sarsa.kernel import SwiftState, new_swift_state, read_step_sizes
from swiftgq.learners.swift_sarsa.state import MAX_PAIRS, SMALLEST, cells, n_cells
from swiftgq.learners.swift_sarsa.weights import by_cell, read_weights

_read_weights, _read_step_sizes = kernel(read_weights.py_func), kernel(read_step_sizes.py_func)


class _SwiftAgent(Agent):
    _PRECISION = np.float32

    def _rates(self) -> dict[str, Any]:
        """The kernel's settings, besides the sizes and λ."""
        raise NotImplementedError

    def _check_together(self) -> None:
        if self.n_features * self.n_actions > MAX_PAIRS:
            raise ValueError(f"n_features × n_actions must be at most {MAX_PAIRS:,}")

    def _new_state(self) -> SwiftState:
        return new_swift_state(
            self.n_features, self.n_actions, lambda_=self.lambda_, **self._rates()
        )

    def _set_weights(self, weights: np.ndarray) -> None:
        by_cell(self.state.weights.numbers, self.n_actions)[0][:, cells(self.n_features)] = weights

    def _apply_settings(self) -> None:
        super()._apply_settings()
        self.state.scalars["lambda_"] = self.lambda_

    def _restored(self, arrays: Arrays) -> SwiftState:
        rates = self._rates() | {"lambda_": self.lambda_}
        return storage.restored(self.n_features, self.n_actions, rates, arrays)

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


def _initial(given: float | None) -> float:
    return 0.0 if given is None else max(given, SMALLEST)


@with_settings
class SwiftSarsa(_SwiftAgent):
    """Linear on-policy control that adapts a step size for each weight (arXiv:2507.19539).

    With one action this is SwiftTD. Without an `initial_step_size`, it is 0.1/‖φ‖² of the first
    features. `max_step_size` (the paper's η) bounds each step size and also their sum over the
    active features. While that bound binds, each active step size is multiplied by
    `step_size_decay`, and its memory of past gradients is cleared if `reset_when_bounded`.
    """

    _ADVICE = "try a smaller max_step_size, or smaller rewards or values"

    initial_step_size: float | None = setting(or_none(positive), default=None, fixed=True)
    meta_step_size: float = setting(rate, default=1e-3, fixed=True)
    max_step_size: float = setting(positive, default=0.5, fixed=True)
    min_step_size: float = setting(rate, default=math.exp(-15), fixed=True)
    step_size_decay: float = setting(partial(fraction, above=True), default=0.999, fixed=True)
    reset_when_bounded: bool = setting(flag, default=True, fixed=True)

    def _check_together(self) -> None:
        super()._check_together()
        if self.min_step_size > self.max_step_size:
            raise ValueError(f"min_step_size must be at most max_step_size, {self.max_step_size:g}")

    def _rates(self) -> dict[str, Any]:
        s = self.settings
        as_given = "meta_step_size", "max_step_size", "step_size_decay", "reset_when_bounded"
        return {n: s[n] for n in as_given} | {
            "initial_step_size": _initial(s["initial_step_size"]),
            "min_step_size": max(s["min_step_size"], SMALLEST),
            "log_step_size_decay": math.log(s["step_size_decay"]),
        }

    @classmethod
    def _from_format_1(cls, settings: Settings, arrays: Arrays) -> tuple[Settings, Arrays]:
        return settings | {"reset_when_bounded": True}, format_1.converted(settings, arrays)


@with_settings
class TrueOnlineSarsa(_SwiftAgent):
    """True Online Sarsa(λ) (van Seijen et al. 2016), with one fixed step size.

    Without an `alpha`, it is 0.1/‖φ‖² of the first features, and a later step at which α‖φ‖² would
    exceed 1 is shortened to that.
    """

    _ADVICE = "try a smaller alpha"

    alpha: float | None = setting(step_size, default=None, fixed=True)

    def _rates(self) -> dict[str, Any]:
        alpha = self.alpha
        limits = {"min_step_size": SMALLEST, "max_step_size": 1 if alpha is None else 1 / SMALLEST}
        return limits | {"initial_step_size": _initial(alpha), "step_size_decay": 1}
