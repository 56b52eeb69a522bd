"""The expected behaviour of linear off-policy learners, by linear algebra. See docs/exact.md.

Each has the expected update Aθ + b. With Z the mean of its trace, by state or by pair,

    A = Zᵀ(PΓ − I)Φ        b = Zᵀr        Z = (I − λ(P^κΓ)ᵀ)⁻¹ΞΦ        M = ΦᵀΞΦ

P follows the policy that is evaluated. P^κ follows μ, with each action weighted by the trace's κ.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import number, whole_number
from swiftgq.environments.finite import FiniteMDP
from swiftgq.environments.transitions import Operators, Process, Transitions
from swiftgq.jit import kernel
from swiftgq.learners.traces import trace_weight

MAX_PATH = 10**8  # the numbers in an expected path
_ROUNDING = 1e-12  # of a matrix's largest eigenvalue: a smaller one is 0
_TRACES = {  # the κ of each algorithm for state values
    "td": "importance",
    "gtd": "importance",
    "tdrc": "importance",
    "emphatic_td": "importance",
    "v_trace": "retrace",
    "tree_backup": "tree_backup",
}


class _Values(NamedTuple):
    """The target policy's values as the features see them: by state, or by pair."""

    features: np.ndarray
    weighting: np.ndarray
    step: np.ndarray  # P^πΓ
    rewards: np.ndarray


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
    """A, b and M of one algorithm. The semi-gradient method's expected update is Aθ + b."""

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
        if np.linalg.matrix_rank(self._a) < len(self._a):
            raise ValueError("there is no single fixed point, because A is singular")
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

    def gq_max_eigenvalue(self, step_size_ratio: float, regularization: float = 0) -> float:
        """The largest real part among the eigenvalues of GQ's expected update of (θ, ω), at
        η = β/α. At η = 0, ω stays 0 and GQ is the semi-gradient method. `regularization` is
        TDRC's decay of ω."""
        if number("step_size_ratio", step_size_ratio, 0) == 0:
            return self.max_eigenvalue
        update = _gq_update(self._a, np.diag(self._scales), regularization)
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
        self,
        initial_weights: ArrayLike,
        steps: int,
        alpha: ArrayLike,
        beta: ArrayLike = 0,
        regularization: float = 0,
    ) -> np.ndarray:
        """θ after 0, 1, …, `steps` expected updates, by row. With β = 0 it is the semi-gradient
        method's. A step size is one number, or one for each step. Overflow gives inf or NaN."""
        p = len(self.b)
        start = _rows(initial_weights, p)
        if start.ndim != 1:
            raise ValueError(f"initial_weights must be {p} numbers, not of shape {start.shape}")
        rates = np.empty((whole_number("steps", steps, 0, MAX_PATH // p), 2))
        for column, name, given in zip(rates.T, ("alpha", "beta"), (alpha, beta), strict=True):
            rate = np.asarray(given, np.float64)
            if rate.shape not in ((), column.shape) or not ((rate >= 0) & (rate < np.inf)).all():
                raise ValueError(f"{name} must be 1 or {steps} finite numbers, each at least 0")
            column[:] = rate
        update = np.column_stack([_gq_update(self.a, self.m, regularization), np.tile(self.b, 2)])
        path = np.tile(start, (len(rates) + 1, 1))
        _iterate(update, rates, np.concatenate([start, np.zeros(p), [1]]), np.empty(2 * p), path)
        return path


def _gq_update(a: np.ndarray, m: np.ndarray, regularization: float) -> np.ndarray:
    """The matrix of GQ's expected update of (θ, ω), before the step sizes α and β."""
    decay = number("regularization", regularization, 0) * np.eye(len(m))
    return np.block([[a, -a.T - m], [a, -m - decay]])


@dataclass(frozen=True, eq=False)
class Analysis:
    """What one algorithm for state values does in expectation."""

    model: "LinearModel"
    objective: Objective
    step_size_ratio: float  # β/α, which is 0 without a gradient correction
    regularization: float

    @property
    def fixed_point(self) -> np.ndarray:
        return self.objective.fixed_point

    @property
    def rmsve(self) -> float:
        """The value error of the fixed point."""
        return float(self.model.rmsve(self.fixed_point))

    @property
    def max_eigenvalue(self) -> float:
        """The largest real part among the eigenvalues of the expected update."""
        return self.objective.gq_max_eigenvalue(self.step_size_ratio, self.regularization)

    @property
    def stable(self) -> bool:
        """Whether the expected update reaches the fixed point, for small step sizes."""
        return self.max_eigenvalue < 0

    def expected_path(self, initial_weights: ArrayLike, steps: int, alpha: ArrayLike) -> np.ndarray:
        """The weights after 0, 1, …, `steps` expected updates, by row."""
        beta = self.step_size_ratio * np.asarray(alpha, np.float64)
        return self.objective.expected_path(
            initial_weights, steps, alpha, beta, self.regularization
        )


class LinearModel:
    """The exact analysis of a `FiniteMDP`, or of the linear cart-pole."""

    def __init__(self, process: Process) -> None:
        self._process = process
        if isinstance(process, FiniteMDP) and process.by_state:
            self._estimated = _Values(
                process.features,
                np.diag(process.visits),
                process.step(process.target),
                (process.target * process.mean_rewards).sum(1),
            )
        else:
            phi, xi, _, target, rewards, _ = self._operators
            self._estimated = _Values(phi, xi, target, rewards)

    @cached_property
    def _operators(self) -> Operators:
        return self._process.operators()

    @cached_property
    def target_values(self) -> np.ndarray:
        """v^π if the features are by state. Otherwise q^π, flat over (state, action)."""
        return _discounted_sum(self._estimated.step, self._estimated.rewards)

    def rmsve(self, weights: ArrayLike) -> np.ndarray:
        """The distance to `target_values` under μ's visits, of θ or of each row of θs."""
        phi, xi, _, _ = self._estimated
        errors = _rows(weights, phi.shape[1]) @ phi.T - self.target_values
        return np.sqrt((errors @ xi * errors).sum(-1).clip(0))

    def objective(self, sigma: float, lambda_: float, trace: str = "none") -> Objective:
        """Of Q(σ,λ) and GQ(σ,λ), which learn action values. `trace` is "none" (the paper's),
        "tree_backup", "retrace" or "importance"."""
        sigma, lambda_ = number("sigma", sigma, 0, 1), number("lambda_", lambda_, 0, 1)
        phi, xi, behaviour, target, rewards, probabilities = self._operators
        if probabilities is None and trace != "none":
            raise ValueError(f"trace must be 'none' except in a finite MDP, not {trace!r}")
        carried = behaviour * trace_weight(trace, *probabilities) if probabilities else behaviour
        traces = _discounted_sum(lambda_ * carried.T, xi @ phi).T
        mixed = sigma * behaviour + (1 - sigma) * target
        return Objective(traces @ (mixed @ phi - phi), traces @ rewards, phi.T @ xi @ phi)

    def analyse(
        self,
        algorithm: str,
        lambda_: float,
        *,
        step_size_ratio: float | None = None,
        regularization: float | None = None,
    ) -> Analysis:
        """Of "td", "gtd", "tdrc", "emphatic_td", "v_trace" or "tree_backup", which learn state
        values. GTD and TDRC take β/α, and TDRC its `regularization`: each is 1 by default."""
        if algorithm not in _TRACES:
            raise ValueError(f"algorithm must be one of {', '.join(_TRACES)}, not {algorithm!r}")
        return Analysis(
            self,
            self._state_objective(algorithm, number("lambda_", lambda_, 0, 1)),
            _setting("step_size_ratio", step_size_ratio, algorithm, ("gtd", "tdrc")),
            _setting("regularization", regularization, algorithm, ("tdrc",)),
        )

    def _state_objective(self, algorithm: str, lambda_: float) -> Objective:
        mdp = self._process
        if not (isinstance(mdp, FiniteMDP) and mdp.by_state):
            raise ValueError(
                f"{algorithm} learns state values, so it needs a FiniteMDP with features[s, :]. "
                "For action values, call `objective`"
            )
        unseen = (mdp.target > 0) & (mdp.behaviour == 0) & (mdp.visits > 0)[:, None]
        if unseen.any():
            state, action = np.argwhere(unseen)[0]
            raise ValueError(
                f"behaviour never takes action {action} in state {state}, but the target does: "
                "importance ratios cannot correct for that"
            )
        phi, xi, step, rewards = self._estimated
        emphasis = mdp.visits
        if algorithm == "emphatic_td":
            follow_on = _discounted_sum(step.T, mdp.visits)
            emphasis = lambda_ * mdp.visits + (1 - lambda_) * follow_on
        kappa = trace_weight(_TRACES[algorithm], mdp.target, mdp.behaviour)
        carried = mdp.step(mdp.behaviour * kappa)
        traces = _discounted_sum(lambda_ * carried.T, emphasis[:, None] * phi).T
        return Objective(traces @ (step @ phi - phi), traces @ rewards, phi.T @ xi @ phi)


def _setting(name: str, value: float | None, algorithm: str, owners: tuple[str, ...]) -> float:
    """1 by default for the algorithms that have this setting, and 0 for the others."""
    if algorithm in owners:
        return 1.0 if value is None else number(name, value, 0)
    if value is not None:
        raise ValueError(f"{name} is a setting of {' and '.join(owners)}, not of {algorithm}")
    return 0.0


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
