"""Swift-Sarsa (arXiv:2507.19539, Algorithm 1), at a cost that follows the active features.

The paper's first loop runs over every eligible pair. Here it is one entry in a ledger
(`swift_ledger`), and `catch_up` applies the entries to a pair when it is next read:

    w = w₀ + z₀·Σ Dₖδ′ₖ − z^δ₀·v^δ        h = h_temp₀ + z̄₀·Σ Dₖδ′ₖ − z^δ₀·v^δ

`swift_state` maps the names to the paper's symbols. Features come as `indices` (in range and
distinct) and `values` (not zero; None for ones), and nothing here checks them.
"""

import math

import numpy as np

from swiftgq.algorithms.swift_ledger import (
    limits_of,
    record_step,
    replay_step_sizes,
    row_at,
    start_epoch,
    step_size_by_series,
)
from swiftgq.algorithms.swift_state import (
    ACTION_BATCH,
    AT_REST,
    CURRENT_SIZE,
    EPOCH,
    FIRST_ROW,
    LOOKAHEAD,
    RECORD_SIZE,
    ROW_BITS,
    ROW_MASK,
    SMALLEST,
    SWEEP_BATCH,
    Current,
    Row,
    StepSize,
    SwiftState,
    Weight,
)
from swiftgq.compiled import inline, kernel, step
from swiftgq.simd.lanes import WIDTH, Lanes, count, counting, lane, to_int, where, zeros
from swiftgq.simd.maths import exp, magnitude, total
from swiftgq.simd.memory import (
    gather,
    load,
    load_int,
    load_quads,
    load_record,
    pick,
    prefetch,
    rows_at,
    rows_in,
    rows_linked,
    scatter,
    store,
)
from swiftgq.simd.selection import append_chosen

SWEEP_COST = 16  # sweeping a pair costs about as much as this many row updates
LARGEST_ERROR = 1e17  # the ledger sums squared errors in float32


@inline
def _phi(values: np.ndarray | None, slot: int) -> np.float32:
    return np.float32(1) if values is None else values[slot]


@inline
def _position(n_actions: int, feature: int, action: int) -> int:
    return (2 * n_actions * feature + action) * RECORD_SIZE


@inline
def _number_pairs(state: SwiftState, indices: np.ndarray, action: int) -> None:
    n_actions = state.scalars[0].n_actions
    for slot in range(len(indices)):
        state.pairs[slot] = _position(n_actions, indices[slot], action)


@inline
def _prefetch_pairs(state: SwiftState, slot: int) -> None:
    for pair in rows_at(state.pairs, slot + LOOKAHEAD):
        prefetch(state.weights, pair)
        prefetch(state.step_sizes, pair)


@inline
def _weight_terms(state: SwiftState, pair: int) -> Lanes:
    """(w₀, z₀·errors, z^δ₀·v^δ, 0) of this pair and the next: a Weight times the start of a Row."""
    field = counting(0, WIDTH) & 3
    rows = rows_linked(state.weights, (pair, pair + RECORD_SIZE), ROW_MASK)
    factors = where(field < 1, 1, load_quads(state.ledger, rows))
    return where(field > 2, 0, load(state.weights, pair, WIDTH)) * factors


@step
def action_values(
    state: SwiftState, indices: np.ndarray, values: np.ndarray | None, first: int, out: np.ndarray
) -> None:
    """v[a] = Σ w[a, i]·φ[i], into `out`, for as many actions from `first` as it holds."""
    for start in range(0, len(out), ACTION_BATCH):
        _number_pairs(state, indices, first + start)
        low = high = zeros()
        for slot in range(len(indices)):
            prefetch(state.weights, load_int(state.pairs, slot + LOOKAHEAD))
            pair = load_int(state.pairs, slot)
            low += _weight_terms(state, pair) * _phi(values, slot)
            high += _weight_terms(state, pair + WIDTH) * _phi(values, slot)
        for a in range(min(ACTION_BATCH, len(out) - start)):
            sums, at = (low if a < 2 else high), 4 * (a & 1)
            out[start + a] = lane(sums, at) + lane(sums, at + 1) - lane(sums, at + 2)


