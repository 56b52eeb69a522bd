"""The expected behaviour of Q(σ,λ) with linear features, by linear algebra.

A_σ = ΦᵀΞ(I − γλP^μ)⁻¹(γ(σP^μ + (1 − σ)P^π) − I)Φ        M = ΦᵀΞΦ
b = ΦᵀΞ(I − γλP^μ)⁻¹r                                    MSPBE = ½(A_σθ + b)ᵀM⁺(A_σθ + b)
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.compiled import kernel
from swiftgq.environments.transitions import Operators, Transitions


class Process(Protocol):
    def operators(self) -> Operators: ...


def _rows(weights: ArrayLike, length: int) -> np.ndarray:
    array = np.asarray(weights, np.float64)
    if array.shape[-1:] != (length,) or np.isnan(array).any():
        raise ValueError(f"weights must be rows of {length} numbers, without NaN")
    return array


class Objective:
    """A, b and M for one σ and λ. The semi-gradient method's expected update is Aθ + b."""

    def __init__(self, a: np.ndarray, b: np.ndarray, m: np.ndarray) -> None:
        self.a, self.b, self.m = a, b, m
        scales, directions = np.linalg.eigh(m)
        used = scales > scales[-1] * 1e-12  # features can be dependent: work in the range of M
        self._scales, self._range = scales[used], directions[:, used]

    def mspbe(self, weights: ArrayLike) -> np.ndarray:
        """The mean squared projected Bellman error of θ, or of each row of θs."""
        update = (_rows(weights, len(self.b)) @ self.a.T + self.b) @ self._range
        return (update**2 / self._scales).sum(-1) / 2

    @property
    def fixed_point(self) -> np.ndarray:
        """The θ with Aθ + b = 0, in the range of M."""
        reduced = self._range.T @ self.a @ self._range
        return self._range @ np.linalg.solve(reduced, -self._range.T @ self.b)

    @property
    def eigenvalues(self) -> np.ndarray:
        """Of A, on the range of M."""
        return np.linalg.eigvals(self._range.T @ self.a @ self._range)

    @property
    def max_eigenvalue(self) -> float:
        """The largest real part among the eigenvalues."""
        return float(self.eigenvalues.real.max())

    @property
    def stable(self) -> bool:
        """Whether the semi-gradient method converges in expectation, for small step sizes."""
        return self.max_eigenvalue < 0


class LinearModel:
    """The exact analysis of a `FiniteMDP`."""

    def __init__(self, process: Process) -> None:
        self._operators = process.operators()

    def objective(self, sigma: float, lambda_: float) -> Objective:
        for name, value in ("sigma", sigma), ("lambda_", lambda_):
            if not 0 <= value <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {value}")
        phi, xi, behaviour, target, rewards, gamma, _ = self._operators
        traces = _discounted_sum(lambda_ * gamma * behaviour.T, xi @ phi).T
        mixed = sigma * behaviour + (1 - sigma) * target
        return Objective(traces @ (gamma * mixed @ phi - phi), traces @ rewards, phi.T @ xi @ phi)

    @cached_property
    def target_values(self) -> np.ndarray:
        """q^π, flat over (state, action)."""
        return _discounted_sum(
            self._operators.gamma * self._operators.target, self._operators.rewards
        )

    def rmsve(self, weights: ArrayLike) -> np.ndarray:
        """‖Φθ − q^π‖ under the behaviour policy's distribution, of θ or of each row of θs."""
        phi, xi = self._operators[:2]
        errors = _rows(weights, phi.shape[1]) @ phi.T - self.target_values
        return np.sqrt((errors @ xi * errors).sum(-1).clip(0))


def _discounted_sum(step: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """(I − step)⁻¹·terms."""
    system = np.eye(len(step)) - step
    if not np.linalg.cond(system, 1) < 1e13:
        raise ValueError("gamma must be below 1 for a policy whose episodes need not end")
    return np.linalg.solve(system, terms)


@kernel
def _accumulate(traces: np.ndarray, decays: np.ndarray) -> None:
    for t in range(1, len(traces)):
        for i in range(traces.shape[1]):
            traces[t, i] += decays[t - 1] * traces[t - 1, i]


def estimate_moments(
    samples: Iterable[Transitions], gamma: float, lambda_: float
) -> list[np.ndarray]:
    """The paper's empirical Â for σ = 0, Â for σ = 1, b̂ and M̂, over samples of equal length."""
    means = []
    for phi, rewards, following, expected, terminal, *_ in samples:
        traces = np.array(phi, order="C")
        _accumulate(traces, gamma * lambda_ * ~terminal)
        terms = gamma * expected - phi, gamma * following - phi, rewards
        means.append([*(traces.T @ term / len(phi) for term in terms), phi.T @ phi / len(phi)])
    return [np.mean(moment, axis=0) for moment in zip(*means, strict=True)]
