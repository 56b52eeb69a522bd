"""Tile coding for use from Python."""

import math

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.environments.tiles import find_tiles, hash_tiles, new_tiling
from swiftgq.library.checks import finite_vector, whole

_LIMIT = 2**30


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
        low = finite_vector("low", low)
        high = finite_vector("high", high, len(low))
        if not (low < high).all():
            raise ValueError("low must be below high in every dimension")
        each = finite_vector("tiles", tiles if np.ndim(tiles) else [tiles] * len(low), len(low))
        counts = [whole("tiles", count, 1, _LIMIT) for count in each]
        self.n_tilings = whole("n_tilings", n_tilings, 1, 2**16)
        self._tiling = new_tiling(low, high, np.array(counts), self.n_tilings)
        self._hashed = n_slots is not None
        if self._hashed:
            self.n_features = whole("n_slots", n_slots, 1, _LIMIT)
            self._tiling.cells[:] |= 1  # odd factors lose no dimension when a number overflows
        else:
            self.n_features = self.n_tilings * math.prod(count + 1 for count in counts)
            if self.n_features > _LIMIT:
                raise ValueError(f"these tiles make over {_LIMIT:,} features: give n_slots")

    def __call__(self, point: ArrayLike) -> np.ndarray:
        """The active indices. A point outside the box counts as on its edge."""
        point = finite_vector("point", point, len(self._tiling.low))
        tiles = np.empty((1, self.n_tilings), np.int64)
        find_tiles(self._tiling, point[None], tiles)
        if self._hashed:
            hash_tiles(tiles[0], self.n_features)
        return tiles[0]
