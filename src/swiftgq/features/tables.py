"""Tile coding of two dimensions by look-up, for millions of short runs.

The tilings' edges cut the box into a fine grid, and within one of its squares no tile changes. So
the tile coder runs once for each square, and not at every step.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from swiftgq.features.tiles import TileCoder, Tiling, find_tiles, scatter_tile
from swiftgq.features.vector import Features
from swiftgq.jit import inline, kernel

TILINGS = 8
Point = tuple[float, float]


class TileTable(NamedTuple):
    """`TileCoder(low, high, tiles)`, for points that lie in the box."""

    tiles: np.ndarray  # by the square's row and column, and by tiling
    low: Point
    per_unit: Point  # squares in one unit of each dimension

    def encode(self, observation: np.ndarray) -> Features:
        return Features(_square(self, observation), None)


class HashedTable(NamedTuple):
    """Each tile and action hashed to one of a few weights, which the actions share. Only the
    learners that are built on GQ's kernel take these features."""

    table: TileTable
    slots: np.ndarray  # by tile and action; negative until a collision table hands one out
    counts: np.ndarray  # of the slots handed out, and of all; and the hash's salt
    found: np.ndarray  # by action and tiling

    def encode(self, observation: np.ndarray) -> Features:
        tiles, n_actions, counts = _square(self.table, observation), len(self.found), self.counts
        for action in range(n_actions):
            for tiling in range(TILINGS):
                key = np.uint32(tiles[tiling] * n_actions + action)
                if self.slots[key] < 0:
                    full = counts[0] == counts[1]
                    self.slots[key] = (
                        scatter_tile(key + counts[2], counts[1]) if full else counts[0]
                    )
                    counts[0] += not full
                self.found[action, tiling] = self.slots[key]
        return Features(self.found, None)


@inline
def _square(table: TileTable, point: np.ndarray) -> tuple[int, ...]:
    row = np.uint32((point[0] - table.low[0]) * table.per_unit[0])
    column = np.uint32((point[1] - table.low[1]) * table.per_unit[1])
    return to_fixed_tuple(table.tiles[row, column], TILINGS)


@kernel
def _fill(tiling: Tiling, points: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(points)):
        find_tiles(tiling, points[i], out[i])


@cache
def tile_table(low: Point, high: Point, tiles: int) -> TileTable:
    """It has 8·(tiles + 1)² features."""
    side, span = tiles * TILINGS + 1, np.subtract(high, low)
    centres = low + (np.indices((side, side)).reshape(2, -1).T + 0.5) / (side - 1) * span
    found = np.empty((side, side, TILINGS), np.uint32)
    _fill(TileCoder(low, high, tiles, TILINGS).state, centres.copy("C"), found.reshape(-1, TILINGS))
    return TileTable(found, low, tuple(((side - 1) / span).tolist()))


def hashed_table(
    table: TileTable, n_actions: int, n_slots: int, salt: int, *, collision_table: bool = False
) -> HashedTable:
    """For one run, of a learner with at least `n_slots` weights. Each `salt` is another hash. A
    collision table first hands out its slots in order, and hashes only once they are all taken."""
    slots = np.full((int(table.tiles.max()) + 1) * n_actions, -1, np.int32)
    counts = np.array([0 if collision_table else n_slots, n_slots, salt], np.int64)
    return HashedTable(table, slots, counts, np.zeros((n_actions, TILINGS), np.uint32))
