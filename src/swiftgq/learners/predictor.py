"""The interface that all learners of state values share."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np

from swiftgq._support.checks import LARGEST_VALUE, number
from swiftgq.features.forms import FeatureVector, readable
from swiftgq.features.reader import DECLINED, Reader, features_in, new_reader, read
from swiftgq.features.vector import Features
from swiftgq.jit import generic, kernel
from swiftgq.jit.objects import Object, as_number, none
from swiftgq.jit.pinned import Pinned, unpin
from swiftgq.learners import calls
from swiftgq.learners.interface import Step, evaluate, update
from swiftgq.learners.learner import Learned, Learner
from swiftgq.learners.settings import fraction, setting, with_settings

_DIVERGED = 1


class Arrival(NamedTuple):
    """An arrival in a state, and what is known of the action then taken."""

    features: Features
    reward: float  # it came with the features; at an episode's first step it means nothing
    gamma: float  # it discounts the transition that led here
    rho: float  # π/μ
    target_probability: float  # π


@generic
def learn_arrival(learner: Any, arrival: Arrival, value: np.ndarray) -> float:
    """Learn, where `evaluate` has just written the features' one `value`. Returns the TD error.
    A control learner with one action needs no such method."""
    step = Step(arrival.features, arrival.reward, arrival.gamma, 0, value, value[:0], value[:0])
    return update(learner, step)


class _Workspace(NamedTuple):
    learner: Any
    reader: Reader
    value: np.ndarray
    gamma: float
    off_policy: bool
    needs_target: bool


@kernel
def _learn(
    handle: Any, features: Object, reward: Object, rho: Object, gamma: Object, target: Object
) -> tuple[float, float]:
    """The prediction and the TD error, or NaN and a fault."""
    work = unpin(handle)
    paid, ratio = as_number(reward), as_number(rho)
    discount = work.gamma if gamma == none() else as_number(gamma)
    chance = 1.0 if target == none() else as_number(target)
    usable = abs(paid) <= LARGEST_VALUE and 0 <= discount <= 1 and 0 <= chance <= 1
    usable &= 0 <= ratio <= LARGEST_VALUE if work.off_policy else ratio == 1
    usable &= work.needs_target == (target != none())
    count = read(work.reader, features, none()) if usable else DECLINED
    if count == DECLINED:
        return math.nan, DECLINED
    arrival = Arrival(features_in(work.reader, count), paid, discount, ratio, chance)
    evaluate(work.learner, arrival.features, work.value)
    error = learn_arrival(work.learner, arrival, work.value)
    return (work.value[0], error) if math.isfinite(error + work.value[0]) else (math.nan, _DIVERGED)


@with_settings
class Predictor(Learner):
    """A learner of state values, with one weight for each feature. It takes a feature vector in
    any form of docs/library.md."""

    _PRECISION: ClassVar[type[np.floating]]
    off_policy: ClassVar[bool] = False  # whether it takes importance ratios

    gamma: float = setting(fraction, default=0.99)
    lambda_: float = setting(fraction, default=0.9)

    @property
    def _needs_target(self) -> bool:
        return False

    def _pin(self) -> Pinned:
        space = new_reader(self.n_features, self._PRECISION), np.zeros(1)
        takes = self.off_policy, self._needs_target
        return Pinned(_Workspace(self.state, *space, self.gamma, *takes))

    def _apply_settings(self) -> None:
        self._pinned = self._pin()

    def _readable(self, features: FeatureVector) -> Any:
        return readable("features", features, None, self.n_features, self._PRECISION)

    def _check_policies(self, off_policy: bool, has_target: bool) -> None:
        """Refuse what this learner would ignore, and demand what it needs."""
        if off_policy and not self.off_policy:
            raise ValueError(
                f"{type(self).__name__} is on-policy, so rho must be 1: TD, GTD, TDRC and "
                "EmphaticTD take importance ratios"
            )
        if has_target != self._needs_target:
            raise ValueError(
                'target_probability must be given to TD(trace="tree_backup"), and to no other'
            )

    def learn(
        self,
        features: FeatureVector,
        reward: float,
        rho: float = 1.0,
        gamma: float | None = None,
        target_probability: float | None = None,
    ) -> Learned:
        """Take one step. `reward` arrived together with these features, and `gamma` discounts the
        transition that led to them. The other two are of the action then taken: its importance
        ratio π/μ and, for Tree Backup alone, π."""
        pinned, target = self._pinned, target_probability
        result = pinned[_learn](pinned.handle, features, reward, rho, gamma, target)
        if result[0] != result[0]:
            if result[1] == DECLINED:
                rho = number("rho", rho, 0, LARGEST_VALUE)
                self._check_policies(rho != 1, target is not None)
                result = pinned[_learn](
                    pinned.handle,
                    self._readable(features),
                    number("reward", reward, -LARGEST_VALUE, LARGEST_VALUE),
                    rho,
                    None if gamma is None else number("gamma", gamma, 0, 1),
                    None if target is None else number("target_probability", target, 0, 1),
                )
            if math.isnan(result[0]):
                raise self._divergence()
        return tuple.__new__(Learned, result)

    value = calls.value
    end_episode = calls.end_episode
    reset_traces = calls.reset_traces
