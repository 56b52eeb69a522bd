"""Semi-gradient Q(σ,λ) in its forward view (arXiv:1909.02877, Eq. 10).

    θ ← θ + α(Σ_t (γλ)^(t−k) δ_t(θ))φ_k        δ_t(θ) = R_t + θᵀ(γ(σφ′_t + (1 − σ)φ̄′_t) − φ_t)

One θ serves the whole sum, which is therefore linear in θ: a single backward pass over the
trajectory gives every step's coefficients.
"""

import math

import numpy as np

from swiftgq import Transitions
from swiftgq.jit import kernel

HOPELESS = 1e100  # a run keeps its weights once the sum of its errors passes this


def lookahead(gamma: float, lambda_: float) -> int:
    """The steps after which the sum's terms fall below rounding, for γλ < 1."""
    return math.ceil(math.log(2**-53) / math.log(max(gamma * lambda_, 2**-53)))


@kernel
def _follow(
    terms: np.ndarray, decays: np.ndarray, features: np.ndarray, alpha: float, path: np.ndarray
) -> None:
    """`terms[t]` holds δ_t's coefficients of (θ, 1), and becomes those of the sum from t on."""
    p = features.shape[1]
    for t in range(len(terms) - 2, -1, -1):
        for i in range(p + 1):
            terms[t, i] += decays[t] * terms[t + 1, i]
    error = 0.0
    for k in range(len(path) - 1):
        if abs(error) < HOPELESS:
            error = terms[k, p]
            for i in range(p):
                error += terms[k, i] * path[k, i]
        step = alpha * error if abs(error) < HOPELESS else 0.0
        for i in range(p):
            path[k + 1, i] = path[k, i] + step * features[k, i]


def forward_view(
    sample: Transitions,
    initial_weights: np.ndarray,
    steps: int,
    *,
    lambda_: float,
    sigma: float,
    alpha: float,
) -> np.ndarray:
    """θ after 0, 1, …, `steps` updates, by row. The sums end with an episode or with the sample,
    so give it `lookahead` more transitions than `steps`."""
    length, p = sample.features.shape
    if steps > length or np.shape(initial_weights) != (p,):
        raise ValueError(f"this sample serves at most {length} steps, from {p} initial weights")
    mixed = sigma * sample.next_features + (1 - sigma) * sample.expected_features
    terms = np.column_stack([sample.discounts[:, None] * mixed - sample.features, sample.rewards])
    path = np.tile(np.asarray(initial_weights, np.float64), (steps + 1, 1))
    _follow(terms, lambda_ * sample.discounts, sample.features, float(alpha), path)
    return path
