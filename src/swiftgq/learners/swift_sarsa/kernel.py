"""Swift-Sarsa (arXiv:2507.19539, Algorithm 1), at a cost that follows the active features.

The paper's first loop runs over every eligible pair, and its second needs sums over all the active
ones. Here each is one entry in a `ledger`, and a single `_visit` to a pair applies the second loop
of its last visit and all the first loops since. `weights` keeps w by another identity, and `state`
maps the names to the paper's symbols. Features are distinct and not zero; nothing here checks them.
"""

import math
from typing import Any, NamedTuple, cast

import numpy as np

from swiftgq.features.vector import Features, value_at
from swiftgq.jit import inline, linked
from swiftgq.jit.reference import Reference
from swiftgq.jit.simd.lanes import BLOCK, WIDTH, Lanes, as_bits, count, fma, to_int, where, zeros
from swiftgq.jit.simd.maths import exp, total
from swiftgq.jit.simd.memory import aligned_zeros, load, store
from swiftgq.jit.simd.records import (
    CHUNK,
    Listed,
    gather,
    load_columns,
    new_columns,
    prefetch_all,
    scatter,
    store_columns,
)
from swiftgq.jit.simd.selection import lowest_bit
from swiftgq.learners.interface import Step
from swiftgq.learners.swift_sarsa.defaults import FIRST_RATE, fit_to_features, meta_factor
from swiftgq.learners.swift_sarsa.feature_size import measure
from swiftgq.learners.swift_sarsa.ledger import (
    Limits,
    first_row_at,
    new_ledger,
    open_rows,
    queue_replay,
    record_step,
    replay_step_sizes,
    row_at,
    start_epoch,
    step_size_by_series,
    totals_at,
    worth_emptying,
)
from swiftgq.learners.swift_sarsa.state import (
    ALPHA,
    AT_REST,
    BATCH,
    EPOCH,
    FIRST_ROW,
    LOOKAHEAD,
    NEVER_ACTIVE,
    PADDING,
    PAIR_SIZE,
    SCALARS,
    SMALLEST,
    STAMP,
    TOTALS,
    Z_BAR,
    Ledger,
    P,
    Pair,
    Replays,
    Row,
    Sums,
    Totals,
    Work,
    n_cells,
)
from swiftgq.learners.swift_sarsa.weights import (
    Weights,
    action_values,
    add_error,
    add_waiting,
    hold,
    new_weights,
)

SWEEP_COST = 6  # sweeping a pair costs about as much as this many row updates
LARGEST_ERROR = 1e17  # the ledger sums squared errors in float32
_B, _V_DELTA, _TAU = range(3)


class Memory(NamedTuple):
    scalars: np.ndarray
    weights: Weights
    pairs: np.ndarray  # a Pair for each action and cell, and then a batch of spare ones
    live: np.ndarray  # the places of the pairs whose traces are not zero
    ledger: Ledger
    work: Work


class SwiftState(NamedTuple):
    scalars: np.ndarray
    memory: Memory  # as a Reference

    def evaluate(self, features: Features, out: np.ndarray) -> None:
        action_values(self.memory.weights, features, out)

    def update(self, step: Step) -> float:
        count, value = len(step.features.indices), step.values[step.action]
        for slot in range(count):
            self.memory.work.phi[slot] = value_at(step.features.values, slot)
        return _learn(self.memory, step.reward, step.gamma, value, count, step.action)

    def finish(self, reward: float) -> float:
        return _end_episode(self.memory, reward)

    def forget(self) -> None:
        s, ledger = self.scalars[0], self.memory.ledger
        _, b, scale, bounded = totals_at(ledger, s.time)
        open_rows(ledger, s.time, Totals(np.float32(0), b, scale, bounded))
        _end_episode(self.memory, s.v_old)  # with no error and no v^δ, no weight moves


