"""TD, GTD, TDRC and emphatic TD: the settings of the update in `state_values`."""

from typing import Any, ClassVar

import numpy as np

from swiftgq.learners.gq import storage
from swiftgq.learners.gq.kernel import RECORD_SIZE, THETA, GQState
from swiftgq.learners.gq.prediction import weights_of
from swiftgq.learners.gq.state_values import LASTING, TDState, new_td_state
from swiftgq.learners.gq.step_sizes import PREDICTION_RATIO, STATE_VALUE_SHARE, rates, set_rates
from swiftgq.learners.learner import Arrays, copies, require, stored
from swiftgq.learners.predictor import Predictor
from swiftgq.learners.settings import rate, setting, step_size, with_settings
from swiftgq.learners.traces import IMPORTANCE, RETRACE, TREE_BACKUP

_FAMILIES = {"importance": IMPORTANCE, "v_trace": RETRACE, "tree_backup": TREE_BACKUP}


def _trace(name: str, value: Any) -> str:
    if not isinstance(value, str) or value not in _FAMILIES:
        raise ValueError(f"{name} must be one of {', '.join(_FAMILIES)}, not {value!r}")
    return value


@with_settings
class OffPolicyPredictor(Predictor):
    """Without an `alpha`, the step size is a share of 1/‖x‖² that allows for the ratios."""

    _PRECISION = np.float64
    _ADVICE = "try a smaller alpha or lambda_, or off-policy GTD, TDRC or EmphaticTD"
    _BETA_RATIO: ClassVar[float] = 0  # β/α, unless β is given
    off_policy = True

    alpha: float | None = setting(step_size, default=None)

    def _rule(self) -> dict[str, float]:
        """What makes each algorithm: fields of the state's `rule`."""
        return {}

    def _write_settings(self, state: TDState) -> None:
        set_rates(state, rates(self.settings, STATE_VALUE_SHARE, self._BETA_RATIO))
        for name, value in ({"family": IMPORTANCE} | self._rule()).items():
            state.rule[name] = value

    def _new_state(self) -> TDState:
        self._write_settings(state := new_td_state(self.n_features))
        return state

    def _apply_settings(self) -> None:
        super()._apply_settings()
        self._write_settings(self.state)

    def _set_weights(self, weights: np.ndarray) -> None:
        self.state.gq.records[THETA::RECORD_SIZE] = weights

    def _arrays(self) -> Arrays:
        *gq, (rule,), indices, values = copies(*self.state.gq, *self.state[2:])
        held = {"held_indices": indices[: rule["n_held"]], "held_values": values[: rule["n_held"]]}
        return storage.arrays_of(GQState(*gq)) | held | {n: np.array(rule[n]) for n in LASTING}

    def _restored(self, arrays: Arrays) -> TDState:
        state = self._new_state()
        storage.restore(state.gq, arrays)
        indices = stored(arrays, "held_indices", np.int32, -1)
        require(((indices >= 0) & (indices < self.n_features)).all(), "a feature is out of range")
        state.held_indices[: len(indices)], state.rule["n_held"] = indices, len(indices)
        state.held_values[: len(indices)] = stored(arrays, "held_values", np.float64, len(indices))
        for name in LASTING:
            state.rule[name] = stored(arrays, name, np.float64)
        return state

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot, by feature."""
        weights_of(self.state.gq, out := np.empty(self.n_features))
        return self._snapshot(out)

    @property
    def step_sizes(self) -> np.ndarray:
        """The present α, in the shape of `weights`."""
        return self._snapshot(np.full(self.n_features, self.state.scalars["alpha"][0]))


@with_settings
class TD(OffPolicyPredictor):
    """TD(λ) with accumulating traces. Off-policy, each error is weighted by ρ, and `trace` says
    what the trace is: ρ for `importance`, min(1, ρ) for `v_trace`, or π for `tree_backup`."""

    trace: str = setting(_trace, default="importance")

    def _rule(self) -> dict[str, float]:
        return {"family": _FAMILIES[self.trace]}

    @property
    def _needs_target(self) -> bool:
        return self.trace == "tree_backup"


@with_settings
class GTD(OffPolicyPredictor):
    """GTD(λ) (Maei 2011), which at λ = 0 is TDC. `beta` is the step size of its second weights,
    and half of α unless given."""

    _ADVICE = "try a smaller alpha or lambda_, or a beta nearer to alpha"
    _BETA_RATIO = PREDICTION_RATIO

    beta: float | None = setting(step_size, default=None)


@with_settings
class TDRC(OffPolicyPredictor):
    """TD with regularized corrections (Ghiassian et al. 2020): GTD(λ) whose second weights decay
    by `beta`·`regularization` at each step. `beta` is α unless given."""

    _ADVICE = "try a smaller alpha, lambda_ or regularization"
    _BETA_RATIO = 1

    beta: float | None = setting(step_size, default=None)
    regularization: float = setting(rate, default=1.0)

    def _rule(self) -> dict[str, float]:
        return {"regularization": self.regularization}


@with_settings
class EmphaticTD(OffPolicyPredictor):
    """Emphatic TD(λ) (Sutton, Mahmood and White 2016), with an interest of 1 in every state."""

    _ADVICE = "try a smaller alpha"

    def _rule(self) -> dict[str, float]:
        return {"emphatic": True}
