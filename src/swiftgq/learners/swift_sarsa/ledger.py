"""The ledger: what every step since time t does to a pair that was last visited at t.

Between visits z, p and z̄ only decay, so h moves by its trace times one sum of errors. The step
size does not move linearly: α ← clip(α·exp(u·aₖ/α)), with u = θ|p|. While it moves little, a
second-order series in the ledger's sums gives it; otherwise its steps are replayed.
docs/kernels.md derives both. Functions here take the learner's scalars as `s`.
"""

from typing import Any, NamedTuple

import numpy as np

from swiftgq.jit import inline
from swiftgq.jit.simd.lanes import (
    WIDTH,
    Lanes,
    counting,
    fma,
    mask_to_int,
    to_float,
    where,
    zeros,
)
from swiftgq.jit.simd.maths import exp
from swiftgq.jit.simd.memory import aligned_zeros, load, load_int, store
from swiftgq.jit.simd.records import Listed, Spaced, gather, scatter
from swiftgq.jit.simd.selection import append_chosen
from swiftgq.learners.swift_sarsa.state import (
    AT_REST,
    FIRST_ROW,
    PADDING,
    QUAD,
    ROW_SIZE,
    TOTALS,
    Ledger,
    Replays,
    Sums,
    Totals,
    TwoSteps,
)

NEGLIGIBLE_DECAY = 1e-12  # a row that has decayed this far is final
SERIES_LIMIT = 0.03  # the largest relative move of a step size that the series may cover
REPLAY_STEPS = 8  # steps replayed before the series is tried again


class Limits(NamedTuple):
    """A copy that loops can keep in registers."""

    min_step_size: float
    ceiling: float


def new_ledger(steps: int) -> Ledger:
    rows = aligned_zeros((FIRST_ROW + 2 * (steps + WIDTH) * ROW_SIZE,))
    rows[AT_REST + Sums._fields.index("steps")] = 2  # long enough for h_old = h, and for the clip
    history = aligned_zeros(((steps + PADDING) * QUAD,))
    history[1::2] = 1
    return Ledger(rows, np.zeros((steps, 3), np.float32), history)


@inline
def first_row_at(time: Any) -> Any:
    return FIRST_ROW + time * (2 * ROW_SIZE)


@inline
def row_at(time: Any, p: Lanes) -> Lanes:
    return first_row_at(time) + mask_to_int(p < 0) * ROW_SIZE


@inline
def totals_at(ledger: Ledger, time: int) -> Totals:
    rows, at = ledger.rows, first_row_at(time) + TOTALS
    return Totals(rows[at], rows[at + 1], rows[at + 2], rows[at + 3])


@inline
def open_rows(ledger: Ledger, time: int, totals: Totals) -> None:
    """Start the two rows of this time."""
    for row in first_row_at(time), first_row_at(time) + ROW_SIZE:
        store(ledger.rows, row, zeros(TOTALS))
        for field in range(QUAD):
            ledger.rows[row + TOTALS + field] = totals[field]


@inline
def _remember(history: np.ndarray, time: int, error: float, decay: float) -> None:
    at = time * QUAD
    history[at], history[at + 1] = error, decay
    if time:  # as the second half of the record before
        history[at - 2], history[at - 1] = error, decay


@inline
def record_step(
    s: Any, ledger: Ledger, error: np.float32, decay: np.float32, factor: np.float32
) -> None:
    """Enter one pass of the paper's first loop: its TD error δ′, trace decay γλ and factor on θ."""
    end, last_decay = first_row_at(s.time + 1), ledger.steps[max(s.time - 1, 0), 1]
    surprise = (error - totals_at(ledger, s.time).v_delta) * factor
    signed_surprise = (1 - 2 * to_float(counting(0, WIDTH) & 1)) * surprise
    for first in range(s.oldest_row, end, WIDTH * ROW_SIZE):
        rows = Spaced(first, ROW_SIZE)
        sums = gather(Sums, ledger.rows, rows)
        new = sums.steps == 0
        d = where(new, 1, sums.decay * last_decay)
        d = where(d < NEGLIGIBLE_DECAY, 0, d)
        a = signed_surprise * d
        drift = sums.drift + a
        rebound = where(new, 0, max(sums.rebound + a, 0))  # the first clip follows the first step
        updated = Sums(
            d,
            fma(d, error, sums.errors),
            sums.steps + 1,
            max(sums.swing, max(abs(drift), rebound)),
            drift,
            fma(a, a * 0.5, sums.spread),
            rebound,
            where(rebound > 0, fma(a, a * 0.5, sums.rebound_spread), 0),
        )
        scatter(ledger.rows, rows, updated)
    while s.oldest_row < end and ledger.rows[s.oldest_row] == 0:  # its D
        s.oldest_row += 2 * ROW_SIZE
    s.ledger_work += (end - s.oldest_row) // ROW_SIZE
    step = ledger.steps[s.time]
    step[0], step[1], step[2] = error, decay, factor
    _remember(ledger.history, s.time, surprise, decay)
    s.time += 1