def new_swift_state(
    n_features: int, n_actions: int, rates: dict[str, Any], steps: int = 0
) -> SwiftState:
    """`rates` are fields of the scalars. The ledger has room for at least `steps`."""
    scalars = np.zeros(1, SCALARS)
    sizes = {"n_features": n_features, "n_cells": n_cells(n_features), "n_actions": n_actions}
    for name, value in (rates | sizes).items():
        scalars[name] = value
    scalars["oldest_row"] = FIRST_ROW

    def by_slot(kinds: str) -> list[Any]:
        return [aligned_zeros((max(n_features, BATCH) + PADDING,), kind) for kind in kinds]

    memory = Memory(
        scalars,
        new_weights(n_features, n_actions),
        aligned_zeros(((n_cells(n_features) * n_actions + BATCH + 1) * PAIR_SIZE,)),
        np.zeros(n_features * n_actions, np.uint32),
        new_ledger(max(steps + 1, EPOCH)),
        Work._make(
            [
                *by_slot("iffi"),
                Replays(*by_slot("iffiifi")),
                *map(new_columns, (Pair, Row, Pair)),
                aligned_zeros((3 * BLOCK,)),
            ]
        ),
    )
    return SwiftState(scalars, cast(Memory, Reference(memory)))


class Traced(NamedTuple):
    """A pair's traces after the paper's second loop."""

    z_delta: Lanes  # z^δ
    z: Lanes
    z_bar: Lanes
    h: Lanes
    h_temp: Lanes


@inline
def _second_loop(pair: Any, totals: Any, resets: np.float32) -> Traced:
    z, z_bar, _, h, h_old, alpha, phi, _ = pair
    z_delta, unused = totals.scale * (alpha * phi), 1 - totals.b
    z = fma(z_delta, unused, z)
    z_bar = fma(z_delta, fma(-phi, z_bar, unused), z_bar)
    h_temp = fma(-phi, fma(z_delta, h, h_old * (z - z_delta)), h)
    reset = totals.bounded * phi * resets != 0
    z_bar, h, h_temp = where(reset, 0, z_bar), where(reset, 0, h), where(reset, 0, h_temp)
    return Traced(z_delta, z, z_bar, h, h_temp)


@inline
def _first_loops(then: Traced, v_delta: Lanes, since: Sums, error: float) -> tuple[Lanes, ...]:
    """h, h_old and δ^w after the steps since, of which the latest had this TD error."""
    correction, latest, only_one = then.z_delta * v_delta, since.decay * error, since.steps == 1
    h = fma(then.z_bar, since.errors, then.h_temp) - correction
    h_old = where(only_one, then.h, fma(-then.z_bar, latest, h))
    return h, h_old, fma(then.z, latest, -where(only_one, correction, 0))


@inline
def _unless_tiny(trace: Lanes) -> Lanes:
    return where(abs(trace) < SMALLEST, 0, trace)


@inline
def _list_as_live(memory: Memory, first: int, chosen: int) -> None:
    """The slots `first` + i, for each bit i."""
    s = memory.scalars[0]
    while chosen:
        i, chosen = lowest_bit(chosen)
        memory.live[s.n_live] = memory.work.places[first + i]
        s.n_live += 1


@inline
def _spare(memory: Memory, number: int) -> int:
    return len(memory.pairs) - (BATCH + 1 - number) * PAIR_SIZE


@inline
def _add(sums: np.ndarray, which: int, slot: int, terms: Lanes, phi: Lanes) -> None:
    """Add terms·φ. A sum has BLOCK lanes, so its order does not depend on the processor."""
    at = which * BLOCK + (slot & (BLOCK - 1))
    store(sums, at, fma(terms, phi, load(sums, at, WIDTH)))


@inline
def _sum(sums: np.ndarray, which: int) -> float:
    return total(load(sums, which * BLOCK, BLOCK))


@inline
def _chunk_at(work: Work, i: int) -> tuple[Any, Sums, Totals]:
    row = load_columns(Row, work.rows, i)
    return load_columns(Pair, work.before, i), Sums(*row[:TOTALS]), Totals(*row[TOTALS:])


