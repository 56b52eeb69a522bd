"""GQ(σ,λ) (arXiv:1909.02877, Algorithm 1), at a cost that does not grow with the weights.

    e ← γλκe + φ
    δ = R + γθᵀ(σφ′ + (1 − σ)φ̄′) − θᵀφ
    θ ← θ + α(δe − γ(σφ′ + (1 − σ)φ̄′ − λκ′φ′)(eᵀω))
    ω ← ω + β(δe − φ(ωᵀφ))

The paper has κ = 1; `traces` gives other families. β = 0 is the semi-gradient method. Only the
terms in e touch every weight, so three scalars carry them: with a stored vector E,

    e = scale·E        θ = THETA + theta_gain·E        ω = OMEGA + omega_gain·E

and EᵀE and EᵀOMEGA are kept up to date. `depart` does all that needs φ, and `arrive` the rest.
Features count from the weight `offset`, and an index may repeat; nothing here checks them.
"""

import math
from typing import NamedTuple

import numpy as np

from swiftgq.features.vector import Features, value_at
from swiftgq.jit import inline, subroutine
from swiftgq.learners.interface import Transition

THETA, OMEGA, TRACE, LISTED = range(4)  # the fields of a weight's record
RECORD_SIZE = 4
MAX_WEIGHTS = 2**30
SMALLEST_SCALE, LARGEST_SCALE = 1e-4, 1e4  # beyond them the sums would lose too many digits
NEGLIGIBLE = 1e-17  # a trace this far below the largest ever is dropped

# What a learner must remember, besides its records.
LASTING = (
    *("scale", "theta_gain", "omega_gain", "trace_square", "trace_omega", "largest_trace"),
    "largest_square",  # of any ‖φ‖² so far
    *("prediction", "e_omega"),  # θᵀφ and eᵀω at the latest departure
)
FLAGS = ("in_episode", "diverged")
SCALARS = np.dtype(
    [(name, "f8") for name in ("lambda_", "alpha", "beta", "alpha_share", "beta_share", *LASTING)]
    + [(name, "i8") for name in ("n_live", "updates", *FLAGS)]
)


class GQState(NamedTuple):
    scalars: np.ndarray
    records: np.ndarray
    live: np.ndarray  # the weights whose traces are not zero

    def learn_from(self, transition: Transition, factors: tuple[float, float]) -> float:
        features, reward, following, expected, gamma, sigma, kappa = transition
        values = value(self, following, 0), value(self, expected, 0)
        depart(self, features, 0, factors[1])
        error, along_next, along_expected = arrive(
            self, reward, gamma, values, sigma, kappa, factors
        )
        add(self, THETA, following, 0, along_next)
        add(self, THETA, expected, 0, along_expected)
        return error

    def forget(self) -> None:
        flush(self, 0.0)
        self.scalars[0].in_episode = False
        self.scalars[0].updates += 1

    def read_weights(self, out: np.ndarray) -> None:
        for weight in range(len(out)):
            out[weight] = value(self, Features((weight,), None), 0)


def new_gq_state(n_weights: int, **rates: float) -> GQState:
    """`rates` are fields of the scalars."""
    scalars = np.zeros(1, SCALARS)
    for name, rate in (rates | {"scale": 1}).items():
        scalars[name] = rate
    return GQState(scalars, np.zeros(RECORD_SIZE * n_weights), np.zeros(n_weights + 1, np.int32))


@inline
def _at(weight: int, field: int) -> np.uint64:
    return np.uint64(RECORD_SIZE * weight + field)  # unsigned: no check for a negative index


@inline
def value(state: GQState, features: Features, offset: int) -> float:
    """θᵀφ."""
    (indices, values), records = features, state.records[_at(offset, 0) :]
    theta = trace = -0.0  # adding to −0 is free
    for j in range(len(indices)):
        theta += records[_at(indices[j], THETA)] * value_at(values, j)
        trace += records[_at(indices[j], TRACE)] * value_at(values, j)
    return theta + state.scalars[0].theta_gain * trace


@subroutine
def flush(state: GQState, decay: float) -> None:
    """Fold the three scalars into the live records, and decay the trace; 0 clears it."""
    s, records = state.scalars[0], state.records
    theta_gain, omega_gain, scale = s.theta_gain, s.omega_gain, s.scale * decay
    square = omega = 0.0
    largest, kept = s.largest_trace, 0
    for j in range(s.n_live):
        weight = state.live[j]
        trace = records[_at(weight, TRACE)]
        records[_at(weight, THETA)] += theta_gain * trace
        records[_at(weight, OMEGA)] += omega_gain * trace
        trace *= scale
        largest = max(largest, abs(trace))
        if abs(trace) > NEGLIGIBLE * largest:
            state.live[kept] = weight
            kept += 1
            square += trace * trace
            omega += trace * records[_at(weight, OMEGA)]
        else:
            records[_at(weight, LISTED)] = trace = 0.0
        records[_at(weight, TRACE)] = trace
    s.scale, s.theta_gain, s.omega_gain = 1.0, 0.0, 0.0
    s.trace_square, s.trace_omega, s.n_live = square, omega, kept
    s.largest_trace = largest if kept else 0.0


