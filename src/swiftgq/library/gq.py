"""GQ(σ,λ) for use from Python."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.algorithms.gq import Features, GQState, flush, learn, new_gq_state, read_weights, value
from swiftgq.compiled import typed_once
from swiftgq.library.checks import DivergenceError, finite_vector, number, vector, whole
from swiftgq.library.features import FeatureBuffer
from swiftgq.library.saving import Saveable

MAX_FEATURES = 2**30
_DIVERGED = "GQ(σ,λ) has diverged: try a smaller alpha or lambda_, or a beta above 0"
_ARGUMENTS = ("features", "next_features", "expected_next_features")


@typed_once
def _learn(
    state: GQState,
    features: Features,
    following: Features,
    expected: Features,
    reward: float,
    sigma: float,
    gamma: float,
) -> bool:
    s = state.scalars[0]
    s.gamma = gamma
    next_value, expected_value = value(state, following), value(state, expected)
    learn(state, features, reward, following, expected, next_value, expected_value, sigma)
    return not s.overflowed


@typed_once
def _value(state: GQState, features: Features) -> float:
    return math.nan if state.scalars[0].overflowed else value(state, features)


@typed_once
def _clear_trace(state: GQState) -> None:
    flush(state, 0.0)


class GQSigmaLambda(Saveable):
    """Off-policy gradient learning of action values, between full sampling (`sigma` = 1) and pure
    expectation (0) (arXiv:1909.02877). `beta` = 0 gives semi-gradient Q(σ,λ).

    A feature vector is dense, or an (indices, values) pair whose `values` may be None for ones.
    """

    __slots__ = ("_buffers",)
    _KIND = "GQSigmaLambda"
    _LASTING = GQState._fields

    def __init__(
        self,
        n_features: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        sigma: float = 0.5,
        alpha: float = 0.01,
        beta: float = 0.001,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        settings: dict[str, Any] = {
            "n_features": whole("n_features", n_features, 1, MAX_FEATURES),
            "gamma": number("gamma", gamma, 0, 1),
            "lambda_": number("lambda_", lambda_, 0, 1),
            "sigma": number("sigma", sigma, 0, 1),
            "alpha": number("alpha", alpha, 0),
            "beta": number("beta", beta, 0),
        }
        if initial_weights is not None:
            initial_weights = finite_vector("initial_weights", initial_weights, n_features)
        self._set_up(settings, initial_weights)

    def _set_up(self, settings: dict[str, Any], weights: np.ndarray | None = None) -> None:
        n_features = settings["n_features"]
        rates = {name: settings[name] for name in ("gamma", "lambda_", "alpha", "beta")}
        self._settings = settings
        self._state = new_gq_state(np.zeros(n_features) if weights is None else weights, **rates)
        self._buffers = {n: FeatureBuffer(n_features, np.float64, f"{n}' ") for n in _ARGUMENTS}

    def _see(self, name: str, features: Any) -> Features:
        buffer = self._buffers[name]
        if (
            type(features) in (tuple, list)
            and len(features) == 2
            and getattr(features[0], "ndim", hasattr(features[0], "__len__"))
        ):
            buffer.fill(*features)
        else:
            dense, n_features = vector(name, features), self._settings["n_features"]
            if len(dense) != n_features:
                raise ValueError(f"{name} must hold {n_features} numbers, not {len(dense)}")
            indices = (dense != 0).nonzero()[0]
            buffer.fill(indices, dense[indices])
        return buffer.indices, buffer.values[: buffer.count]

    def value(self, features: Any) -> float:
        """θᵀφ."""
        result = _value(self._state, self._see("features", features))
        if not math.isfinite(result):
            raise DivergenceError(_DIVERGED)
        return result

    def learn(
        self,
        features: Any,
        reward: float,
        next_features: Any,
        expected_next_features: Any,
        sigma: float | None = None,
        gamma: float | None = None,
    ) -> None:
        """Learn from one transition: φ(S,A), then the reward, φ(S′,A′) for the behaviour policy's
        A′, and the mean of φ(S′,·) under the target policy. The last two are None at termination,
        which also clears the trace."""
        reward = number("reward", reward)
        sigma = self._settings["sigma"] if sigma is None else number("sigma", sigma, 0, 1)
        gamma = self._settings["gamma"] if gamma is None else number("gamma", gamma, 0, 1)
        terminal = next_features is None
        if terminal != (expected_next_features is None):
            raise ValueError("next_features and expected_next_features must be None together")
        phi = self._see("features", features)
        if terminal:
            following = expected = phi[0], phi[1][:0]
        else:
            following = self._see("next_features", next_features)
            expected = self._see("expected_next_features", expected_next_features)
        if not _learn(self._state, phi, following, expected, reward, sigma, gamma):
            raise DivergenceError(_DIVERGED)
        if terminal:
            self.reset_traces()

    def reset_traces(self) -> None:
        """Clear the trace and change no weight: call it after a time limit."""
        _clear_trace(self._state)

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot of θ."""
        weights = np.empty(self._settings["n_features"])
        read_weights(self._state, weights)
        if self._state.scalars["overflowed"][0] or not np.isfinite(weights).all():
            raise DivergenceError(_DIVERGED)
        weights.flags.writeable = False
        return weights