@inline
def _shrink(
    work: Work, vectors: range, binary: bool, decay: float, log: float, least: float
) -> None:
    """The second loop multiplies a step size by ε^φ² if the bound binds."""
    for i in vectors:
        pair, _, totals = _chunk_at(work, i)
        power = totals.bounded * pair.phi * pair.phi
        factor = where(power == 1, decay, 1)
        if not binary:
            factor = where(power == 1, decay, max(exp(power * log), least))
        store(work.before[ALPHA], i, max(pair.alpha * factor, SMALLEST))


@linked
def _visit(memory: Memory, end: int, new_time: int, unscaled: np.ndarray) -> tuple[float, ...]:
    """Bring the pairs in the slots before `end` up to date, and stamp them with `new_time`.

    Writes e^β·φ by slot, and returns b = Σ zφ, v^δ = Σ δ^w·φ and τ = Σ e^β·φ². A chunk passes
    through several loops, each short enough to fit the registers and for its rounds to overlap.
    """
    s, pairs, work = memory.scalars[0], memory.pairs, memory.work
    limits, theta = Limits(s.min_step_size, s.ceiling), np.float32(s.meta_step_size)
    shrinking = s.step_size_decay, s.log_step_size_decay, s.least_decay
    resets = np.float32(s.reset_when_bounded)
    first_alpha = s.initial_step_size or min(FIRST_RATE, s.ceiling)
    latest, stamps = memory.ledger.steps[max(s.time - 1, 0)], work.before[STAMP].view(np.int32)
    error, decay = latest[0], latest[1]
    store(work.places, end, to_int(zeros(WIDTH)) + _spare(memory, BATCH))  # φ = 0 keeps it empty
    store(work.phi, end, zeros(WIDTH))
    store(work.sums, 0, (zeros(BLOCK), zeros(BLOCK), zeros(BLOCK)))

    queued = 0
    for first in range(0, end, CHUNK):
        vectors = range(0, min(CHUNK, end - first), WIDTH)
        for i in vectors:
            store_columns(work.before, i, gather(Pair, pairs, Listed(work.places, first + i)))
        for i in vectors:
            store_columns(work.rows, i, gather(Row, memory.ledger.rows, Listed(stamps, i)))
        bounded = not_binary = zeros(WIDTH)
        for i in vectors:
            if first + i + LOOKAHEAD < end:
                prefetch_all(pairs, Listed(work.places, first + i + LOOKAHEAD))
            pair, since, totals = _chunk_at(work, i)
            phi, fade = load(work.phi, first + i, WIDTH), since.decay * decay
            then = _second_loop(pair, totals, resets)
            h, h_old, delta_w = _first_loops(then, totals.v_delta, since, error)
            z, p = then.z * fade, _unless_tiny(fma(phi, h_old, pair.p * fade))
            store_columns(work.after, i, (z, then.z_bar * fade, p, h, h_old))
            _add(work.sums, _B, i, z, phi)
            _add(work.sums, _V_DELTA, i, delta_w, phi)
            bounded += totals.bounded
            not_binary += abs(fma(pair.phi, pair.phi, -pair.phi))
        if count(bounded != 0) and count(not_binary != 0):
            _shrink(work, vectors, False, *shrinking)
        elif count(bounded != 0):  # compiled apart, without its exp
            _shrink(work, vectors, True, *shrinking)
        to_replay = newly_live = 0
        for i in vectors:
            pair, since, _ = _chunk_at(work, i)
            old = where(pair.stamp == NEVER_ACTIVE, first_alpha, pair.alpha)
            phi = load(work.phi, first + i, WIDTH)
            alpha, too_far = step_size_by_series(limits, old, pair.p * theta, since)
            alpha = where(too_far, old, alpha)
            stamp = row_at(new_time, load(work.after[P], i, WIDTH))
            store_columns(work.after[ALPHA:], i, (alpha, phi, stamp))
            store(unscaled, first + i, alpha * phi)
            _add(work.sums, _TAU, i, where(too_far, 0, alpha * phi), phi)
            to_replay |= as_bits(too_far) << i
            newly_live |= as_bits((pair.stamp < FIRST_ROW) & (phi != 0)) << i
        for i in vectors:
            scatter(pairs, Listed(work.places, first + i), load_columns(Pair, work.after, i))
        _list_as_live(memory, first, newly_live)
        while to_replay:
            j, to_replay = lowest_bit(to_replay)
            start = work.after[ALPHA, np.uint64(j)], work.before[P, np.uint64(j)] * theta
            queue_replay(work.replays, np.uint64(queued), first + j, *start, stamps[np.uint64(j)])
            work.too_far[np.uint64(queued)] = first + j
            queued += 1
    late_tau = _replay(memory, queued, unscaled) if queued else np.float32(0)
    return _sum(work.sums, _B), _sum(work.sums, _V_DELTA), _sum(work.sums, _TAU) + late_tau


