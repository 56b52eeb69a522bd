"""Swift-Sarsa's weights, at a cost that follows the active features.

Every step adds δ′z to every weight and decays every trace. Two scalars carry both:

    w = W + gain·Z        z = scale·Z

So an action value is a plain sum. Before the scale gets small enough to cost digits, `_rebase`
folds both scalars into W and Z. A step's new traces z^δ change no weight until the next step's
values have been read, so they wait until then, and are added together with the −z^δ·v^δ term.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from swiftgq.features.vector import Features, value_at
from swiftgq.jit import by_type, inline, linked
from swiftgq.jit.simd.lanes import (
    BLOCK,
    WIDTH,
    Lanes,
    counting,
    fma,
    lane,
    mask_to_int,
    neighbours,
    running_sum,
    to_int,
    where,
    zeros,
)
from swiftgq.jit.simd.memory import aligned_zeros, load, load_int, store
from swiftgq.jit.simd.records import Listed, prefetch_all
from swiftgq.learners.swift_sarsa.state import LOOKAHEAD, PADDING, cell_of, n_cells

SMALLEST_SCALE = 1e-3
# This few numbers are cheap to rebase more often, which keeps more digits.
SMALL, SMALLEST_SCALE_IF_SMALL = 4096, 0.1
NEGLIGIBLE = np.float32(1e-24)  # a trace below this is dropped
GROUP = 4  # actions whose values are summed together
_LANES = 2 * GROUP
_LINE = 16  # numbers in a cache line

SCALARS = np.dtype(
    [
        ("gain", "f8"),
        ("scale", "f8"),
        ("n_features", "i8"),
        ("stride", "i8"),
        ("n_waiting", "i8"),
        ("n_traced", "i8"),
    ]
)


class Weights(NamedTuple):
    scalars: np.ndarray
    numbers: np.ndarray  # feature by feature, W and Z for each action
    waiting: np.ndarray  # the places of the latest step's pairs
    unscaled: np.ndarray  # and their e^β·φ
    traced: np.ndarray  # the places whose Z is not zero, unless n_traced says they do not fit
    cells: np.ndarray  # of the features whose values were read last
    places: np.ndarray  # and their first action's
    sums: np.ndarray  # work space, like the next
    kept: np.ndarray


def _stride(n_actions: int) -> int:
    """Whole groups keep a feature within as few cache lines as can be."""
    return 2 * n_actions if n_actions <= 2 else -(-n_actions // GROUP) * _LANES


def by_cell(numbers: np.ndarray, n_actions: int) -> np.ndarray:
    """A view of W and Z, each by action and cell."""
    return numbers[:-BLOCK].reshape(-1, _stride(n_actions) // 2, 2)[:, :n_actions].T


def new_weights(n_features: int, n_actions: int) -> Weights:
    stride = _stride(n_actions)
    few = n_features * n_actions // 16  # more than these are quicker to rebase with all the others
    scalars = np.zeros(1, SCALARS)
    scalars[["scale", "n_features", "stride"]] = 1, n_features, stride
    return Weights(
        scalars,
        numbers=aligned_zeros((n_cells(n_features) * stride + BLOCK,)),
        waiting=aligned_zeros((n_features + PADDING,), np.int32),
        unscaled=aligned_zeros((n_features + PADDING,)),
        traced=np.zeros(few + 1, np.uint32),
        cells=aligned_zeros((n_features + PADDING,), np.int32),
        places=aligned_zeros((n_features + PADDING,), np.int32),
        sums=aligned_zeros((stride + _LANES,)),
        kept=np.zeros(few + 1, np.float32),
    )


@inline
def locate(weights: Weights, indices: Any) -> None:
    """Fill `cells` and `places` for these features."""
    s = weights.scalars[0]
    n_features, stride = s.n_features, s.stride
    for j in range(len(indices)):
        weights.cells[j] = indices[j]
    for first in range(0, len(indices), WIDTH):
        cells = cell_of(load(weights.cells, first, WIDTH), n_features)
        store(weights.cells, first, cells)
        store(weights.places, first, cells * stride)


@by_type
def _from(places: Any, values: Any, first: Any) -> Any:
    """Both from `first` on, as `Features`."""
    if isinstance(values, types.NoneType):
        return lambda places, values, first: Features(places[first:], None)
    return lambda places, values, first: Features(places[first:], values[first:])


@inline
def _plus_term(sums: Lanes, group: np.ndarray, places: np.ndarray, values: Any, j: int) -> Lanes:
    return fma(load(group, load_int(places, j), _LANES), value_at(values, np.uint64(j)), sums)


@linked
def action_values(weights: Weights, features: Features, out: np.ndarray) -> None:
    """v[a] = Σ w[a, i]·φ[i]."""
    (indices, values), sums, s = features, weights.sums, weights.scalars[0]
    n, width, factors = len(indices), 2 * len(out), where((counting(0, _LANES) & 1) == 0, 1, s.gain)
    locate(weights, indices)
    for start in range(0, width, _LANES):
        store(sums, start, zeros(_LANES))
    for first in range(0, n, BLOCK):
        places, phi = _from(weights.places, values, first)
        for start in range(0, width, _LANES):
            group, even, odd = weights.numbers[start:], zeros(_LANES), zeros(_LANES)
            if start % _LINE == 0 and first + LOOKAHEAD < n:
                for j in range(0, BLOCK, WIDTH):
                    prefetch_all(group, Listed(places, j + LOOKAHEAD))
            if first + BLOCK <= n:
                for j in range(0, BLOCK, 2):
                    even = _plus_term(even, group, places, phi, j)
                    odd = _plus_term(odd, group, places, phi, j + 1)
            else:
                for j in range(n - first):
                    even = _plus_term(even, group, places, phi, j)
            both = (even + odd) * factors  # combined this soon, W and gain·Z cancel few digits
            store(sums, start, load(sums, start, _LANES) + (both + neighbours(both)))
    for action in range(len(out)):
        out[action] = sums[2 * action]


@inline
def read_weights(weights: Weights, out: np.ndarray) -> None:
    """w, by action and feature."""
    s = weights.scalars[0]
    for feature in range(out.shape[1]):
        for action in range(out.shape[0]):
            place = cell_of(feature, s.n_features) * s.stride + 2 * action
            out[action, feature] = weights.numbers[place] + s.gain * weights.numbers[place + 1]


@inline
def hold(weights: Weights, n_located: int, action: int) -> None:
    """Let this action's pairs with the located features wait. The caller fills in `unscaled`."""
    weights.scalars[0].n_waiting = n_located
    for first in range(0, n_located, WIDTH):
        store(weights.waiting, first, load(weights.places, first, WIDTH) + 2 * action)