@inline
def _pad(state: SwiftState, end: int) -> None:
    """Fill the vector that ends the slots with the spare pair, which φ = 0 keeps empty."""
    s = state.scalars[0]
    store(state.pairs, end, to_int(zeros()) + _position(s.n_actions, s.n_features, 0))
    store(state.phi, end, zeros())


@inline
def _current(state: SwiftState, slot: int) -> Current:
    return load_record(Current, state.current, slot * CURRENT_SIZE)


@step
def catch_up(state: SwiftState, start: int, end: int) -> tuple[float, float]:
    """The paper's first loop, for all the steps that the pairs in these slots have missed.

    Fills `current` and `alpha` and changes no pair. Returns b = Σ zφ and v^δ = Σ δ^w·φ.
    """
    s, limits = state.scalars[0], limits_of(state)
    error, decay, theta = s.last_error, s.last_decay, s.meta_step_size
    last_older_row = FIRST_ROW + 2 * s.time - 3
    b = v_delta = zeros()
    queued = 0
    _pad(state, end)
    for slot in range(start, end, WIDTH):
        _prefetch_pairs(state, slot)
        pairs, phi = rows_at(state.pairs, slot), load(state.phi, slot, WIDTH)
        w, z, z_delta, stamp = gather(Weight, state.weights, pairs)
        alpha, p, z_bar, h_temp = gather(StepSize, state.step_sizes, pairs)
        since = gather(Row, state.ledger, rows_linked(state.weights, pairs, ROW_MASK))
        row = stamp & ROW_MASK

        correction = z_delta * since.v_delta
        w += z * since.errors - correction
        h = h_temp + z_bar * since.errors - correction
        delta_w = z * since.decay * error
        h_old = h - z_bar * since.decay * error
        just_active = (row > last_older_row) & (magnitude(z_delta) > 0)
        if count(just_active):
            delta_w -= where(just_active, correction, 0)
            h_old = where(just_active, pick(state.last_h, rows_in(stamp >> ROW_BITS)), h_old)
        fade = since.decay * decay
        current = Current(w, z * fade, p * fade, z_bar * fade, h, h_old, row)
        store(state.current, slot * CURRENT_SIZE, current)
        b += current.z * phi
        v_delta += delta_w * phi

        alpha_now, too_far = step_size_by_series(limits, alpha, p * theta, since)
        store(state.alpha, slot, alpha_now)
        queued = append_chosen(state.too_far, queued, slot, too_far)
    replay_step_sizes(state, queued)
    return total(b), total(v_delta)


@inline
def _list_as_live(state: SwiftState, slot: int, end: int, chosen: Lanes) -> None:
    s = state.scalars[0]
    if count(chosen):
        for i in range(min(WIDTH, end - slot)):
            if lane(chosen, i):
                state.live[s.n_live] = state.pairs[slot + i]
                s.n_live += 1


@inline
def _unless_tiny(trace: Lanes) -> Lanes:
    return where(magnitude(trace) < SMALLEST, 0, trace)


@inline
def effective_rate(state: SwiftState, end: int) -> float:
    """τ = Σ e^β·φ²."""
    rates = zeros()
    for slot in range(0, end, WIDTH):
        phi = load(state.phi, slot, WIDTH)
        rates += load(state.alpha, slot, WIDTH) * phi * phi
    return total(rates)


@inline
def add_traces(state: SwiftState, end: int, tau: float, b: float) -> None:
    """The paper's second loop, over the caught-up pairs in the slots before `end`."""
    s = state.scalars[0]
    bounded = tau > s.max_step_size
    scale = s.max_step_size / tau if bounded else 1.0
    now, log_decay = s.time, s.log_step_size_decay
    for slot in range(0, end, WIDTH):
        phi, alpha = load(state.phi, slot, WIDTH), load(state.alpha, slot, WIDTH)
        w, z, p, z_bar, h, h_old, old_row = _current(state, slot)

        z_delta = alpha * phi * scale
        z += z_delta * (1 - b)
        p = _unless_tiny(p + phi * h_old)
        z_bar += z_delta * ((1 - b) - phi * z_bar)
        h_temp = h - z_delta * phi * h - h_old * phi * (z - z_delta)
        if bounded:
            alpha = max(alpha * exp(phi * phi * log_decay), SMALLEST)
            h_temp = h = z_bar = zeros()

        _prefetch_pairs(state, slot)
        pairs = rows_at(state.pairs, slot)
        stamp = row_at(now, p) | counting(slot, WIDTH) << ROW_BITS
        scatter(state.weights, pairs, Weight(w, z, z_delta, stamp))
        scatter(state.step_sizes, pairs, StepSize(alpha, p, z_bar, h_temp))
        store(state.last_h, slot, h)
        _list_as_live(state, slot, end, old_row < FIRST_ROW)


