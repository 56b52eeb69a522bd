"""Finite Markov decision processes with linear features and two fixed policies."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import whole_number
from swiftgq.environments.transitions import Operators, Transitions
from swiftgq.jit import kernel

MAX_PAIRS = 5000  # the algebra is dense
MAX_SAMPLE = 10**8  # steps × features
_ROUNDING = 1e-6


def _array(name: str, value: ArrayLike, *shapes: tuple[int, ...]) -> np.ndarray:
    """A finite array of one of these shapes, in which −1 is any length."""
    try:
        array = np.array(value, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a rectangular array of numbers") from None

    def fits(shape: tuple[int, ...]) -> bool:
        sizes = zip(array.shape, shape, strict=False)
        return array.ndim == len(shape) and all(wanted in (-1, n) for n, wanted in sizes)

    if not array.size or not any(map(fits, shapes)):
        allowed = " or ".join(map(str, shapes)).replace("-1", "any")
        raise ValueError(f"{name} must have shape {allowed}, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def _distribution(name: str, value: ArrayLike, *shape: int, least: float = 1) -> np.ndarray:
    array = _array(name, value, shape)
    sums = array.sum(-1)
    if (array < 0).any() or (sums > 1 + _ROUNDING).any() or (sums < least - _ROUNDING).any():
        raise ValueError(
            f"{name} must be probabilities that sum to {'1' if least else 'at most 1'}"
        )
    return array


@kernel
def _walk(thresholds: np.ndarray, uniforms: np.ndarray, pairs: np.ndarray) -> None:
    """Follow a chain whose last row is the start, and whose last outcome is an episode's end."""
    pair = len(thresholds) - 1
    for t in range(len(pairs)):
        row, pair = thresholds[pair], 0
        for threshold in row:
            pair += uniforms[t] >= threshold
        pairs[t] = pair


def _with_end(array: np.ndarray, value: float = 0) -> np.ndarray:
    """The array with one more row, for the end of an episode."""
    return np.concatenate([array, np.full((1, *array.shape[1:]), value)])


