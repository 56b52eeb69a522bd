"""Swift-Sarsa, and True Online Sarsa(λ), which is its kernel with the adaptation turned off."""

from functools import partial

import numpy as np

from swiftgq._support.checks import flag
from swiftgq.jit import kernel
from swiftgq.learners.agent import Agent
from swiftgq.learners.learner import Arrays, Learner, Settings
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
from swiftgq.learners.swift_sarsa.defaults import swift_rates, true_online_rates
from swiftgq.learners.swift_sarsa.kernel import SwiftState, new_swift_state, read_step_sizes
from swiftgq.learners.swift_sarsa.state import MAX_PAIRS, cells, n_cells
from swiftgq.learners.swift_sarsa.weights import by_cell, read_weights

_read_weights, _read_step_sizes = kernel(read_weights.py_func), kernel(read_step_sizes.py_func)


class _OnSwiftKernel(Learner):
    """Any learner whose state is a `SwiftState`."""

    _PRECISION = np.float32
    n_actions: int
    lambda_: float

    def _rates(self) -> dict[str, float]:
        """The kernel's settings, besides the sizes and λ."""
        raise NotImplementedError

    def _check_together(self) -> None:
        if self.n_features * self.n_actions > MAX_PAIRS:
            raise ValueError(f"n_features × n_actions must be at most {MAX_PAIRS:,}")

    def _new_state(self) -> SwiftState:
        rates = self._rates() | {"lambda_": self.lambda_}
        return new_swift_state(self.n_features, self.n_actions, rates)

    def _set_weights(self, weights: np.ndarray) -> None:
        numbers = self.state.memory.weights.numbers
        by_cell(numbers, self.n_actions)[0][:, cells(self.n_features)] = weights

    def _apply_settings(self) -> None:
        super()._apply_settings()
        self.state.scalars["lambda_"] = self.lambda_

    def _restored(self, arrays: Arrays) -> SwiftState:
        rates = self._rates() | {"lambda_": self.lambda_}
        return storage.restored(self.n_features, self.n_actions, rates, arrays)

    def _arrays(self) -> Arrays:
        return storage.arrays_of(self.state.memory)

    @classmethod
    def _from_format_2(cls, settings: Settings, arrays: Arrays) -> tuple[Settings, Arrays]:
        return settings, storage.from_format_2(arrays)

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot, by action and feature."""
        out = np.empty((self.n_actions, self.n_features), np.float32)
        _read_weights(self.state.memory.weights, out)
        return self._snapshot(out.reshape(self._shape))

    @property
    def step_sizes(self) -> np.ndarray:
        """A read-only snapshot, in the shape of `weights`."""
        out = np.empty((self.n_actions, n_cells(self.n_features)), np.float32)
        _read_step_sizes(self.state.memory, out.reshape(-1))
        return self._snapshot(out[:, cells(self.n_features)].reshape(self._shape))

    @property
    def bounded_steps(self) -> int:
        """How many steps the bound has shortened."""
        return int(self.state.scalars["bounded_steps"][0])


_decay = partial(fraction, above=True)


@with_settings
class SwiftLearner(_OnSwiftKernel):
    """The settings that Swift-Sarsa and SwiftTD share. None asks for a rule of `defaults`."""

    _ADVICE = "try a smaller max_step_size, or smaller rewards or values"

    initial_step_size: float | None = setting(or_none(positive), default=None, fixed=True)
    meta_step_size: float | None = setting(or_none(rate), default=None, fixed=True)
    max_step_size: float | None = setting(or_none(positive), default=None, fixed=True)
    min_step_size: float | None = setting(or_none(rate), default=None, fixed=True)
    step_size_decay: float | None = setting(or_none(_decay), default=None, fixed=True)
    reset_when_bounded: bool = setting(flag, default=True, fixed=True)

    def _rates(self) -> dict[str, float]:
        return swift_rates(
            initial_step_size=self.initial_step_size,
            meta_step_size=self.meta_step_size,
            max_step_size=self.max_step_size,
            min_step_size=self.min_step_size,
            step_size_decay=self.step_size_decay,
            reset_when_bounded=self.reset_when_bounded,
        )


@with_settings
class SwiftSarsa(SwiftLearner, Agent):
    """Linear on-policy control that adapts a step size for each weight (arXiv:2507.19539).

    `max_step_size` (the paper's η) bounds each step size and also their sum over the active
    features. While that bound binds, each active step size is multiplied by `step_size_decay`, and
    its memory of past gradients is cleared if `reset_when_bounded`.

    A setting that you give is the paper's. The defaults are our addition: they follow the sizes of
    the features and of the TD errors, so they suit any units. docs/tuning.md has the rules.
    """

    @classmethod
    def _from_format_1(cls, settings: Settings, arrays: Arrays) -> tuple[Settings, Arrays]:
        return settings | {"reset_when_bounded": True}, format_1.converted(settings, arrays)


@with_settings
class TrueOnlineSarsa(_OnSwiftKernel, Agent):
    """True Online Sarsa(λ) (van Seijen et al. 2016), with one step size.

    Without an `alpha`, it is 0.1 over the usual ‖φ‖², and a step at which α‖φ‖² would exceed 1 is
    shortened to that.
    """

    _ADVICE = "try a smaller alpha"

    alpha: float | None = setting(step_size, default=None, fixed=True)

    def _rates(self) -> dict[str, float]:
        return true_online_rates(self.alpha)
