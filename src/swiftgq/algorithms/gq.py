"""GQ(σ,λ) (arXiv:1909.02877, Algorithm 1), at a cost that does not grow with the weights.

    e ← γλe + φ
    δ = R + γθᵀ(σφ′ + (1 − σ)φ̄′) − θᵀφ
    θ ← θ + α(δe − γ(σφ′ + (1 − σ)φ̄′ − λφ′)(eᵀω))
    ω ← ω + β(δe − φ(ωᵀφ))

Only the terms in e touch every weight, so three scalars carry them: with a stored vector E,

    e = scale·E        θ = THETA + theta_gain·E        ω = OMEGA + omega_gain·E

and EᵀE and EᵀOMEGA are kept up to date. β = 0 is semi-gradient Q(σ,λ). A feature vector is an
(indices, values) pair, in which an index may repeat; nothing here checks it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from swiftgq.compiled import inline, kernel, step

Features = tuple[Any, Any]  # arrays or tuples; as many entries as there are values

THETA, OMEGA, TRACE, LISTED = range(4)  # the fields of a feature's record
SMALLEST_SCALE = 1e-4  # a smaller one would cost the sums too many digits
DIVERGED = 1e6  # the |δ| beyond which the experiments flag a run
NEGLIGIBLE = 1e-17  # a trace this far below the largest ever is dropped

SCALARS = np.dtype(
    [
        (name, "f8")
        for name in (
            *("gamma", "lambda_", "alpha", "beta"),
            *("scale", "theta_gain", "omega_gain", "trace_square", "trace_omega", "largest_trace"),
        )
    ]
    + [("n_live", "i8"), ("overflowed", "i8")]
)


class GQState(NamedTuple):
    scalars: np.ndarray
    records: np.ndarray  # flat, four fields a feature
    live: np.ndarray  # the features whose traces are not zero


def new_gq_state(
    initial_weights: np.ndarray, *, gamma: float, lambda_: float, alpha: float, beta: float
) -> GQState:
    n_features = len(initial_weights)
    live = np.zeros(n_features + 1, np.int32)
    state = GQState(np.zeros(1, SCALARS), np.zeros(4 * n_features), live)
    state.scalars[["gamma", "lambda_", "alpha", "beta", "scale"]] = gamma, lambda_, alpha, beta, 1
    state.records[THETA::4] = initial_weights
    return state


@inline
def _at(feature: int, field: int) -> np.uint64:
    return np.uint64(4 * feature + field)  # unsigned: no check for a negative index


@inline
def value(state: GQState, features: Features) -> float:
    """θᵀφ."""
    indices, values = features
    theta = trace = -0.0  # adding to −0 is free
    for j in range(len(values)):
        theta += state.records[_at(indices[j], THETA)] * values[j]
        trace += state.records[_at(indices[j], TRACE)] * values[j]
    return theta + state.scalars[0].theta_gain * trace


@step
def flush(state: GQState, decay: float) -> None:
    """Fold the three scalars into the live records, and decay the trace; 0 clears it."""
    s, records = state.scalars[0], state.records
    theta_gain, omega_gain, scale = s.theta_gain, s.omega_gain, s.scale * decay
    square = omega = 0.0
    largest, kept = s.largest_trace, 0
    for j in range(s.n_live):
        feature = state.live[j]
        trace = records[_at(feature, TRACE)]
        records[_at(feature, THETA)] += theta_gain * trace
        records[_at(feature, OMEGA)] += omega_gain * trace
        trace *= scale
        largest = max(largest, abs(trace))
        if abs(trace) > NEGLIGIBLE * largest:
            state.live[kept] = feature
            kept += 1
            square += trace * trace
            omega += trace * records[_at(feature, OMEGA)]
        else:
            records[_at(feature, LISTED)] = trace = 0.0
        records[_at(feature, TRACE)] = trace
    s.scale, s.theta_gain, s.omega_gain = 1.0, 0.0, 0.0
    s.trace_square, s.trace_omega, s.n_live = square, omega, kept
    s.largest_trace = largest if kept else 0.0


@inline
def add_trace(state: GQState, features: Features) -> tuple[float, float]:
    """e ← e + φ, leaving θ and ω as they are. Returns θᵀφ and ωᵀφ."""
    s, records = state.scalars[0], state.records
    if s.scale < SMALLEST_SCALE:
        flush(state, 1.0)
    indices, values = features
    theta_gain, omega_gain, inverse = s.theta_gain, s.omega_gain, 1 / s.scale
    theta = omega = trace = square = -0.0
    n_live, flags = s.n_live, records.view(np.int64)
    for j in range(len(values)):
        feature, added = indices[j], values[j] * inverse
        old = records[_at(feature, TRACE)]
        state.live[np.uint64(n_live)] = feature  # kept if new; a branch would be mispredicted
        n_live += 1 - flags[_at(feature, LISTED)]
        flags[_at(feature, LISTED)] = 1
        theta += records[_at(feature, THETA)] * values[j]
        omega += records[_at(feature, OMEGA)] * values[j]
        trace += old * values[j]
        square += values[j] * values[j]
        records[_at(feature, THETA)] -= theta_gain * added
        records[_at(feature, OMEGA)] -= omega_gain * added
        records[_at(feature, TRACE)] = old + added
    theta_phi, omega_phi = theta + theta_gain * trace, omega + omega_gain * trace
    growth = inverse * (2 * trace + inverse * square)  # of EᵀE
    s.n_live = n_live
    s.trace_square += growth
    s.trace_omega += inverse * omega_phi - omega_gain * growth  # Eᵀω gains ωᵀφ/scale
    return theta_phi, omega_phi


@inline
def _add(state: GQState, field: int, features: Features, amount: float) -> float:
    """THETA or OMEGA += amount·φ. Returns Eᵀφ."""
    indices, values = features
    overlap = -0.0
    for j in range(len(values)):
        state.records[_at(indices[j], field)] += amount * values[j]
        overlap += state.records[_at(indices[j], TRACE)] * values[j]
    return overlap


@inline
def learn(
    state: GQState,
    features: Features,
    reward: float,
    next_features: Features,
    expected_features: Features,
    next_value: float,
    expected_value: float,
    sigma: float,
) -> float:
    """One transition: φ, R, φ′ and φ̄′ (empty at termination), θᵀφ′ and θᵀφ̄′. Returns δ."""
    s = state.scalars[0]
    theta_phi, omega_phi = add_trace(state, features)
    error = reward + s.gamma * (sigma * next_value + (1 - sigma) * expected_value) - theta_phi
    e_omega = s.scale * (s.trace_omega + s.omega_gain * s.trace_square)
    correction = -s.alpha * s.gamma * e_omega

    s.theta_gain += s.alpha * error * s.scale
    _add(state, THETA, next_features, correction * (sigma - s.lambda_))
    _add(state, THETA, expected_features, correction * (1 - sigma))

    s.omega_gain += s.beta * error * s.scale
    s.trace_omega -= s.beta * omega_phi * _add(state, OMEGA, features, -s.beta * omega_phi)
    s.scale *= s.gamma * s.lambda_  # the next step's e ← γλe
    s.overflowed |= not math.isfinite(s.theta_gain + s.omega_gain + s.trace_omega + correction)
    return error


@kernel
def read_weights(state: GQState, out: np.ndarray) -> None:
    for feature in range(len(out)):
        out[feature] = value(state, ((feature,), (1.0,)))