class FiniteMDP:
    """`transitions[s, a, s′]`, and a behaviour and a target policy by `[s, a]`.

    - `features[s, :]` estimate state values, and `features[s, a, :]` action values.
    - Rewards are `rewards[s, a]` or `rewards[s, a, s′]`. In the second form an episode's end pays
      0, unless one more s′ gives its reward.
    - `gamma` is one number, or for each state the discount on arriving there.
    - Where the probabilities of s′ sum to less than 1, the rest ends the episode. Episodes begin in
      `start`, a distribution over states, which is uniform if not given.
    """

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        features: ArrayLike,
        behaviour: ArrayLike,
        target: ArrayLike,
        gamma: ArrayLike,
        start: ArrayLike | None = None,
    ) -> None:
        n, n_actions = pairs = _array("transitions", transitions, (-1, -1, -1)).shape[:2]
        if n * n_actions > MAX_PAIRS:
            raise ValueError(f"transitions may cover at most {MAX_PAIRS:,} state-action pairs")
        self.transitions = _distribution("transitions", transitions, *pairs, n, least=0)
        stays = np.einsum("sas->sa", self.transitions).min(1) > 1 - _ROUNDING
        if n > 1 and stays.any():
            raise ValueError(
                f"transitions never leave state {stays.argmax()}, so it would take all the weight: "
                "give a terminal state rows of zeros"
            )
        self.rewards = _array("rewards", rewards, pairs, (*pairs, n), (*pairs, n + 1))
        self.features = _array("features", features, (n, -1), (*pairs, -1))
        self.behaviour = _distribution("behaviour", behaviour, *pairs)
        self.target = _distribution("target", target, *pairs)
        discounts = _array("gamma", gamma, (), (n,))
        if discounts.min() < 0 or discounts.max() > 1:
            raise ValueError(f"gamma must be from 0 to 1, not {gamma!r}")
        self.gamma = discounts if discounts.ndim else float(discounts)
        self.start = _distribution("start", np.full(n, 1 / n) if start is None else start, n)

    @property
    def by_state(self) -> bool:
        """Whether the features are of the state alone."""
        return self.features.ndim == 2

    @property
    def discounts(self) -> np.ndarray:
        """γ of each state."""
        return np.full(len(self.start), self.gamma)

    @property
    def _outcome_rewards(self) -> np.ndarray:
        """By [s, a, s′], where the last s′ is the end of an episode."""
        n, n_actions = self.target.shape
        if self.rewards.ndim == 2:
            return np.broadcast_to(self.rewards[:, :, None], (n, n_actions, n + 1))
        missing = n + 1 - self.rewards.shape[2]
        return np.pad(self.rewards, ((0, 0), (0, 0), (0, missing)))

    @property
    def mean_rewards(self) -> np.ndarray:
        """By [s, a]."""
        if self.rewards.ndim == 2:
            return self.rewards
        outcomes = np.dstack([self.transitions, 1 - self.transitions.sum(-1)])
        return (outcomes * self._outcome_rewards).sum(-1)

    @property
    def _pair_features(self) -> np.ndarray:
        if self.by_state:
            return self.features.repeat(self.target.shape[1], 0)
        return self.features.reshape(self.target.size, -1)

    @cached_property
    def visits(self) -> np.ndarray:
        """The share of the behaviour policy's steps that is spent in each state."""
        chain, n = np.einsum("sa,sat->st", self.behaviour, self.transitions), len(self.start)
        restarting = chain + np.outer(1 - chain.sum(1), self.start)
        # dᵀ(I − P + 11ᵀ) = 1ᵀ has one solution only if the stationary d is unique.
        system = np.eye(n) - restarting.T + 1
        if not np.linalg.cond(system, 1) < 1e13:
            raise ValueError("behaviour has no unique stationary distribution on these transitions")
        visits = np.linalg.solve(system, np.ones(n))
        return np.where(visits > 1e-14, visits, 0)

    def step(self, policy: np.ndarray) -> np.ndarray:
        """PΓ from state to state, with the actions weighted by `policy[s, a]`."""
        return np.einsum("sa,sat,t->st", policy, self.transitions, self.discounts)

    def _chain(self, policy: np.ndarray) -> np.ndarray:
        """The next pair's probabilities from each pair and, in a last row, from the start."""
        states = np.vstack([self.transitions.reshape(policy.size, -1), self.start])
        return (states[:, :, None] * policy).reshape(policy.size + 1, -1)

    def operators(self) -> Operators:
        discounts = self.discounts[:, None]
        return Operators(
            features=self._pair_features,
            weighting=np.diag((self.visits[:, None] * self.behaviour).ravel()),
            behaviour=self._chain(discounts * self.behaviour)[:-1],
            target=self._chain(discounts * self.target)[:-1],
            rewards=self.mean_rewards.ravel(),
            probabilities=(self.target.ravel(), self.behaviour.ravel()),
        )

    def sample(self, steps: int, rng: np.random.Generator) -> Transitions:
        """Follow the behaviour policy from the start, over as many episodes as it takes."""
        steps = whole_number("steps", steps, 0, MAX_SAMPLE // self.features.shape[-1])
        end, n_actions = self.target.size, self.target.shape[1]
        visited = np.empty(2 * steps + 2, np.int64)  # an episode's end takes an entry of its own
        thresholds = self._chain(self.behaviour).cumsum(1)
        thresholds[thresholds > 1 - _ROUNDING] = 1
        _walk(thresholds, rng.random(len(visited)), visited)
        times = np.flatnonzero(visited != end)[:steps]
        pairs, next_pairs = visited[times], visited[times + 1]
        states, actions = np.divmod(pairs, n_actions)
        next_states = next_pairs // n_actions
        phi, expected = _with_end(self._pair_features), self.features
        if not self.by_state:
            expected = np.einsum("sa,sap->sp", self.target, self.features)
        return Transitions(
            features=phi[pairs],
            rewards=self._outcome_rewards[states, actions, next_states],
            next_features=phi[next_pairs],
            expected_features=_with_end(expected)[next_states],
            terminal=next_pairs == end,
            next_target=_with_end(self.target.ravel(), 1)[next_pairs],
            next_behaviour=_with_end(self.behaviour.ravel(), 1)[next_pairs],
            target=self.target[states, actions],
            behaviour=self.behaviour[states, actions],
            discounts=_with_end(self.discounts)[next_states],
        )
