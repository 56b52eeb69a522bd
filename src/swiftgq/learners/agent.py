"""The interface that all control learners share, over any state of `interface`."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import LARGEST_VALUE, finite_vector, number, whole_number
from swiftgq.features.forms import FeatureVector, readable
from swiftgq.features.reader import DECLINED, Reader, Sparse, features_in, new_reader, read, same
from swiftgq.jit import inline, kernel
from swiftgq.jit.objects import Object, as_array, as_index, as_number, elements, none
from swiftgq.jit.pinned import Pinned, unpin
from swiftgq.learners import calls
from swiftgq.learners.interface import Step, evaluate, update
from swiftgq.learners.learner import Learned, Learner
from swiftgq.learners.policies import allowed_by, epsilon_greedy_probabilities
from swiftgq.learners.settings import fraction, setting, size, with_settings

_DONE, _DIVERGED = 0, 1
_empty, _new_tuple = np.empty, tuple.__new__  # looking either up would take a twentieth of a call
_SCALARS = np.dtype(
    [("gamma", "f8"), ("exploration_rate", "f8"), ("n_evaluated", "i8"), ("updates_then", "i8")]
)


class _Workspace(NamedTuple):
    """A learner, and what calls from Python need around it."""

    learner: Any
    scalars: np.ndarray
    evaluated: Reader  # the latest features of `action_values`, until the learner is next updated
    given: Reader  # those of `learn`
    values: np.ndarray  # of the evaluated features, which spare `learn` a pass
    behaviour: np.ndarray


@inline
def _evaluate(work: _Workspace, reader: Reader, count: int) -> bool:
    evaluate(work.learner, features_in(reader, count), work.values)
    total = 0.0
    for value in work.values:
        total += value
    return not work.learner.scalars[0].diverged and math.isfinite(total)


@kernel
def _action_values(handle: Any, features: Object, values: Object, out: Object) -> int:
    work = unpin(handle)
    s = work.scalars[0]
    s.n_evaluated = count = read(work.evaluated, features, values)
    if count == DECLINED:
        return DECLINED
    s.updates_then = work.learner.scalars[0].updates
    if not _evaluate(work, work.evaluated, count):
        s.n_evaluated = DECLINED
        return _DIVERGED
    result = elements(as_array(out), np.float64)
    for action in range(len(work.values)):
        result[action] = work.values[action]
    return _DONE


@kernel
def _learn(
    handle: Any,
    features: Object,
    reward: Object,
    action: Object,
    values: Object,
    gamma: Object,
    allowed: Object,
    behaviour: Object,
    target: Object,
) -> tuple[float, float]:
    """The prediction and the TD error, or NaN and a fault. The last three are checked already."""
    work = unpin(handle)
    s, paid, chosen = work.scalars[0], as_number(reward), as_index(action)
    discount = s.gamma if gamma == none() else as_number(gamma)
    usable = abs(paid) <= LARGEST_VALUE and 0 <= discount <= 1 and 0 <= chosen < len(work.values)
    count = read(work.given, features, values) if usable else DECLINED
    if count == DECLINED:
        return math.nan, DECLINED
    current = count == s.n_evaluated and s.updates_then == work.learner.scalars[0].updates
    known = current and same(work.given, work.evaluated, count)
    s.n_evaluated = DECLINED
    if not (known or _evaluate(work, work.given, count)):
        return math.nan, _DIVERGED

    for other, may in enumerate(elements(as_array(allowed), np.bool_)):
        work.values[other] = work.values[other] if may else -math.inf
    chances = elements(as_array(behaviour), np.float64)
    if not len(chances):
        chances = work.behaviour
        if not math.isnan(s.exploration_rate):  # a learner that has none never reads these
            epsilon_greedy_probabilities(work.values, s.exploration_rate, chances)
    aims, phi = elements(as_array(target), np.float64), features_in(work.given, count)
    error = update(work.learner, Step(phi, paid, discount, chosen, work.values, chances, aims))
    return (work.values[chosen], error) if math.isfinite(error) else (math.nan, _DIVERGED)


def _probabilities(name: str, given: ArrayLike | None, allowed: np.ndarray) -> np.ndarray | None:
    if given is None:
        return None
    array = finite_vector(name, given, len(allowed))
    if (array < 0).any() or abs(array.sum() - 1) > 1e-5 or array[~allowed].any():
        raise ValueError(f"{name} must be probabilities of the allowed actions that sum to 1")
    return array


@with_settings
class Agent(Learner):
    """A learner of action values, with one weight for each action and feature.

    `indices` is the feature vector, in any form of docs/library.md: indices (with `values`, or
    else ones), a mask, a dense vector or a sparse row.
    """

    __slots__ = ("_n_actions",)
    _PRECISION: ClassVar[type[np.floating]]
    weighs_actions: ClassVar[bool] = False  # whether an update looks at the actions not taken

    n_actions: int = setting(size, fixed=True, kw_only=False)
    gamma: float = setting(fraction, default=0.99)
    lambda_: float = setting(fraction, default=0.9)

    @property
    def _shape(self) -> tuple[int, int]:
        return self.n_actions, self.n_features

    def _pin(self) -> Pinned:
        self._n_actions = self.n_actions
        readers = (new_reader(self.n_features, self._PRECISION) for _ in range(2))
        scalars = np.array([self._call_scalars()], _SCALARS)
        by_action = np.zeros((2, self.n_actions))
        return Pinned(_Workspace._make([self.state, scalars, *readers, *by_action]))

    def _call_scalars(self) -> tuple[float, float, int, int]:
        return self.gamma, getattr(self, "exploration_rate", math.nan), DECLINED, 0

    def _apply_settings(self) -> None:
        self._pinned._state.scalars[0] = self._call_scalars()

    def _readable(self, indices: FeatureVector, values: ArrayLike | None) -> np.ndarray | Sparse:
        return readable("indices", indices, values, self.n_features, self._PRECISION)

    def action_values(self, indices: FeatureVector, values: ArrayLike | None = None) -> np.ndarray:
        """The value of each action for these features."""
        pinned, out = self._pinned, _empty(self._n_actions)
        if fault := pinned[_action_values](pinned.handle, indices, values, out):
            if fault == DECLINED:
                fault = pinned[_action_values](
                    pinned.handle, self._readable(indices, values), None, out
                )
            if fault:
                raise self._divergence()
        return out

    def learn(
        self,
        indices: FeatureVector,
        reward: float,
        action: int,
        values: ArrayLike | None = None,
        gamma: float | None = None,
        mask: ArrayLike | None = None,
        behaviour: ArrayLike | None = None,
        target: ArrayLike | None = None,
    ) -> Learned:
        """Take one step. `reward` arrived together with these features, and `gamma` discounts the
        transition that led to them; `action` is the one chosen for them.

        `mask` is 1 for the actions allowed here. `behaviour` and `target` give each action's
        probability, in place of the ε-greedy policies of the settings. Every learner checks
        `action` against the first two. An on-policy learner refuses any other `target`.
        """
        pinned = self._pinned
        if not (mask is behaviour is target is None):
            mask, behaviour, target = self._policies(action, mask, behaviour, target)
        result = pinned[_learn](
            pinned.handle, indices, reward, action, values, gamma, mask, behaviour, target
        )
        if result[0] != result[0]:
            if result[1] == DECLINED:
                reward = number("reward", reward, -LARGEST_VALUE, LARGEST_VALUE)
                action = whole_number("action", action, 0, self.n_actions - 1)
                gamma = None if gamma is None else number("gamma", gamma, 0, 1)
                step = self._readable(indices, values), reward, action, None, gamma
                result = pinned[_learn](pinned.handle, *step, mask, behaviour, target)
            if math.isnan(result[0]):
                raise self._divergence()
        return _new_tuple(Learned, result)

    def _policies(
        self,
        action: int,
        mask: ArrayLike | None,
        behaviour: ArrayLike | None,
        target: ArrayLike | None,
    ) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
        n = self.n_actions
        action = whole_number("action", action, 0, n - 1)
        allowed = np.ones(n, bool) if mask is None else allowed_by(mask, n)
        chances = _probabilities("behaviour", behaviour, allowed)
        if not allowed[action] or (chances is not None and not chances[action]):
            raise ValueError(f"action must be one that mask and behaviour allow, not {action}")
        aims = _probabilities("target", target, allowed)
        if aims is None or self.weighs_actions:
            return allowed, chances, aims
        if chances is None or not np.allclose(aims, chances):
            raise ValueError(
                f"{type(self).__name__} learns the values of the policy that acts, so it cannot "
                "take another target: use Retrace, TreeBackup, GQLambda or ExpectedSarsa"
            )
        return allowed, chances, None

    end_episode = calls.end_episode
    reset_traces = calls.reset_traces
