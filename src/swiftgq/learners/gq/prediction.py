"""GQ(σ,λ) for use from Python, one transition at a time."""

import math
from typing import Any, NamedTuple

import numpy as np

from swiftgq._support.checks import number
from swiftgq.features.forms import FeatureVector, readable
from swiftgq.features.reader import DECLINED, Reader, features_in, new_reader, read
from swiftgq.jit import kernel
from swiftgq.jit.objects import Object, as_number, none
from swiftgq.jit.pinned import Pinned, unpin
from swiftgq.learners import calls
from swiftgq.learners.gq import storage
from swiftgq.learners.gq.kernel import (
    RECORD_SIZE,
    THETA,
    GQState,
    Transition,
    learn_from,
    new_gq_state,
)
from swiftgq.learners.gq.step_sizes import PREDICTION_RATIO, PREDICTION_SHARE, rates, set_rates
from swiftgq.learners.interface import forget, read_weights
from swiftgq.learners.learner import Arrays, Learned, Learner, Settings, copies
from swiftgq.learners.settings import fraction, setting, step_size, with_settings


@kernel
def weights_of(state: GQState, out: np.ndarray) -> None:
    read_weights(state, out)


class _Workspace(NamedTuple):
    learner: GQState
    value: np.ndarray
    gamma: float
    sigma: float
    reader: Reader  # of φ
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
    work, terminal = unpin(handle), following == none()
    paid, weight = as_number(reward), as_number(kappa)
    degree = work.sigma if sigma == none() else as_number(sigma)
    discount = work.gamma if gamma == none() else as_number(gamma)
    n, n_next, n_expected = read(work.reader, features, none()), 0, 0
    if not terminal or expected != none():
        n_next = read(work.following, following, none())
        n_expected = read(work.expected, expected, none())
    usable = math.isfinite(paid) and 0 <= degree <= 1 and 0 <= discount <= 1
    if min(n, n_next, n_expected) == DECLINED or not (usable and 0 <= weight < math.inf):
        return math.nan, DECLINED
    later = features_in(work.following, n_next), features_in(work.expected, n_expected)
    phi = features_in(work.reader, n)
    transition = Transition(phi, paid, *later, discount, degree, weight, 1.0, False)
    error = learn_from(work.learner, transition, (1.0, 1.0))
    if terminal:
        forget(work.learner)
    return (work.learner.scalars[0].prediction, error) if math.isfinite(error) else (math.nan, 0)


@with_settings
class GQSigmaLambda(Learner):
    """Off-policy gradient learning of action values, between full sampling (`sigma` = 1) and pure
    expectation (0) (arXiv:1909.02877). `beta` = 0 gives semi-gradient Q(σ,λ).

    Each feature vector is of a state and an action, in any form of docs/library.md.
    """

    _PRECISION = np.float64
    _ADVICE = "try a smaller alpha or lambda_, or a beta nearer to alpha"

    gamma: float = setting(fraction, default=0.99)
    lambda_: float = setting(fraction, default=0.9)
    sigma: float = setting(fraction, default=0.5)
    alpha: float | None = setting(step_size, default=None)
    beta: float | None = setting(step_size, default=None)

    def _rates(self) -> dict[str, float]:
        return rates(self.settings, PREDICTION_SHARE, PREDICTION_RATIO)

    def _new_state(self) -> GQState:
        return new_gq_state(self.n_features, **self._rates())

    def _set_weights(self, weights: np.ndarray) -> None:
        self.state.records[THETA::RECORD_SIZE] = weights

    def _apply_settings(self) -> None:
        set_rates(self.state, self._rates())
        self._pinned = self._pin()

    def _restored(self, arrays: Arrays) -> GQState:
        storage.restore(state := self._new_state(), arrays)
        return state

    def _pin(self) -> Pinned:
        readers = (new_reader(self.n_features, np.float64) for _ in range(3))
        return Pinned(_Workspace._make([self.state, np.zeros(1), self.gamma, self.sigma, *readers]))

    def _arrays(self) -> Arrays:
        return storage.arrays_of(GQState(*copies(*self.state)))

    @classmethod
    def _from_format_1(cls, settings: Settings, arrays: Arrays) -> tuple[Settings, Arrays]:
        return settings, storage.from_format_1(settings, arrays)

    def _readable(self, name: str, features: FeatureVector) -> Any:
        return readable(name, features, None, self.n_features, np.float64)

    def learn(
        self,
        features: FeatureVector,
        reward: float,
        next_features: FeatureVector,
        expected_next_features: FeatureVector,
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
                    self._readable("features", features),
                    number("reward", reward),
                    None if following is None else self._readable("next_features", following),
                    None
                    if expected is None
                    else self._readable("expected_next_features", expected),
                    None if sigma is None else number("sigma", sigma, 0, 1),
                    None if gamma is None else number("gamma", gamma, 0, 1),
                    number("trace_weight", trace_weight, 0),
                )
            if math.isnan(result[0]):
                raise self._divergence()
        return tuple.__new__(Learned, result)

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot of θ."""
        weights_of(self.state, out := np.empty(self.n_features))
        return self._snapshot(out)

    value = calls.value
    reset_traces = calls.reset_traces
