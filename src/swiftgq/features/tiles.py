"""Tile coding in any number of dimensions.

Tiling t is shifted by (t, 3t, 5t, …)/n_tilings of a tile, modulo one tile, skipping the multipliers
that share a factor with n_tilings. So a dimension cut into n tiles needs n + 1 cells. Tiles are
numbered by tiling, then cell, and no two share a number.
"""

import math
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import finite_vector, numbers, vector, whole
from swiftgq.features.vector import Features
from swiftgq.jit import inline, kernel
from swiftgq.jit.objects import FLOAT32, FLOAT64, Object, as_array, as_numbers, elements
from swiftgq.jit.pinned import Pinned, unpin

_LIMIT = 2**30
_UNBOUNDED = 1e30  # Gymnasium writes "no bound" as infinity, or as the largest float


class Tiling(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    per_unit: np.ndarray  # tiles in one unit of each dimension
    cells: np.ndarray
    shifts: np.ndarray  # (dimension, tiling), in tiles
    n_slots: int  # 0 without hashing
    point: np.ndarray  # work space, like the next two
    tiles: np.ndarray
    counts: np.ndarray

    def encode(self, observation: np.ndarray) -> Features:
        tiles, counts = self.tiles, self.counts
        find_tiles(self, observation, tiles)
        distinct = 0 if self.n_slots else len(tiles)
        for j in range(distinct, len(tiles)):  # a slot that two tiles share has the value 2
            tiles[distinct], counts[distinct], first = tiles[j], 0, 0
            while tiles[first] != tiles[distinct]:
                first += 1
            counts[first] += 1
            distinct += first == distinct
        return Features(tiles[:distinct], counts)


@inline
def scatter_tile(tile: int, n_slots: int) -> np.int64:
    """A tile's slot, by SplitMix64's mixing function."""
    return np.int64(mix(np.uint64(tile)) % np.uint64(n_slots))


@inline
def mix(number: np.uint64) -> np.uint64:
    mixed = number + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)


@inline
def find_tiles(tiling: Tiling, point: np.ndarray, out: np.ndarray) -> None:
    """Write the point's tile in each tiling. A point outside the box counts as on its edge."""
    for t in range(len(out)):
        out[t] = t
    for d in range(len(tiling.low)):
        inside = min(max(point[d], tiling.low[d]), tiling.high[d])
        position, cells = (inside - tiling.low[d]) * tiling.per_unit[d], tiling.cells[d]
        for t in range(len(out)):
            out[t] = out[t] * cells + int(position + tiling.shifts[d, t])
    if tiling.n_slots:
        for t in range(len(out)):
            out[t] = scatter_tile(out[t], tiling.n_slots)


@kernel
def _code(handle: Any, point: Object, out: Object) -> bool:
    tiling = unpin(handle)
    given = as_numbers(point, tiling.point)
    if given.ndim != 1 or given.size != len(tiling.point) or given.kind not in (FLOAT32, FLOAT64):
        return False
    for d in range(given.size):
        single = given.kind == FLOAT32
        x = elements(given, np.float32)[d] if single else elements(given, np.float64)[d]
        if not math.isfinite(x):
            return False
        tiling.point[d] = x
    find_tiles(tiling, tiling.point, elements(as_array(out), np.int64))
    return True


def _box(low: ArrayLike, high: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    low = vector("low", low)
    high = vector("high", high, len(low))
    if (unbounded := np.flatnonzero(~(np.maximum(abs(low), abs(high)) < _UNBOUNDED))).size:
        d = unbounded[0]
        raise ValueError(
            f"dimension {d} has no usable bounds ({low[d]:g} to {high[d]:g}): give as low and high "
            "the range that observations really cover. A point outside counts as on its edge"
        )
    if (empty := np.flatnonzero(~(high - low > 1 / _UNBOUNDED))).size:
        raise ValueError(f"low must be below high in every dimension, and is not in {empty[0]}")
    return low, high


class TileCoder:
    """Maps a point of the box from `low` to `high` to one feature index in each tiling.

    `tiles` is the number of tiles across the box, for all dimensions or for each. With `n_slots`
    the tiles are hashed into that many features, and an index can repeat.
    """

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        tiles: ArrayLike = 8,
        n_tilings: int = 8,
        n_slots: int | None = None,
    ) -> None:
        low, high = _box(low, high)
        each = numbers("tiles", tiles)
        each = vector("tiles", each if each.ndim else np.full(len(low), each), len(low))
        counts = np.array([whole("tiles", count, 1, _LIMIT) for count in each])
        self._n_tilings = n_tilings = whole("n_tilings", n_tilings, 1, 2**16)
        cells = counts + 1
        if n_slots is None:
            self._n_features = n_tilings * math.prod(cells.tolist())
            if self._n_features > _LIMIT:
                raise ValueError(f"these tiles make over {_LIMIT:,} features: give n_slots")
        else:
            self._n_features = n_slots = whole("n_slots", n_slots, 1, _LIMIT)
            cells |= 1  # odd factors lose no dimension when a number overflows
        odd = (k for k in count(1, 2) if math.gcd(k, n_tilings) == 1)
        shifts = np.outer([next(odd) for _ in low], np.arange(n_tilings)) % n_tilings / n_tilings
        space = np.zeros(len(low)), np.zeros(n_tilings, np.int64), np.ones(n_tilings, np.float32)
        self.state = Tiling(low, high, counts / (high - low), cells, shifts, n_slots or 0, *space)
        self._pinned = Pinned(self.state)

    @property
    def n_features(self) -> int:
        return self._n_features

    @property
    def n_tilings(self) -> int:
        return self._n_tilings

    def __call__(self, point: ArrayLike) -> np.ndarray:
        """The active indices. A point outside the box counts as on its edge."""
        pinned, tiles = self._pinned, np.empty(self._n_tilings, np.int64)
        if not pinned[_code](pinned.handle, point, tiles):
            pinned[_code](pinned.handle, finite_vector("point", point, len(self.state.low)), tiles)
        return tiles
