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
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from swiftgq.features.vector import Features, value_at
from swiftgq.jit import generic, inline, subroutine
from swiftgq.jit.simd.lanes import INT, Lanes, LanesType, lane
from swiftgq.jit.simd.memory import aligned_zeros, load, store
from swiftgq.learners.gq.step_sizes import FIRST_REVIEW, RATES, fit_to_arrival, fit_to_departure

# The fields of a weight's record, which is one vector. LISTED is above 0 if the weight is live.
THETA, OMEGA, TRACE, LISTED = range(4)
RECORD_SIZE = 4
MAX_WEIGHTS = 2**30
SMALLEST_SCALE, LARGEST_SCALE = 1e-4, 1e4  # beyond them the sums would lose too many digits
NEGLIGIBLE = 1e-17  # a trace this far below the largest ever is dropped

# What a learner must remember, besides its records.
LASTING = (
    *("scale", "theta_gain", "omega_gain", "trace_square", "trace_omega", "largest_trace"),
    *("prediction", "e_omega"),  # θᵀφ and eᵀω at the latest departure
    *("largest_square", "recent_square", "steps", "review_at"),  # see `step_sizes`
)
FLAGS = ("in_episode", "diverged")
SCALARS = np.dtype(
    [(name, "f8") for name in (*RATES, *LASTING)]
    + [(name, "i8") for name in ("replacing", "n_live", "updates", *FLAGS)]
)


class Transition(NamedTuple):
    """One step of a fixed policy. Both next vectors are empty where an episode ends."""

    features: Features  # φ
    reward: float
    next_features: Features  # φ′
    expected_features: Features  # φ̄′
    gamma: float
    sigma: float
    kappa: float  # it weighs the trace that the next transition inherits
    rho: float  # for state values: π/μ of the action taken
    averaged: bool  # for action values: see `correction_shares`


@generic
def learn_from(learner: Any, transition: Transition, factors: tuple[float, float]) -> float:
    """Learn, with these factors on the step sizes α and β. Returns δ, as `arrive` does."""
    raise NotImplementedError("a learner needs the method learn_from")


class GQState(NamedTuple):
    scalars: np.ndarray
    records: np.ndarray
    live: np.ndarray  # the weights whose traces are not zero

    def evaluate(self, features: Features, out: np.ndarray) -> None:
        out[0] = value(self, features, 0)

    def learn_from(self, transition: Transition, factors: tuple[float, float]) -> float:
        features, reward, following, expected, gamma, sigma, kappa, _, averaged = transition
        s = self.scalars[0]
        next_value = sigma * value(self, following, 0) + (1 - sigma) * value(self, expected, 0)
        omega_phi = depart(self, features, 0, 1.0, 1.0)
        fit_to_arrival(s, following)
        fit_to_arrival(s, expected)
        add_to_omega(self, features, 0, -s.beta * factors[1] * omega_phi)
        error, correction = arrive(self, reward, gamma, next_value, kappa, factors)
        along_next, along_expected = correction_shares(sigma, s.lambda_, kappa, averaged)
        add_to_theta(self, following, 0, correction * along_next)
        add_to_theta(self, expected, 0, correction * along_expected)
        return error

    def forget(self) -> None:
        flush(self, 0.0)
        self.scalars[0].in_episode = False
        self.scalars[0].updates += 1

    def read_weights(self, out: np.ndarray) -> None:
        for weight in range(len(out)):
            record = _record(self, weight)
            out[weight] = lane(record, THETA) + self.scalars[0].theta_gain * lane(record, TRACE)


def new_gq_state(n_weights: int, **settings: float) -> GQState:
    """`settings` are fields of the scalars."""
    scalars = np.zeros(1, SCALARS)
    for name, setting in (settings | {"scale": 1, "review_at": FIRST_REVIEW}).items():
        scalars[name] = setting
    records = aligned_zeros((RECORD_SIZE * n_weights,), np.float64)
    return GQState(scalars, records, np.zeros(n_weights + 1, np.int32))


@intrinsic
def fields(typing: Any, theta: Any, omega: Any, trace: Any, listed: Any) -> Any:
    """A record with these fields."""
    kind = LanesType(types.float64, RECORD_SIZE)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        record = kind.llvm(None)
        for field, number in enumerate(args):
            record = builder.insert_element(record, number, INT(field))
        return record

    return kind(*[types.float64] * RECORD_SIZE), build


@inline
def _record(state: GQState, weight: int) -> Lanes:
    return load(state.records, RECORD_SIZE * weight, RECORD_SIZE)


@inline
def _set_record(state: GQState, weight: int, record: Lanes) -> None:
    store(state.records, RECORD_SIZE * weight, record)


@inline
def value(state: GQState, features: Features, offset: int) -> float:
    """θᵀφ."""
    indices, values = features
    sums = fields(-0.0, -0.0, -0.0, -0.0)  # adding to −0 is free
    for j in range(len(indices)):
        sums += _record(state, offset + indices[j]) * value_at(values, j)
    return lane(sums, THETA) + state.scalars[0].theta_gain * lane(sums, TRACE)


@inline
def _add(state: GQState, features: Features, offset: int, change: Lanes) -> Lanes:
    """Add change·φ to the records. Returns each field's product with φ, before the change."""
    indices, values = features
    sums = fields(-0.0, -0.0, -0.0, -0.0)
    for j in range(len(indices)):
        weight, x = offset + indices[j], value_at(values, j)
        record = _record(state, weight)
        sums += record * x
        _set_record(state, weight, record + change * x)
    return sums


@inline
def add_to_theta(state: GQState, features: Features, offset: int, amount: float) -> None:
    """θ ← θ + amount·φ."""
    if amount:
        _add(state, features, offset, fields(amount, 0.0, 0.0, 0.0))


