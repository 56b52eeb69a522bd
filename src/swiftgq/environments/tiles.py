"""Tile coding in any number of dimensions.

Tiling t is shifted by (t, 3t, 5t, …)/n_tilings of a tile, modulo one tile, skipping the multipliers
that share a factor with n_tilings. So a dimension cut into n tiles needs n + 1 cells. Tiles are
numbered by tiling, then cell, and no two share a number.
"""

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from swiftgq.compiled import kernel


class Tiling(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    per_unit: np.ndarray  # tiles in one unit of each dimension
    cells: np.ndarray
    shifts: np.ndarray  # (dimension, tiling), in tiles


def new_tiling(low: np.ndarray, high: np.ndarray, tiles: np.ndarray, n_tilings: int) -> Tiling:
    odd = (k for k in count(1, 2) if math.gcd(k, n_tilings) == 1)
    shifts = np.outer([next(odd) for _ in low], np.arange(n_tilings)) % n_tilings / n_tilings
    return Tiling(low, high, tiles / (high - low), tiles + 1, shifts)


@kernel
def find_tiles(tiling: Tiling, points: np.ndarray, out: np.ndarray) -> None:
    """Write each point's tile in each tiling. A point outside the box counts as on its edge."""
    for i in range(len(points)):
        for t in range(out.shape[1]):
            tile = t
            for d in range(points.shape[1]):
                inside = min(max(points[i, d], tiling.low[d]), tiling.high[d])
                position = (inside - tiling.low[d]) * tiling.per_unit[d] + tiling.shifts[d, t]
                tile = tile * tiling.cells[d] + int(position)
            out[i, t] = tile


@kernel
def hash_tiles(tiles: np.ndarray, n_slots: int) -> None:
    """Scatter tile numbers over `n_slots`, in place, by SplitMix64's mixing function."""
    for i in range(len(tiles)):
        mixed = np.uint64(tiles[i]) + np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        tiles[i] = (mixed ^ mixed >> np.uint64(31)) % np.uint64(n_slots)