@step
def sweep(state: SwiftState, n_active: int) -> None:
    """Bring every live pair up to date and empty the ledger, keeping the active pairs' slots."""
    s = state.scalars[0]
    start = (n_active // WIDTH + 1) * WIDTH
    n_live, s.n_live = s.n_live, 0
    for first in range(0, n_live, SWEEP_BATCH):
        end = start + min(SWEEP_BATCH, n_live - first)
        for slot in range(start, end):
            state.pairs[slot] = pair = state.live[first + slot - start]
            prefetch(state.weights, pair)
        catch_up(state, start, end)
        for slot in range(start, end, WIDTH):
            pairs, alpha = rows_at(state.pairs, slot), load(state.alpha, slot, WIDTH)
            w, z, p, z_bar, h, _, _ = _current(state, slot)
            z, p, z_bar = _unless_tiny(z), _unless_tiny(p), _unless_tiny(z_bar)
            live = magnitude(z) + magnitude(p) + magnitude(z_bar) > 0
            stamp = where(live, row_at(0, p), AT_REST)
            scatter(state.weights, pairs, Weight(w, z, zeros(), stamp))
            scatter(state.step_sizes, pairs, StepSize(alpha, p, z_bar, h))
            _list_as_live(state, slot, end, live)
    start_epoch(state)
    for slot in range(0, n_active, WIDTH):  # an active pair may just have left the live list
        w, z, p, z_bar, h, h_old, _ = _current(state, slot)
        row = gather(Weight, state.weights, rows_at(state.pairs, slot)).stamp & ROW_MASK
        store(state.current, slot * CURRENT_SIZE, Current(w, z, p, z_bar, h, h_old, row))


@step
def learn(
    state: SwiftState,
    indices: np.ndarray,
    values: np.ndarray | None,
    reward: float,
    gamma: float,
    action: int,
    value: float,
) -> None:
    """One step: `reward` came with these features, and `value` is v[action] for them.

    With no features and γ = 0 it ends an episode.
    """
    s, n_active = state.scalars[0], len(indices)
    error = reward + gamma * value - s.v_old
    record_step(state, error, gamma * s.lambda_)
    _number_pairs(state, indices, action)
    for slot in range(n_active):
        state.phi[slot] = _phi(values, slot)
    b, v_delta = catch_up(state, 0, n_active)
    if s.time == EPOCH or s.ledger_work > SWEEP_COST * (s.n_live + WIDTH):
        sweep(state, n_active)
    tau = effective_rate(state, n_active)
    add_traces(state, n_active, tau, b)
    s.v_delta, s.v_old = v_delta, value
    s.diverged |= not (abs(error) < LARGEST_ERROR and math.isfinite(v_delta + b + tau))


@kernel
def read_pairs(state: SwiftState, weights: np.ndarray, step_sizes: np.ndarray) -> None:
    """Write every pair's present weight and step size, by feature and action, changing nothing."""
    n_actions = state.scalars[0].n_actions
    for first in range(0, len(weights), SWEEP_BATCH):
        end = min(SWEEP_BATCH, len(weights) - first)
        for slot in range(end):
            state.pairs[slot] = _position(n_actions, *divmod(first + slot, n_actions))
        catch_up(state, 0, end)
        for slot in range(end):
            weights[first + slot] = lane(_current(state, slot - slot % WIDTH).w, slot % WIDTH)
            step_sizes[first + slot] = state.alpha[slot]