@inline
def _replay(memory: Memory, queued: int, unscaled: np.ndarray) -> np.float32:
    """Finish the step sizes that the series could not. Returns their part of τ."""
    work, tau = memory.work, 0.0
    replay_step_sizes(memory.scalars[0], memory.ledger, work.replays, queued, work.replayed)
    for i in range(queued):
        slot = np.uint32(work.too_far[i])
        memory.pairs[np.uint32(work.places[slot] + ALPHA)] = work.replayed[slot]
        unscaled[slot] = work.replayed[slot] * work.phi[slot]
        tau += unscaled[slot] * work.phi[slot]
    return np.float32(tau)


@inline
def _sweep(memory: Memory) -> None:
    """Visit every live pair that this step has not, and empty the ledger."""
    s, work, stamps = memory.scalars[0], memory.work, memory.pairs.view(np.int32)[STAMP:]
    n_live, s.n_live, now = s.n_live, 0, first_row_at(s.time)
    for first in range(0, n_live, BATCH):
        end = 0
        for place in memory.live[first : min(first + BATCH, n_live)]:
            if stamps[place] >= now:
                stamps[place] -= now - FIRST_ROW
                memory.live[s.n_live] = place
                s.n_live += 1
            else:
                work.places[end], work.phi[end] = place, 0
                end += 1
        _visit(memory, end, 0, work.phi)  # e^β·φ is 0 too
        for slot in range(0, end, WIDTH):
            places = Listed(work.places, slot)
            z, z_bar, p, h, h_old, alpha, phi, stamp = gather(Pair, memory.pairs, places)
            z, z_bar = _unless_tiny(z), _unless_tiny(z_bar)
            live = abs(z) + abs(z_bar) + abs(p) > 0
            stamp = where(live, stamp, AT_REST)
            scatter(memory.pairs, places, Pair(z, z_bar, p, h, h_old, alpha, phi, stamp))
            _list_as_live(memory, slot, as_bits(live))
    start_epoch(s, memory.ledger)


@inline
def _start_step(memory: Memory, reward: float, gamma: float, value: float) -> float:
    """The paper's first loop, given v[action] of the new features. Returns δ′."""
    s = memory.scalars[0]
    error = reward + gamma * value - s.v_old if s.in_episode else 0.0
    decay, before = gamma * s.lambda_, totals_at(memory.ledger, s.time)
    add_waiting(memory.weights, before.scale, before.b, before.v_delta)
    add_error(memory.weights, error, decay)
    factor = meta_factor(s, error, error - before.v_delta, decay)
    record_step(s, memory.ledger, np.float32(error), np.float32(decay), np.float32(factor))
    open_rows(memory.ledger, s.time, before)  # `_end_step` knows the totals
    s.v_old, s.in_episode = value, True
    s.updates += 1
    return error