@inline
def worth_emptying(s: Any, cost: int) -> bool:
    """Whether a step now updates more rows than the epoch's mean, with this cost spread over it."""
    rows = (first_row_at(s.time) - s.oldest_row) // ROW_SIZE
    return rows * s.time > s.ledger_work + cost


@inline
def start_epoch(s: Any, ledger: Ledger) -> None:
    """Empty the ledger. Every live pair must be up to date and stamped with time 0."""
    for time in range(s.time):
        _remember(ledger.history, time, 0.0, 1.0)
    s.time = s.ledger_work = 0
    s.oldest_row = FIRST_ROW


@inline
def step_size_by_series(limits: Limits, alpha: Lanes, push: Lanes, sums: Sums) -> Any:
    """The step size now, given α and θp when the sums began, and where it cannot be trusted."""
    u = abs(push)
    rate = u / alpha
    free = fma(u, fma(rate, sums.spread, sums.drift), alpha)
    from_floor = fma(u, fma(rate, sums.rebound_spread, sums.rebound), limits.min_step_size)
    clipped = min(max(free, from_floor), limits.ceiling)
    headroom = max(fma(alpha, -0.5, limits.ceiling * (0.5 + 1e-6)), 0)
    too_far = u * sums.swing > min(alpha * SERIES_LIMIT, headroom)
    return where(sums.steps == 0, alpha, clipped), too_far


@inline
def _adapt(limits: Limits, alpha: Lanes, change: Lanes) -> Lanes:
    """β ← clip(β + θ(δ′ − v^δ)p/e^β, ln η_min, ln η)."""
    return min(max(alpha * exp(change / alpha), limits.min_step_size), limits.ceiling)


@inline
def _replay(limits: Limits, history: np.ndarray, queue: Replays, first: int) -> None:
    """Two steps of the queue's vector at `first`."""
    alpha, push = load(queue.alpha, first, WIDTH), load(queue.push, first, WIDTH)
    steps = gather(TwoSteps, history, Listed(queue.places, first))
    alpha = _adapt(limits, alpha, push * steps.error)
    push *= steps.decay
    store(queue.alpha, first, _adapt(limits, alpha, push * steps.next_error))
    store(queue.push, first, push * steps.next_decay)


@inline
def queue_replay(
    queue: Replays, position: int, slot: int, alpha: float, push: float, stamp: int
) -> None:
    """Start from the pair's last visit."""
    queue.slots[position], queue.alpha[position], queue.push[position] = slot, alpha, push
    queue.places[position] = np.uint32(stamp - FIRST_ROW) // np.uint32(2 * ROW_SIZE) * QUAD


@inline
def replay_step_sizes(s: Any, ledger: Ledger, queue: Replays, queued: int, out: np.ndarray) -> None:
    """Step the queue's step sizes exactly until the series can finish them, into `out` by slot."""
    now, limits = s.time, Limits(s.min_step_size, s.ceiling)
    while queued:
        # Each step for all the vectors in turn, so that their long chains of operations overlap.
        for step in range(0, REPLAY_STEPS, 2):
            history = ledger.history[step * QUAD :]
            for first in range(0, queued, WIDTH):
                _replay(limits, history, queue, first)
        for first in range(0, queued, WIDTH):
            time = min(load(queue.places, first, WIDTH) / QUAD + REPLAY_STEPS, now)
            store(queue.places, first, time * QUAD)
            store(queue.rows, first, row_at(time, load(queue.push, first, WIDTH)))
        remaining = 0
        for first in range(0, queued, WIDTH):
            alpha, push = load(queue.alpha, first, WIDTH), load(queue.push, first, WIDTH)
            sums = gather(Sums, ledger.rows, Listed(queue.rows, first))
            finished, too_far = step_size_by_series(limits, alpha, push, sums)
            store(queue.finished, first, finished)
            too_far &= counting(first, WIDTH) < queued
            remaining = append_chosen(queue.unfinished, remaining, first, too_far)
        for i in range(queued):
            out[load_int(queue.slots, i)] = queue.finished[i]
        for i in range(remaining):
            j = load_int(queue.unfinished, i)
            queue.alpha[i], queue.push[i] = queue.alpha[j], queue.push[j]
            queue.places[i], queue.slots[i] = queue.places[j], queue.slots[j]
        queued = remaining
