"""Tile coding in compiled code.

Tiling t is shifted by (t, 3t, 5t, …)/n_tilings of a tile, modulo one tile, skipping the multipliers
that share a factor with n_tilings. So a dimension cut into n tiles needs n + 1 cells. Tiles are
numbered by group, tiling and cell, and no two share a number.
"""

import math
from collections.abc import Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.tuple import tuple_setitem

from swiftgq.features.vector import Features
from swiftgq.jit import inline, kernel
from swiftgq.jit.classes import compiled
from swiftgq.jit.reference import Reference

Point = Sequence[float] | np.ndarray
USUAL_TILINGS = 8
_EACH_TILING = tuple(np.arange(USUAL_TILINGS))
# One dimension of one group.
AXIS = np.dtype(
    [(name, "f8") for name in ("low", "high", "per_unit")]  # tiles in one unit
    + [(name, "i8") for name in ("dimension", "cells")]
)


class Tiling(NamedTuple):
    axes: np.ndarray
    shifts: np.ndarray  # by axis and tiling, in tiles
    groups: np.ndarray  # for each: its first axis, the one after its last, and its first tile
    n_slots: np.ndarray  # one number, 0 without hashing
    point: np.ndarray  # work space, like the next two
    tiles: np.ndarray
    counts: np.ndarray

    def encode(self, observation: Point) -> Features:
        tiles, counts = self.tiles, self.counts
        _check(self, observation)
        find_tiles(self, observation, tiles)
        distinct = 0 if self.n_slots[0] else len(tiles)
        for j in range(distinct, len(tiles)):  # a slot that two tiles share has the value 2
            tiles[distinct], counts[distinct], first = tiles[j], 0, 0
            while tiles[first] != tiles[distinct]:
                first += 1
            counts[first] += 1
            distinct += first == distinct
        return Features(tiles[:distinct], counts)


class UsualTiling(NamedTuple):
    """Eight tilings of all the dimensions, unhashed. Their fixed number unrolls every loop."""

    tiling: Tiling

    def encode(self, observation: Point) -> Features:
        _check(self.tiling, observation)
        axes, shifts, tiles = self.tiling.axes, self.tiling.shifts, _EACH_TILING
        for d in range(len(observation)):
            position = _position(axes[d], observation[d])
            for t in range(USUAL_TILINGS):
                tile = tiles[t] * axes[d].cells + int(position + shifts[d, t])
                tiles = tuple_setitem(tiles, t, tile)
        return Features(tiles, None)


@compiled
class TileFunction:
    """A `TileCoder` as users' compiled code calls it."""

    def __init__(self, tiling: Tiling, n_features: int) -> None:
        self.tiling, self.n_features = Reference(tiling), n_features
        self.n_tilings, self.n_active = tiling.shifts.shape[1], len(tiling.tiles)

    def __call__(self, point: Point) -> np.ndarray:
        tiles = np.empty(self.n_active, np.int64)
        _write_tiles(self.tiling, point, tiles)
        return tiles


@kernel
def _write_tiles(tiling: Tiling, point: Point, out: np.ndarray) -> None:
    _check(tiling, point)
    find_tiles(tiling, point, out)


def new_tiling(
    low: np.ndarray,
    high: np.ndarray,
    tiles: np.ndarray,
    n_tilings: int,
    groups: list[list[int]],
    n_slots: int,
) -> Tiling:
    cells = tiles + 1
    if n_slots:
        cells |= 1  # odd factors lose no dimension when a number overflows
    axes: list[tuple[float, ...]] = []
    multipliers: list[int] = []
    bounds, first_tile = [], 0
    for group in groups:
        bounds.append((len(axes), len(axes) + len(group), first_tile % 2**63))
        axes += [(low[d], high[d], tiles[d] / (high[d] - low[d]), d, cells[d]) for d in group]
        multipliers += islice((k for k in count(1, 2) if math.gcd(k, n_tilings) == 1), len(group))
        first_tile += n_tilings * math.prod(cells[group].tolist())
    n_active = len(groups) * n_tilings
    return Tiling(
        np.array(axes, AXIS),
        np.outer(multipliers, np.arange(n_tilings)) % n_tilings / n_tilings,
        np.array(bounds),
        np.array([n_slots]),
        np.zeros(len(low)),
        np.zeros(n_active, np.int64),
        np.ones(n_active, np.float32),
    )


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
def _check(tiling: Tiling, point: Point) -> None:
    if len(point) != len(tiling.point):
        raise ValueError("the tile coder must have a dimension for each number that it is given")
    for d in range(len(point)):
        if not math.isfinite(point[d]):
            raise ValueError("the tile coder was given a point that is not finite")


@inline
def _position(axis: np.void, x: float) -> float:
    """In tiles. A point outside the box counts as on its edge."""
    return (min(max(x, axis["low"]), axis["high"]) - axis["low"]) * axis["per_unit"]


@inline
def find_tiles(tiling: Tiling, point: Point, out: np.ndarray) -> None:
    """Write a finite point's tile in each tiling of each group."""
    n_tilings = tiling.shifts.shape[1]
    for g in range(len(tiling.groups)):
        tiles = out[g * n_tilings :]
        for t in range(n_tilings):
            tiles[t] = t
        for a in range(tiling.groups[g, 0], tiling.groups[g, 1]):
            axis, shifts = tiling.axes[a], tiling.shifts[a]
            position, cells = _position(axis, point[axis.dimension]), axis.cells
            for t in range(n_tilings):
                tiles[t] = tiles[t] * cells + int(position + shifts[t])
        for t in range(n_tilings):
            tiles[t] += tiling.groups[g, 2]
    if tiling.n_slots[0]:
        for t in range(len(out)):
            out[t] = scatter_tile(out[t], tiling.n_slots[0])