@inline
def add_to_omega(state: GQState, features: Features, offset: int, amount: float) -> None:
    """ω ← ω + amount·φ."""
    if amount:
        sums = _add(state, features, offset, fields(0.0, amount, 0.0, 0.0))
        state.scalars[0].trace_omega += amount * lane(sums, TRACE)


@subroutine
def flush(state: GQState, decay: float) -> None:
    """Fold the three scalars into the live records, and decay the trace; 0 clears it."""
    s = state.scalars[0]
    theta_gain, omega_gain, scale = s.theta_gain, s.omega_gain, s.scale * decay
    square = trace_omega = 0.0
    largest, kept = s.largest_trace, 0
    for j in range(s.n_live):
        weight = state.live[j]
        record = _record(state, weight)
        theta = lane(record, THETA) + theta_gain * lane(record, TRACE)
        omega = lane(record, OMEGA) + omega_gain * lane(record, TRACE)
        trace = lane(record, TRACE) * scale
        largest = max(largest, abs(trace))
        if abs(trace) > NEGLIGIBLE * largest:
            _set_record(state, weight, fields(theta, omega, trace, 1.0))
            state.live[kept] = weight
            kept += 1
            square += trace * trace
            trace_omega += trace * omega
        else:
            _set_record(state, weight, fields(theta, omega, 0.0, 0.0))
    s.scale, s.theta_gain, s.omega_gain = 1.0, 0.0, 0.0
    s.trace_square, s.trace_omega, s.n_live = square, trace_omega, kept
    s.largest_trace = largest if kept else 0.0


@inline
def _clear_traces(state: GQState, features: Features, offset: int) -> None:
    """e ← 0 for these features, leaving θ and ω as they are."""
    s = state.scalars[0]
    for j in range(len(features.indices)):
        weight = offset + features.indices[j]
        record = _record(state, weight)
        trace = lane(record, TRACE)
        _set_record(state, weight, record + fields(s.theta_gain, s.omega_gain, -1.0, 0.0) * trace)
        s.trace_square -= trace * trace
        s.trace_omega -= trace * lane(record, OMEGA)


@inline
def _add_trace(
    state: GQState, features: Features, offset: int, emphasis: float
) -> tuple[float, float, float]:
    """e ← e + emphasis·φ, leaving θ and ω as they are. Returns θᵀφ, ωᵀφ and φᵀφ."""
    s, (indices, values) = state.scalars[0], features
    theta_gain, omega_gain, added = s.theta_gain, s.omega_gain, emphasis / s.scale
    change = fields(-theta_gain * added, -omega_gain * added, added, 0.0)
    sums, square, n_live = fields(-0.0, -0.0, -0.0, -0.0), -0.0, s.n_live
    for j in range(len(indices)):
        weight, x = offset + indices[j], np.float64(value_at(values, j))
        record = _record(state, weight)
        state.live[np.uint64(n_live)] = weight  # kept if new; a branch would be mispredicted
        n_live += lane(record, LISTED) == 0
        sums += record * x
        square += x * x
        _set_record(state, weight, record + (change * x + fields(-0.0, -0.0, -0.0, 1.0)))
    overlap = lane(sums, TRACE)
    theta_phi = lane(sums, THETA) + theta_gain * overlap
    omega_phi = lane(sums, OMEGA) + omega_gain * overlap
    growth = added * (2 * overlap + added * square)  # of EᵀE
    s.n_live = n_live
    s.trace_square += growth
    s.trace_omega += added * omega_phi - omega_gain * growth  # Eᵀω gains added·ωᵀφ
    return theta_phi, omega_phi, square


@inline
def depart(state: GQState, features: Features, offset: int, emphasis: float, ratio: float) -> float:
    """Begin a transition from φ: e ← e + emphasis·φ. `ratio` will multiply its updates. Returns
    ωᵀφ, with which the caller must lower ω."""
    s = state.scalars[0]
    if not SMALLEST_SCALE <= s.scale <= LARGEST_SCALE:
        flush(state, 1.0)
    if s.replacing:
        _clear_traces(state, features, offset)
    s.prediction, omega_phi, square = _add_trace(state, features, offset, emphasis)
    s.e_omega = s.scale * (s.trace_omega + s.omega_gain * s.trace_square)
    fit_to_departure(s, square, ratio)
    s.in_episode = True
    s.updates += 1
    return omega_phi


@inline
def arrive(
    state: GQState,
    reward: float,
    gamma: float,
    next_value: float,
    kappa: float,
    factors: tuple[float, float],
) -> tuple[float, float]:
    """End a transition, with these factors on α and β. Returns δ, which is NaN after an overflow,
    and −αγeᵀω, with which the caller must correct θ."""
    s = state.scalars[0]
    error = reward + gamma * next_value - s.prediction
    alpha, beta = s.alpha * factors[0], s.beta * factors[1]
    correction = -alpha * gamma * s.e_omega
    s.theta_gain += alpha * error * s.scale
    s.omega_gain += beta * error * s.scale
    s.scale *= gamma * s.lambda_ * kappa  # the next step's e ← γλκe
    s.diverged |= not math.isfinite(s.theta_gain + s.omega_gain + s.trace_omega + correction)
    return math.nan if s.diverged else error, correction


@inline
def correction_shares(
    sigma: float, lambda_: float, kappa: float, averaged: bool
) -> tuple[float, float]:
    """How much of θ's correction lies along φ′, and along φ̄′. Maei and Sutton's GQ(λ) has the term
    λκ′φ′ `averaged` over A′, which for importance ratios is λφ̄′."""
    return (sigma, 1 - sigma - lambda_) if averaged else (sigma - lambda_ * kappa, 1 - sigma)
