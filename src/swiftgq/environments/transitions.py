"""What a prediction domain offers: sampled transitions, and the operators behind exact analysis."""

from typing import NamedTuple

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


class Operators(NamedTuple):
    """A domain in a basis of functions of (s, a) that taking expectations does not leave.

    For a finite MDP the basis is the indicators of the pairs.
    """

    features: np.ndarray  # Φ, (basis, p)
    weighting: np.ndarray  # Ξ: the basis' second moments under the behaviour policy
    behaviour: np.ndarray  # P^μ
    target: np.ndarray  # P^π
    rewards: np.ndarray
    gamma: float
    probabilities: tuple[np.ndarray, np.ndarray] | None  # π and μ of each pair, in a finite MDP