@inline
def add_waiting(weights: Weights, scale: float, b: float, v_delta: float) -> None:
    """z ← z + z^δ(1 − b) and w ← w − z^δ·v^δ, where z^δ = scale·e^β·φ."""
    s, numbers = weights.scalars[0], weights.numbers
    to_trace = np.float32(scale * (1 - b) / s.scale)
    to_weight = -s.gain * to_trace - scale * v_delta
    change = where(counting(0, 2) == 0, to_weight, to_trace)
    n_traced, n_waiting = s.n_traced, s.n_waiting
    if n_traced + n_waiting >= len(weights.traced):
        n_traced = len(weights.traced)
    else:
        for slot in range(n_waiting):
            weights.traced[np.uint64(n_traced)] = place = load_int(weights.waiting, slot)
            n_traced += numbers[np.uint64(place + 1)] == 0
    for slot in range(n_waiting - 1, -1, -1):  # the last that were read are still in the cache
        place = load_int(weights.waiting, slot)
        unscaled = weights.unscaled[np.uint64(slot)]
        store(numbers, place, fma(change, unscaled, load(numbers, place, 2)))
    s.n_traced, s.n_waiting = n_traced, 0


@inline
def _folded(numbers: Lanes, is_weight: Lanes, gain: float, scale: float) -> tuple[Lanes, Lanes]:
    """W + gain·Z and scale·Z, from W and Z side by side; and where Z is now 0."""
    folded = fma(
        where(is_weight, gain, 0), neighbours(numbers), where(is_weight, 1, scale) * numbers
    )
    dropped = abs(folded) <= where(is_weight, -1, NEGLIGIBLE)
    return where(dropped, 0, folded), dropped


@inline
def _rebase(weights: Weights) -> None:
    s, numbers, traced = weights.scalars[0], weights.numbers, weights.traced
    gain, scale, kept = np.float32(s.gain), np.float32(s.scale), 0
    if s.n_traced < len(traced):
        for j in range(s.n_traced):  # Z stays 0 until the end, in case a place is listed twice
            traced[kept] = place = load_int(traced, j)
            pair, _ = _folded(load(numbers, place, 2), counting(0, 2) == 0, gain, scale)
            store(numbers, place, where(counting(0, 2) == 0, pair, 0))
            weights.kept[kept] = lane(pair, 1)
            kept += lane(pair, 1) != 0
        for j in range(kept):
            numbers[traced[j] + 1] = weights.kept[j]
    else:
        is_weight, n_dropped = (counting(0, WIDTH) & 1) == 0, to_int(zeros(WIDTH))
        for first in range(0, len(numbers) - BLOCK, WIDTH):
            pairs, dropped = _folded(load(numbers, first, WIDTH), is_weight, gain, scale)
            store(numbers, first, pairs)
            n_dropped += mask_to_int(dropped)
        left = (len(numbers) - BLOCK) // 2 - lane(running_sum(n_dropped), WIDTH - 1)
        kept = _relist(weights) if 2 * left < len(traced) else len(traced)
    s.gain, s.scale, s.n_traced = 0.0, 1.0, kept


@inline
def _relist(weights: Weights) -> int:
    listed = 0
    for pair in range(len(weights.numbers) // 2):
        weights.traced[listed] = 2 * pair
        listed += weights.numbers[2 * pair + 1] != 0
    return listed


@inline
def add_error(weights: Weights, error: float, decay: float) -> None:
    """w ← w + δ′z and z ← γλz, for every pair."""
    s = weights.scalars[0]
    s.gain += error * s.scale
    s.scale *= decay
    if s.scale < (SMALLEST_SCALE if len(weights.numbers) > SMALL else SMALLEST_SCALE_IF_SMALL):
        _rebase(weights)
