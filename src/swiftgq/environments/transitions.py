"""What a prediction domain offers: sampled transitions, and the operators behind exact analysis."""

from typing import NamedTuple, Protocol

import numpy as np


class Transitions(NamedTuple):
    """Steps of the behaviour policy. Both next vectors are zero where an episode ends."""

    features: np.ndarray  # φ, (steps, p)
    rewards: np.ndarray
    next_features: np.ndarray  # φ′
    expected_features: np.ndarray  # φ̄′
    terminal: np.ndarray
    next_target: np.ndarray  # π(A′|S′): a probability or a density, and 1 where an episode ends
    next_behaviour: np.ndarray  # μ(A′|S′), likewise
    target: np.ndarray  # π(A|S)
    behaviour: np.ndarray  # μ(A|S)
    discounts: np.ndarray  # γ(S′), and 0 where an episode ends

    @property
    def ratios(self) -> np.ndarray:
        """ρ = π(A|S)/μ(A|S)."""
        return self.target / self.behaviour


class Operators(NamedTuple):
    """A domain in a basis of functions of (s, a) that taking expectations does not leave.

    For a finite MDP the basis is the indicators of the pairs.
    """

    features: np.ndarray  # Φ, (basis, p)
    weighting: np.ndarray  # Ξ: the basis' second moments under the behaviour policy
    behaviour: np.ndarray  # P^μΓ: one discounted step
    target: np.ndarray  # P^πΓ
    rewards: np.ndarray
    probabilities: tuple[np.ndarray, np.ndarray] | None  # π and μ of each pair, in a finite MDP


class Process(Protocol):
    """A `FiniteMDP`, or the linear cart-pole."""

    @property
    def gamma(self) -> float | np.ndarray: ...

    def operators(self) -> Operators: ...

    def sample(self, steps: int, rng: np.random.Generator) -> Transitions: ...
