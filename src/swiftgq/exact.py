"""The expected behaviour of Q(σ,λ) and GQ(σ,λ) with linear features, by linear algebra.

A_σ = ΦᵀΞ(I − γλP^κ)⁻¹(γ(σP^μ + (1 − σ)P^π) − I)Φ        M = ΦᵀΞΦ
b = ΦᵀΞ(I − γλP^κ)⁻¹r                                    MSPBE = ½(A_σθ + b)ᵀM⁺(A_σθ + b)

P^κ is P^μ with each next pair weighted by the trace's κ. See docs/exact.md.
"""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.environments.transitions import Process, Transitions
from swiftgq.jit import kernel
from swiftgq.learners.traces import trace_weight

MAX_PATH = 10**8  # the numbers in an expected path
_ROUNDING = 1e-12  # of a matrix's largest eigenvalue: a smaller one is 0


def _rows(weights: ArrayLike, length: int) -> np.ndarray:
    array = np.asarray(weights, np.float64)
    if array.shape[-1:] != (length,) or np.isnan(array).any():
        raise ValueError(f"weights must be rows of {length} numbers, without NaN")
    return array


def _largest_real_part(eigenvalues: np.ndarray) -> float:
    largest = eigenvalues.real.max()
    return float(largest) if abs(largest) > _ROUNDING * abs(eigenvalues).max() else 0.0


