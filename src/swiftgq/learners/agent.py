"""The interface that all control learners share, over any state of `interface`."""

import math
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import LARGEST_VALUE, finite_vector, number, whole
from swiftgq.features.forms import plain
from swiftgq.features.reader import DECLINED, Reader, held, new_reader, read, same
from swiftgq.jit import inline, kernel
from swiftgq.jit.objects import Object, as_array, as_index, as_number, elements, none
from swiftgq.jit.pinned import Pinned, unpin
from swiftgq.learners.interface import Step, evaluate, finish, forget, update
from swiftgq.learners.learner import Learned, Learner
from swiftgq.learners.policies import EXPLORATION_RATE, allowed_by, epsilon_greedy_probabilities

_DONE, _DIVERGED = 0, 1
_SCALARS = np.dtype([("gamma", "f8"), ("exploration_rate", "f8"), ("count", "i8"), ("at", "i8")])


class _Desk(NamedTuple):
    """A learner, and what calls from Python need around it."""

    learner: Any
    scalars: np.ndarray
    evaluated: Reader  # the latest features of `action_values`: `count` of them, after `at` updates
    given: Reader
    values: np.ndarray  # theirs, which spare `learn` a pass
    behaviour: np.ndarray


@inline
def _evaluate(desk: _Desk, reader: Reader, count: int) -> bool:
    evaluate(desk.learner, held(reader, count), desk.values)
    return not desk.learner.scalars[0].diverged and math.isfinite(desk.values.sum())


@kernel
def _action_values(handle: Any, features: Object, values: Object, out: Object) -> int:
    desk = unpin(handle)
    s = desk.scalars[0]
    s.count = count = read(desk.evaluated, features, values)
    if count == DECLINED:
        return DECLINED
    s.at = desk.learner.scalars[0].updates
    if not _evaluate(desk, desk.evaluated, count):
        s.count = DECLINED
        return _DIVERGED
    for action in range(len(desk.values)):
        elements(as_array(out), np.float64)[action] = desk.values[action]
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
    desk = unpin(handle)
    s, paid, chosen = desk.scalars[0], as_number(reward), as_index(action)
    discount = s.gamma if gamma == none() else as_number(gamma)
    usable = abs(paid) <= LARGEST_VALUE and 0 <= discount <= 1 and 0 <= chosen < len(desk.values)
    count = read(desk.given, features, values) if usable else DECLINED
    if count == DECLINED:
        return math.nan, DECLINED
    known = count == s.count and s.at == desk.learner.scalars[0].updates
    known, s.count = known and same(desk.given, desk.evaluated, count), DECLINED
    if not (known or _evaluate(desk, desk.given, count)):
        return math.nan, _DIVERGED

    for other, may in enumerate(elements(as_array(allowed), np.bool_)):
        desk.values[other] = desk.values[other] if may else -math.inf
    chances = elements(as_array(behaviour), np.float64)
    if not len(chances):
        chances = desk.behaviour
        epsilon_greedy_probabilities(desk.values, s.exploration_rate, chances)
    aims, phi = elements(as_array(target), np.float64), held(desk.given, count)
    error = update(desk.learner, Step(phi, paid, discount, chosen, desk.values, chances, aims))
    return (desk.values[chosen], error) if math.isfinite(error) else (math.nan, _DIVERGED)


@kernel
def _end_episode(handle: Any, reward: Object) -> float:
    return finish(unpin(handle).learner, as_number(reward))


@kernel
def _reset_traces(handle: Any) -> None:
    forget(unpin(handle).learner)


def _probabilities(name: str, given: Any, allowed: np.ndarray) -> np.ndarray | None:
    if given is None:
        return None
    array = finite_vector(name, given, len(allowed))
    if (array < 0).any() or abs(array.sum() - 1) > 1e-5 or array[~allowed].any():
        raise ValueError(f"{name} must be probabilities of the allowed actions that sum to 1")
    return array


class Agent(Learner):
    """A learner of action values, with one weight for each action and feature.

    `indices` is the feature vector, in any form of docs/library.md: indices (with `values`, or
    else ones), a mask, a dense vector or a sparse row.
    """

    __slots__ = ("_n_actions",)
    _PRECISION: ClassVar[type]
    weighs_actions: ClassVar[bool] = False  # whether `learn` uses its last three arguments

    @property
    def _shape(self) -> tuple[int, int]:
        return self._settings["n_actions"], self._settings["n_features"]

    def _pin(self) -> Pinned:
        settings = self._settings
        self._n_actions = settings["n_actions"]
        rate = settings.get("exploration_rate", EXPLORATION_RATE)
        scalars = np.array([(settings["gamma"], rate, DECLINED, 0)], _SCALARS)
        readers = (new_reader(settings["n_features"], self._PRECISION) for _ in range(2))
        return Pinned(_Desk._make([self.state, scalars, *readers, *np.zeros((2, self._n_actions))]))

    def _plain(self, indices: Any, values: Any) -> Any:
        return plain("indices", indices, values, self._settings["n_features"], usually_dense=False)

    def action_values(self, indices: Any, values: ArrayLike | None = None) -> np.ndarray:
        """The value of each action for these features."""
        pinned, out = self._pinned, np.empty(self._n_actions)
        if fault := pinned[_action_values](pinned.handle, indices, values, out):
            if fault == DECLINED:
                fault = pinned[_action_values](
                    pinned.handle, self._plain(indices, values), None, out
                )
            if fault:
                raise self._divergence()
        return out

    def learn(
        self,
        indices: Any,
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

        Only learners that look at the other actions use the last three. `mask` is 1 for the actions
        allowed here. `behaviour` and `target` give each action's probability, in place of the
        ε-greedy policies of the settings.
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
                action = whole("action", action, 0, self._n_actions - 1)
                gamma = None if gamma is None else number("gamma", gamma, 0, 1)
                step = self._plain(indices, values), reward, action, None, gamma
                result = pinned[_learn](pinned.handle, *step, mask, behaviour, target)
            if math.isnan(result[0]):
                raise self._divergence()
        return tuple.__new__(Learned, result)

    def _policies(self, action: Any, mask: Any, behaviour: Any, target: Any) -> tuple[Any, ...]:
        n = self._n_actions
        action = whole("action", action, 0, n - 1)
        allowed = np.ones(n, bool) if mask is None else allowed_by(mask, n)
        chances = _probabilities("behaviour", behaviour, allowed)
        if not allowed[action] or (chances is not None and not chances[action]):
            raise ValueError(f"action must be one that mask and behaviour allow, not {action}")
        return allowed, chances, _probabilities("target", target, allowed)

    def end_episode(self, reward: float) -> Learned:
        """Credit the last reward, with nothing to bootstrap from, and clear the traces."""
        reward = number("reward", reward, -LARGEST_VALUE, LARGEST_VALUE)
        error = self._pinned[_end_episode](self._pinned.handle, reward)
        if not math.isfinite(error):
            raise self._divergence()
        return Learned(0.0, error)

    def reset_traces(self) -> None:
        """Forget the episode so far and change no weight. At a time limit, call `learn` with the
        last features and then this."""
        self._pinned[_reset_traces](self._pinned.handle)
