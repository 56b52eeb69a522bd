"""GQ(σ,λ) for use from Python, one transition at a time."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import number
from swiftgq.features.forms import plain
from swiftgq.features.reader import DECLINED, Reader, held, new_reader, read
from swiftgq.jit import kernel
from swiftgq.jit.objects import Object, as_number, none
from swiftgq.jit.pinned import Pinned, unpin
from swiftgq.learners.gq import storage
from swiftgq.learners.gq.kernel import (
    RECORD_SIZE,
    THETA,
    GQState,
    new_gq_state,
    value,
)
from swiftgq.learners.gq.step_sizes import PREDICTION_RATIO, PREDICTION_SHARE, rates
from swiftgq.learners.interface import Transition, forget, learn_from, read_weights
from swiftgq.learners.learner import Arrays, Learned, Learner, copies, starting_weights


@kernel
def weights_of(state: GQState, out: np.ndarray) -> None:
    read_weights(state, out)


class _Desk(NamedTuple):
    gq: GQState
    gamma: float
    sigma: float
    features: Reader
    following: Reader
    expected: Reader


@kernel
def _learn(
    handle: Any,
    features: Object,
    reward: Object,
    following: Object,
    expected: Object,
    sigma: Object,
    gamma: Object,
    kappa: Object,
) -> tuple[float, float]:
    """The prediction and the TD error, or NaN and a fault."""
    desk, terminal = unpin(handle), following == none()
    paid, weight = as_number(reward), as_number(kappa)
    degree = desk.sigma if sigma == none() else as_number(sigma)
    discount = desk.gamma if gamma == none() else as_number(gamma)
    n, n_next, n_expected = read(desk.features, features, none()), 0, 0
    if not terminal or expected != none():
        n_next = read(desk.following, following, none())
        n_expected = read(desk.expected, expected, none())
    usable = math.isfinite(paid) and 0 <= degree <= 1 and 0 <= discount <= 1
    if min(n, n_next, n_expected) == DECLINED or not (usable and 0 <= weight < math.inf):
        return math.nan, DECLINED
    later = held(desk.following, n_next), held(desk.expected, n_expected)
    transition = Transition(held(desk.features, n), paid, *later, discount, degree, weight)
    error = learn_from(desk.gq, transition, (1.0, 1.0))
    if terminal:
        forget(desk.gq)
    return (desk.gq.scalars[0].prediction, error) if math.isfinite(error) else (math.nan, 0)


@kernel
def _value(handle: Any, features: Object) -> float:
    """NaN for features that it declines, and ∞ after divergence."""
    desk = unpin(handle)
    count = read(desk.features, features, none())
    if count == DECLINED:
        return math.nan
    result = value(desk.gq, held(desk.features, count), 0)
    return result if math.isfinite(result) and not desk.gq.scalars[0].diverged else math.inf


@kernel
def _reset_traces(handle: Any) -> None:
    forget(unpin(handle).gq)


class GQSigmaLambda(Learner, public=True):
    """Off-policy gradient learning of action values, between full sampling (`sigma` = 1) and pure
    expectation (0) (arXiv:1909.02877). `beta` = 0 gives semi-gradient Q(σ,λ).

    Each feature vector is of a state and an action, in any form of docs/library.md.
    """

    __slots__ = ()
    _VERSION = 2
    _ADVICE = "try a smaller alpha or lambda_, or a beta nearer to alpha"

    def __init__(
        self,
        n_features: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        sigma: float = 0.5,
        alpha: float | None = None,
        beta: float | None = None,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self._set_up(locals())

    def _new_state(self, initial_weights: Any, arrays: Arrays | None) -> GQState:
        n_features = self._settings["n_features"]
        state = new_gq_state(
            n_features, **rates(self._settings, PREDICTION_SHARE, PREDICTION_RATIO)
        )
        if arrays is not None:
            storage.restore(state, arrays)
        elif initial_weights is not None:
            state.records[THETA::RECORD_SIZE] = starting_weights(initial_weights, (n_features,))
        return state

    def _pin(self) -> Pinned:
        s = self._settings
        readers = (new_reader(s["n_features"], np.float64) for _ in range(3))
        return Pinned(_Desk._make([self.state, s["gamma"], s["sigma"], *readers]))

    def _arrays(self) -> Arrays:
        return storage.arrays_of(GQState(*copies(*self.state)))

    @classmethod
    def _from_format_1(cls, settings: dict[str, Any], arrays: Arrays) -> tuple[Any, Arrays]:
        return settings, storage.from_format_1(settings, arrays)

    def _plain(self, name: str, features: Any) -> Any:
        return plain(name, features, None, self._settings["n_features"], usually_dense=True)

    def value(self, features: Any) -> float:
        """θᵀφ."""
        pinned = self._pinned
        if math.isnan(result := pinned[_value](pinned.handle, features)):
            result = pinned[_value](pinned.handle, self._plain("features", features))
        if not math.isfinite(result):
            raise self._divergence()
        return result

    def learn(
        self,
        features: Any,
        reward: float,
        next_features: Any,
        expected_next_features: Any,
        sigma: float | None = None,
        gamma: float | None = None,
        trace_weight: float = 1.0,
    ) -> Learned:
        """Learn from one transition: φ(S,A), then the reward, φ(S′,A′) for the behaviour policy's
        A′, and the mean of φ(S′,·) under the target policy. The last two are None at termination,
        which also clears the trace. `trace_weight` is κ(S′,A′), such as an importance ratio."""
        pinned, following, expected = self._pinned, next_features, expected_next_features
        result = pinned[_learn](
            pinned.handle, features, reward, following, expected, sigma, gamma, trace_weight
        )
        if result[0] != result[0]:
            if result[1] == DECLINED:
                if (following is None) != (expected is None):
                    raise ValueError(
                        "next_features and expected_next_features must be None together"
                    )
                result = pinned[_learn](
                    pinned.handle,
                    self._plain("features", features),
                    number("reward", reward),
                    None if following is None else self._plain("next_features", following),
                    None if expected is None else self._plain("expected_next_features", expected),
                    None if sigma is None else number("sigma", sigma, 0, 1),
                    None if gamma is None else number("gamma", gamma, 0, 1),
                    number("trace_weight", trace_weight, 0),
                )
            if math.isnan(result[0]):
                raise self._divergence()
        return tuple.__new__(Learned, result)

    def reset_traces(self) -> None:
        """Clear the trace and change no weight: call it after a time limit."""
        self._pinned[_reset_traces](self._pinned.handle)

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot of θ."""
        weights_of(self.state, out := np.empty(self._settings["n_features"]))
        return self._snapshot(out)
