"""The ledger: what every step since time t does to a pair that was last active at t.

Between activations z, p and z̄ only decay, so w and h move by their traces times one sum of errors.
The step size does not move linearly: α ← clip(α·exp(u·aₖ/α)), with u = θ|p|. While it moves
little, a second-order series in the ledger's sums gives it; otherwise its steps are replayed.
docs/speed.md derives both.
"""

from typing import NamedTuple

from swiftgq.algorithms.swift_state import (
    FIRST_ROW,
    ROW_MASK,
    Replay,
    Row,
    StepSize,
    SwiftState,
    TwoSteps,
    Weight,
)
from swiftgq.compiled import inline
from swiftgq.simd.lanes import (
    WIDTH,
    Lanes,
    count,
    counting,
    lane,
    mask_to_int,
    running_sum,
    to_float,
    where,
)
from swiftgq.simd.maths import exp, magnitude
from swiftgq.simd.memory import gather, load, load_int, pick, rows_at, rows_from, rows_in, scatter

NEGLIGIBLE_DECAY = 1e-12  # a row that has decayed this far is final
SERIES_LIMIT = 0.03  # the largest relative move of a step size that the series may cover
REPLAY_STEPS = 8  # steps replayed before the series is tried again
REPLAY_WIDTH = 32  # several vectors at once hide the latency of exp

_SWING = Row._fields.index("swing")


class Limits(NamedTuple):
    min_step_size: float
    max_step_size: float


@inline
def limits_of(state: SwiftState) -> Limits:
    """A copy that loops can keep in registers."""
    return Limits(state.scalars[0].min_step_size, state.scalars[0].max_step_size)


@inline
def row_at(time: Lanes, p: Lanes) -> Lanes:
    return FIRST_ROW + (time << 1) + mask_to_int(p < 0)


@inline
def open_rows(state: SwiftState) -> None:
    """Start the two rows of the present time."""
    first = FIRST_ROW + 2 * state.scalars[0].time
    for row in range(first, first + 2):
        state.ledger[row] = 0
        state.ledger[row, _SWING] = -1


@inline
def _remember(state: SwiftState, time: int, error: float, decay: float) -> None:
    state.history[time, 0], state.history[time, 1] = error, decay
    if time:
        state.history[time - 1, 2], state.history[time - 1, 3] = error, decay


@inline
def record_step(state: SwiftState, error: float, decay: float) -> None:
    """Enter one pass of the paper's first loop, with TD error δ′ and trace decay γλ."""
    s = state.scalars[0]
    end = FIRST_ROW + 2 * s.time + 2
    v_delta, last_decay = s.v_delta, s.last_decay
    signed_error = (1 - 2 * to_float(counting(0, WIDTH) & 1)) * (error - v_delta)
    for first in range(s.oldest_row, end, WIDTH):
        rows = rows_from(first, WIDTH)
        row = gather(Row, state.ledger, rows)
        new = row.swing < 0
        d = where(new, 1, row.decay * last_decay)
        d = where(d < NEGLIGIBLE_DECAY, 0, d)
        a = signed_error * d
        drift = row.drift + a
        rebound = where(new, 0, max(row.rebound + a, 0))  # the first clip follows the first step
        updated = Row(
            d,
            row.errors + d * error,
            where(new, v_delta, row.v_delta),
            max(row.swing, max(magnitude(drift), rebound)),
            drift,
            row.spread + a * a * 0.5,
            rebound,
            where(rebound > 0, row.rebound_spread + a * a * 0.5, 0),
        )
        scatter(state.ledger, rows, updated)
        if first + WIDTH <= end and count(d > 0) == 0:
            s.oldest_row = first + WIDTH
    s.ledger_work += end - s.oldest_row
    _remember(state, s.time, error - v_delta, decay)
    s.last_error, s.last_decay = error, decay
    s.time += 1
    open_rows(state)


@inline
def start_epoch(state: SwiftState) -> None:
    """Empty the ledger. Every live pair must be up to date and stamped with time 0."""
    s = state.scalars[0]
    for time in range(s.time):
        _remember(state, time, 0.0, 1.0)
    s.time = s.ledger_work = 0
    s.oldest_row = FIRST_ROW
    open_rows(state)


@inline
def step_size_by_series(limits: Limits, alpha: Lanes, push: Lanes, row: Row) -> tuple[Lanes, Lanes]:
    """The step size now, given α and θp when `row` began, and where it cannot be trusted."""
    u = magnitude(push)
    rate = u / alpha
    free = alpha + u * (row.drift + rate * row.spread)
    from_floor = limits.min_step_size + u * (row.rebound + rate * row.rebound_spread)
    clipped = min(max(free, from_floor), limits.max_step_size)
    headroom = max(limits.max_step_size * (0.5 + 1e-6) - alpha * 0.5, 0)
    too_far = u * row.swing > min(alpha * SERIES_LIMIT, headroom)
    return where(row.swing < 0, alpha, clipped), too_far


@inline
def _queue_replays(state: SwiftState, queued: int) -> None:
    """Start a Replay for each slot in `too_far`, from its pair's last activation."""
    theta = state.scalars[0].meta_step_size
    for first in range(0, queued, WIDTH):
        pairs = rows_in(pick(state.pairs, rows_at(state.too_far, first)))
        alpha, p, _, _ = gather(StepSize, state.step_sizes, pairs)
        row = gather(Weight, state.weights, pairs).stamp & ROW_MASK
        time, slots = max(row - FIRST_ROW, 0) >> 1, load(state.too_far, first, WIDTH)
        scatter(state.replays, rows_from(first, WIDTH), Replay(alpha, p * theta, time, slots))


@inline
def _requeue(state: SwiftState, queued: int, chosen: Lanes, replay: Replay) -> int:
    """Append the chosen lanes to the queue, and return its new length."""
    if count(chosen):
        ones = mask_to_int(chosen)
        scatter(state.replays, rows_in(queued + running_sum(ones) - ones), replay)
    return queued + count(chosen)


@inline
def _adapt(limits: Limits, alpha: Lanes, change: Lanes) -> Lanes:
    """β ← clip(β + θ(δ′ − v^δ)p/e^β, ln η_min, ln η)."""
    return min(max(alpha * exp(change / alpha), limits.min_step_size), limits.max_step_size)


@inline
def replay_step_sizes(state: SwiftState, queued: int) -> None:
    """Step the step sizes in `too_far` exactly until the series can finish them."""
    now, limits = state.scalars[0].time, limits_of(state)
    _queue_replays(state, queued)
    while queued:
        remaining = 0
        for first in range(0, queued, REPLAY_WIDTH):
            alpha, push, time, slot = gather(Replay, state.replays, rows_from(first, REPLAY_WIDTH))
            times = rows_in(time)
            for step in range(0, REPLAY_STEPS, 2):
                steps = gather(TwoSteps, state.history[step:], times)
                alpha = _adapt(limits, alpha, push * steps.error)
                push *= steps.decay
                alpha = _adapt(limits, alpha, push * steps.next_error)
                push *= steps.next_decay
            time = min(time + REPLAY_STEPS, now)
            row = gather(Row, state.ledger, rows_in(row_at(time, push)))
            finished, too_far = step_size_by_series(limits, alpha, push, row)
            for i in range(min(REPLAY_WIDTH, queued - first)):
                state.alpha[load_int(state.replays, 4 * (first + i) + 3)] = lane(finished, i)
            too_far &= counting(first, REPLAY_WIDTH) < queued
            remaining = _requeue(state, remaining, too_far, Replay(alpha, push, time, slot))
        queued = remaining