@kernel
def _iterate(
    update: np.ndarray, rates: np.ndarray, x: np.ndarray, change: np.ndarray, path: np.ndarray
) -> None:
    """x ← x + rate·(update·x) for x = (θ, ω, 1), with each step's θ written to `path`."""
    p = path.shape[1]
    for t in range(len(rates)):
        for i in range(2 * p):
            total = 0.0
            for j in range(len(x)):
                total += update[i, j] * x[j]
            change[i] = rates[t, i // p] * total
        for i in range(2 * p):
            x[i] += change[i]
        for i in range(p):
            path[t + 1, i] = x[i]


class Objective:
    """A, b and M for one σ, λ and trace. The semi-gradient method's expected update is Aθ + b."""

    def __init__(self, a: np.ndarray, b: np.ndarray, m: np.ndarray) -> None:
        self.a, self.b, self.m = a, b, m
        scales, directions = np.linalg.eigh(m)
        used = scales > scales[-1] * _ROUNDING  # features can be dependent: work in the range of M
        self._scales, self._range = scales[used], directions[:, used]
        self._a = self._range.T @ a @ self._range

    def mspbe(self, weights: ArrayLike) -> np.ndarray:
        """The mean squared projected Bellman error of θ, or of each row of θs."""
        update = (_rows(weights, len(self.b)) @ self.a.T + self.b) @ self._range
        return (update**2 / self._scales).sum(-1) / 2

    @property
    def fixed_point(self) -> np.ndarray:
        """The θ with Aθ + b = 0, in the range of M."""
        return self._range @ np.linalg.solve(self._a, -self._range.T @ self.b)

    @property
    def eigenvalues(self) -> np.ndarray:
        """Of A, on the range of M."""
        return np.linalg.eigvals(self._a)

    @property
    def max_eigenvalue(self) -> float:
        """The largest real part among the eigenvalues."""
        return _largest_real_part(self.eigenvalues)

    @property
    def stable(self) -> bool:
        """Whether the semi-gradient method converges in expectation, for small step sizes."""
        return self.max_eigenvalue < 0

    @property
    def max_symmetric_eigenvalue(self) -> float:
        """The largest eigenvalue of (A + Aᵀ)/2: how fast the distance to the fixed point can grow
        for a while, even if A is stable."""
        return _largest_real_part(np.linalg.eigvalsh(self._a + self._a.T) / 2)

    @property
    def negative_definite(self) -> bool:
        """Whether θᵀAθ < 0 for every θ in the range of M. That is enough for stability."""
        return self.max_symmetric_eigenvalue < 0

    def gq_max_eigenvalue(self, step_size_ratio: float) -> float:
        """The largest real part among the eigenvalues of GQ's expected update of (θ, ω), at
        η = β/α. At η = 0, ω stays 0 and GQ is the semi-gradient method."""
        if not 0 <= step_size_ratio < math.inf:
            raise ValueError(
                f"step_size_ratio must be finite and at least 0, not {step_size_ratio}"
            )
        if step_size_ratio == 0:
            return self.max_eigenvalue
        update = _gq_update(self._a, np.diag(self._scales))
        update[len(self._a) :] *= step_size_ratio
        return _largest_real_part(np.linalg.eigvals(update))

    def gq_stable(self, step_size_ratio: float) -> bool:
        """Whether GQ converges in expectation at η = β/α, for small step sizes."""
        return self.gq_max_eigenvalue(step_size_ratio) < 0

    @cached_property
    def least_step_size_ratio(self) -> float:
        """The η above which GQ is always stable: 0 if any will do, and ∞ if A is singular.

        GQ's expected ω is the oscillator ω″ + (ηM − A)ω′ + ηAAᵀω = 0, which is surely damped once
        ηM − A is positive definite. The search goes down from there, by quarter octaves.
        """
        if np.linalg.matrix_rank(self._a) < len(self._a):
            return math.inf
        whitened = self._a / np.sqrt(np.outer(self._scales, self._scales))
        damped = np.linalg.eigvalsh(whitened + whitened.T)[-1] / 2
        tried = max(damped, 0) * 2 ** -np.arange(0.25, 20, 0.25)
        low = next((eta for eta in tried if eta > 0 and self.gq_max_eigenvalue(eta) > 0), 0)
        high = low * 2**0.25
        while high - low > 1e-9 * high:
            middle = (low + high) / 2
            low, high = (middle, high) if self.gq_max_eigenvalue(middle) > 0 else (low, middle)
        return float(high)

    def expected_path(
        self, initial_weights: ArrayLike, steps: int, alpha: ArrayLike, beta: ArrayLike = 0
    ) -> np.ndarray:
        """θ after 0, 1, …, `steps` expected updates, by row. With β = 0 it is the semi-gradient
        method's. A step size is one number, or one for each step. Overflow gives inf or NaN."""
        p = len(self.b)
        start = _rows(initial_weights, p)
        if start.ndim != 1:
            raise ValueError(f"initial_weights must be {p} numbers, not of shape {start.shape}")
        if not (0 <= steps <= MAX_PATH // p and steps == int(steps)):
            raise ValueError(f"steps must be a whole number from 0 to {MAX_PATH // p:,}")
        rates = np.empty((int(steps), 2))
        for column, name, given in zip(rates.T, ("alpha", "beta"), (alpha, beta), strict=True):
            rate = np.asarray(given, np.float64)
            if rate.shape not in ((), column.shape) or not ((rate >= 0) & (rate < np.inf)).all():
                raise ValueError(f"{name} must be 1 or {steps} finite numbers, each at least 0")
            column[:] = rate
        update = np.column_stack([_gq_update(self.a, self.m), np.tile(self.b, 2)])
        path = np.tile(start, (len(rates) + 1, 1))
        _iterate(update, rates, np.concatenate([start, np.zeros(p), [1]]), np.empty(2 * p), path)
        return path


def _gq_update(a: np.ndarray, m: np.ndarray) -> np.ndarray:
    """The matrix of GQ's expected update of (θ, ω), before the step sizes α and β."""
    return np.block([[a, -a.T - m], [a, -m]])


class LinearModel:
    """The exact analysis of a `FiniteMDP`."""

    def __init__(self, process: Process) -> None:
        self._operators = process.operators()

    def objective(self, sigma: float, lambda_: float, trace: str = "none") -> Objective:
        """`trace` is "none" (the paper's), "tree_backup", "retrace" or "importance"."""
        for name, value in ("sigma", sigma), ("lambda_", lambda_):
            if not 0 <= value <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {value}")
        phi, xi, behaviour, target, rewards, _ = self._operators
        carried = behaviour * self._trace_weights(trace)
        traces = _discounted_sum(lambda_ * carried.T, xi @ phi).T
        mixed = sigma * behaviour + (1 - sigma) * target
        return Objective(traces @ (mixed @ phi - phi), traces @ rewards, phi.T @ xi @ phi)

    def _trace_weights(self, trace: str) -> np.ndarray | float:
        """κ of each pair."""
        if self._operators.probabilities is None:
            if trace != "none":
                raise ValueError(f"trace must be 'none' except in a finite MDP, not {trace!r}")
            return 1.0
        target, behaviour = self._operators.probabilities
        return trace_weight(trace, target, np.where(behaviour > 0, behaviour, 1))  # 0: never taken

    @cached_property
    def target_values(self) -> np.ndarray:
        """q^π, flat over (state, action)."""
        return _discounted_sum(self._operators.target, self._operators.rewards)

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


def estimate_moments(samples: Iterable[Transitions], lambda_: float) -> list[np.ndarray]:
    """The paper's empirical Â for σ = 0, Â for σ = 1, b̂ and M̂, over samples of equal length."""
    means = []
    for sample in samples:
        phi, gamma = sample.features, sample.discounts[:, None]
        traces = np.array(phi, order="C")
        _accumulate(traces, lambda_ * sample.discounts)
        expected, sampled = gamma * sample.expected_features, gamma * sample.next_features
        terms = expected - phi, sampled - phi, sample.rewards
        means.append([*(traces.T @ term / len(phi) for term in terms), phi.T @ phi / len(phi)])
    return [np.mean(moment, axis=0) for moment in zip(*means, strict=True)]