@inline
def _add_trace(state: GQState, features: Features, offset: int) -> tuple[float, float, float]:
    """e ← e + φ, leaving θ and ω as they are. Returns θᵀφ, ωᵀφ and φᵀφ."""
    s, records = state.scalars[0], state.records
    if not SMALLEST_SCALE <= s.scale <= LARGEST_SCALE:
        flush(state, 1.0)
    indices, values = features
    theta_gain, omega_gain, inverse = s.theta_gain, s.omega_gain, 1 / s.scale
    theta = omega = trace = square = -0.0
    n_live, flags = s.n_live, records.view(np.int64)
    for j in range(len(indices)):
        weight, x = offset + indices[j], value_at(values, j)
        old, added = records[_at(weight, TRACE)], x * inverse
        state.live[np.uint64(n_live)] = weight  # kept if new; a branch would be mispredicted
        n_live += 1 - flags[_at(weight, LISTED)]
        flags[_at(weight, LISTED)] = 1
        theta += records[_at(weight, THETA)] * x
        omega += records[_at(weight, OMEGA)] * x
        trace += old * x
        square += x * x
        records[_at(weight, THETA)] -= theta_gain * added
        records[_at(weight, OMEGA)] -= omega_gain * added
        records[_at(weight, TRACE)] = old + added
    theta_phi, omega_phi = theta + theta_gain * trace, omega + omega_gain * trace
    growth = inverse * (2 * trace + inverse * square)  # of EᵀE
    s.n_live = n_live
    s.trace_square += growth
    s.trace_omega += inverse * omega_phi - omega_gain * growth  # Eᵀω gains ωᵀφ/scale
    return theta_phi, omega_phi, square


@inline
def add(state: GQState, field: int, features: Features, offset: int, amount: float) -> float:
    """THETA or OMEGA += amount·φ. Returns Eᵀφ."""
    indices, values = features
    overlap = -0.0
    if amount:
        for j in range(len(indices)):
            state.records[_at(offset + indices[j], field)] += amount * value_at(values, j)
            overlap += state.records[_at(offset + indices[j], TRACE)] * value_at(values, j)
    return overlap


@inline
def depart(state: GQState, features: Features, offset: int, beta_factor: float = 1.0) -> float:
    """Begin a transition from φ: e ← e + φ and ω ← ω − βφ(ωᵀφ). Returns β·ωᵀφ."""
    s = state.scalars[0]
    s.prediction, omega_phi, square = _add_trace(state, features, offset)
    if square > s.largest_square:
        s.largest_square = square
        scale_step_sizes(s)
    s.e_omega = s.scale * (s.trace_omega + s.omega_gain * s.trace_square)
    taken = s.beta * beta_factor * omega_phi
    s.trace_omega -= taken * add(state, OMEGA, features, offset, -taken)
    s.in_episode = True
    s.updates += 1
    return taken


@inline
def scale_step_sizes(s: np.void) -> None:
    """A step size that nobody has given is its share of 1/‖φ‖², for the largest φ so far."""
    if s["alpha_share"] and s["largest_square"]:
        s["alpha"] = s["alpha_share"] / s["largest_square"]
    if s["beta_share"] and s["largest_square"]:
        s["beta"] = s["beta_share"] / s["largest_square"]


@inline
def arrive(
    state: GQState,
    reward: float,
    gamma: float,
    values: tuple[float, float],
    sigma: float,
    kappa: float,
    factors: tuple[float, float] = (1.0, 1.0),
) -> tuple[float, float, float]:
    """End a transition, given θᵀφ′ and θᵀφ̄′. Returns δ, which is NaN after an overflow, and the
    multiples of φ′ and of φ̄′ that the caller must add to THETA."""
    s = state.scalars[0]
    error = reward + gamma * (sigma * values[0] + (1 - sigma) * values[1]) - s.prediction
    alpha, beta = s.alpha * factors[0], s.beta * factors[1]
    correction = -alpha * gamma * s.e_omega
    s.theta_gain += alpha * error * s.scale
    s.omega_gain += beta * error * s.scale
    s.scale *= gamma * s.lambda_ * kappa  # the next step's e ← γλκe
    s.diverged |= not math.isfinite(s.theta_gain + s.omega_gain + s.trace_omega + correction)
    error = math.nan if s.diverged else error
    return error, correction * (sigma - s.lambda_ * kappa), correction * (1 - sigma)
