"""Finite Markov decision processes with linear features and two fixed policies."""

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.environments.transitions import Operators, Transitions
from swiftgq.jit import kernel

MAX_PAIRS = 5000  # the algebra is dense
_ROUNDING = 1e-6


def _array(name: str, value: ArrayLike, *shape: int) -> np.ndarray:
    """A finite array of this shape, in which −1 is any length."""
    try:
        array = np.array(value, np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a rectangular array of numbers") from None
    sizes = zip(array.shape, shape, strict=False)
    if array.ndim != len(shape) or not array.size or any(want not in (-1, n) for n, want in sizes):
        raise ValueError(f"{name} must have shape {shape}, not {array.shape}".replace("-1", "any"))
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def _distribution(name: str, value: ArrayLike, *shape: int, least: float = 1) -> np.ndarray:
    array = _array(name, value, *shape)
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


class FiniteMDP:
    """`transitions[s, a, s′]`, `rewards[s, a]`, `features[s, a, :]`, and policies by `[s, a]`.

    Where the probabilities of s′ sum to less than 1, the rest ends the episode. Episodes begin in
    `start`, a distribution over states, which is uniform if not given.
    """

    def __init__(
        self,
        transitions: ArrayLike,
        rewards: ArrayLike,
        features: ArrayLike,
        behaviour: ArrayLike,
        target: ArrayLike,
        gamma: float,
        start: ArrayLike | None = None,
    ) -> None:
        n_states, n_actions = shape = _array("transitions", transitions, -1, -1, -1).shape[:2]
        if n_states * n_actions > MAX_PAIRS:
            raise ValueError(f"transitions may cover at most {MAX_PAIRS:,} state-action pairs")
        self.transitions = _distribution("transitions", transitions, *shape, n_states, least=0)
        stays = np.einsum("sas->sa", self.transitions).min(1) > 1 - _ROUNDING
        if n_states > 1 and stays.any():
            raise ValueError(
                f"transitions never leave state {stays.argmax()}, so it would take all the weight: "
                "give a terminal state rows of zeros"
            )
        self.rewards = _array("rewards", rewards, *shape)
        self.features = _array("features", features, *shape, -1)
        self.behaviour = _distribution("behaviour", behaviour, *shape)
        self.target = _distribution("target", target, *shape)
        self.gamma = float(_array("gamma", gamma))
        if not 0 <= self.gamma <= 1:
            raise ValueError(f"gamma must be from 0 to 1, not {gamma}")
        start = np.full(n_states, 1 / n_states) if start is None else start
        self.start = _distribution("start", start, n_states)

    def _chain(self, policy: np.ndarray) -> np.ndarray:
        """The next pair's probabilities from each pair and, in a last row, from the start."""
        states = np.vstack([self.transitions.reshape(policy.size, -1), self.start])
        return (states[:, :, None] * policy).reshape(policy.size + 1, -1)

    def operators(self) -> Operators:
        chain, n = self._chain(self.behaviour), self.rewards.size
        restarting = chain[:-1] + np.outer(1 - chain[:-1].sum(1), chain[-1])
        try:  # ξᵀ(I − P + 11ᵀ) = 1ᵀ has one solution only if the stationary ξ is unique
            system = np.eye(n) - restarting.T + 1
            unique = np.linalg.cond(system, 1) < 1e13
            visits = np.linalg.solve(system, np.ones(n))
        except np.linalg.LinAlgError:
            unique = False
        if not unique:
            raise ValueError("behaviour has no unique stationary distribution on these transitions")
        features, target = self.features.reshape(n, -1), self._chain(self.target)[:-1]
        weighting = np.diag(np.where(visits > 1e-14, visits, 0))
        rewards, policies = self.rewards.ravel(), (self.target.ravel(), self.behaviour.ravel())
        return Operators(features, weighting, chain[:-1], target, rewards, self.gamma, policies)

    def sample(self, steps: int, rng: np.random.Generator) -> Transitions:
        """Follow the behaviour policy from the start, over as many episodes as it takes."""
        end = self.rewards.size
        visited = np.empty(2 * steps + 2, np.int64)  # an episode's end takes an entry of its own
        thresholds = self._chain(self.behaviour).cumsum(1)
        thresholds[thresholds > 1 - _ROUNDING] = 1
        _walk(thresholds, rng.random(len(visited)), visited)
        times = np.flatnonzero(visited != end)[:steps]
        pairs, following = visited[times], visited[times + 1]
        expected = np.einsum("sa,sap->sp", self.target, self.features).repeat(
            self.target.shape[1], 0
        )
        phi, expected = (
            np.pad(x.reshape(end, -1), ((0, 1), (0, 0))) for x in (self.features, expected)
        )
        return Transitions(
            features=phi[pairs],
            rewards=self.rewards.ravel()[pairs],
            next_features=phi[following],
            expected_features=expected[following],
            terminal=following == end,
            next_target=np.append(self.target, 1)[following],
            next_behaviour=np.append(self.behaviour, 1)[following],
        )