@inline
def _take(memory: Memory, count: int, action: int) -> None:
    """Put in the slots the action's pairs with the features whose values were just read."""
    first = action * memory.scalars[0].n_cells
    for slot in range(0, count, WIDTH):
        pairs = load(memory.weights.cells, slot, WIDTH) + first
        store(memory.work.places, slot, pairs * PAIR_SIZE)
    hold(memory.weights, count, action)


@inline
def _square(phi: np.ndarray, end: int) -> float:
    """‖φ‖² of the slots before `end`."""
    squares = zeros(BLOCK)
    store(phi, end, squares)
    for slot in range(0, end, BLOCK):
        squares += load(phi, slot, BLOCK) * load(phi, slot, BLOCK)
    return float(total(squares))


@inline
def _refit(memory: Memory, end: int) -> float:
    """After a sweep, follow a change in the features' size. Every step size moves as α_init does,
    and forgets its past gradients. Returns the factor."""
    s, pairs, stamps = memory.scalars[0], memory.pairs, memory.pairs.view(np.int32)
    before = s.initial_step_size
    fit_to_features(s)
    factor = s.initial_step_size / before
    for place in range(0, _spare(memory, 0), PAIR_SIZE):
        if stamps[place + STAMP] != NEVER_ACTIVE:
            pairs[place + ALPHA] *= factor
            for field in range(Z_BAR, ALPHA):
                pairs[place + field] = 0
    for slot in range(end):
        memory.weights.unscaled[slot] *= factor
    return factor


@inline
def _end_step(memory: Memory, end: int, error: float) -> float:
    """Visit the active pairs, and enter what the second loop will need."""
    s, work = memory.scalars[0], memory.work
    first = s.usual_square == 0
    resized = s.follows_features and measure(s, _square(work.phi, end), end)
    if resized and first:
        fit_to_features(s)
        resized = False
    b, v_delta, tau = _visit(memory, end, s.time, memory.weights.unscaled)
    if resized or s.time >= EPOCH or worth_emptying(s, SWEEP_COST * (s.n_live + 2 * BLOCK)):
        _sweep(memory)
    if resized:
        tau = np.float32(tau * _refit(memory, end))
    bounded = tau > s.max_step_size
    s.bounded_steps += bounded
    scale = s.max_step_size / tau if bounded else 1.0
    open_rows(memory.ledger, s.time, Totals(v_delta, b, np.float32(scale), np.float32(bounded)))
    s.diverged |= not (abs(error) < LARGEST_ERROR and math.isfinite(v_delta + b + tau))
    return math.nan if s.diverged else error


@linked
def _learn(
    memory: Memory, reward: float, gamma: float, value: float, count: int, action: int
) -> float:
    """One step, with φ of `count` features in the slots. Returns δ′, or NaN once it diverges."""
    error = _start_step(memory, reward, gamma, value)
    _take(memory, count, action)
    return _end_step(memory, count, error)


@inline
def _end_episode(memory: Memory, reward: float) -> float:
    """A step with no features and γ = 0."""
    error = _learn(memory, reward, 0.0, 0.0, 0, 0)
    memory.scalars[0].in_episode = False
    return error


@inline
def read_step_sizes(memory: Memory, out: np.ndarray) -> None:
    """Write every pair's present step size, by action and cell, by visiting a copy of it."""
    copies = memory.pairs[_spare(memory, 0) :]
    for first in range(0, len(out), BATCH):
        end, originals = min(BATCH, len(out) - first), memory.pairs[first * PAIR_SIZE :]
        for i in range(end * PAIR_SIZE):
            copies[i] = originals[i]
        for slot in range(end):
            memory.work.places[slot], memory.work.phi[slot] = _spare(memory, slot), 0
        _visit(memory, end, 0, memory.work.phi)
        for slot in range(end):
            out[first + slot] = copies[slot * PAIR_SIZE + ALPHA]
