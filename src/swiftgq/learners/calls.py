"""Methods that several kinds of learner have. Each needs a pinned workspace that holds the state as
`learner`; `value` also needs a `reader`, and an array `value` for the result."""

import math
from typing import Any

from swiftgq._support.checks import LARGEST_VALUE, number
from swiftgq.features.forms import FeatureVector, readable
from swiftgq.features.reader import DECLINED, features_in, read
from swiftgq.jit import kernel
from swiftgq.jit.objects import Object, as_number, none
from swiftgq.jit.pinned import unpin
from swiftgq.learners.interface import evaluate, finish, forget
from swiftgq.learners.learner import Learned


@kernel
def _value(handle: Any, features: Object) -> float:
    """NaN for features that it declines, and ∞ after divergence."""
    work = unpin(handle)
    count = read(work.reader, features, none())
    if count == DECLINED:
        return math.nan
    evaluate(work.learner, features_in(work.reader, count), work.value)
    usable = math.isfinite(work.value[0]) and not work.learner.scalars[0].diverged
    return work.value[0] if usable else math.inf


@kernel
def _end_episode(handle: Any, reward: Object) -> float:
    return finish(unpin(handle).learner, as_number(reward))


@kernel
def _reset_traces(handle: Any) -> None:
    forget(unpin(handle).learner)


def value(self: Any, features: FeatureVector) -> float:
    """The prediction for these features. It learns nothing."""
    pinned = self._pinned
    if math.isnan(result := pinned[_value](pinned.handle, features)):
        features = readable("features", features, None, self.n_features, self._PRECISION)
        result = pinned[_value](pinned.handle, features)
    if not math.isfinite(result):
        raise self._divergence()
    return result


def end_episode(self: Any, reward: float) -> Learned:
    """Credit the last reward, with nothing to bootstrap from, and clear the traces."""
    reward = number("reward", reward, -LARGEST_VALUE, LARGEST_VALUE)
    error = self._pinned[_end_episode](self._pinned.handle, reward)
    if not math.isfinite(error):
        raise self._divergence()
    return Learned(0.0, error)


def reset_traces(self: Any) -> None:
    """Forget the episode so far and change no weight. At a time limit, call `learn` with the last
    features and then this."""
    self._pinned[_reset_traces](self._pinned.handle)
