"""`TileCoder`: its checked settings, and its calls from Python."""

import math
from collections.abc import Iterable
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.checks import finite_vector, numbers, vector, whole_number
from swiftgq._support.files import read_any_archive
from swiftgq.features.tiling import (
    USUAL_TILINGS,
    TileFunction,
    Tiling,
    UsualTiling,
    find_tiles,
    new_tiling,
)
from swiftgq.jit import kernel
from swiftgq.jit.objects import FLOAT32, FLOAT64, Object, as_array, as_numbers, elements
from swiftgq.jit.pinned import Pinned, unpin

_LIMIT = 2**30
_UNBOUNDED = 1e30  # Gymnasium writes "no bound" as infinity, or as the largest float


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


@kernel
def _code_rows(tiling: Tiling, points: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(points)):
        find_tiles(tiling, points[row], out[row])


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


def _groups(groups: Iterable[ArrayLike], n_dimensions: int) -> list[list[int]]:
    found = [
        [
            whole_number("groups", d, 0, n_dimensions - 1)
            for d in vector("groups", np.atleast_1d(group))
        ]
        for group in groups
    ]
    if not found or any(len(set(group)) < len(group) for group in found):
        raise ValueError("groups must be a list of groups, each of different dimensions")
    return found


class TileCoder:
    """Maps a point of the box from `low` to `high` to one feature index in each tiling.

    `tiles` is the number of tiles across the box, for all dimensions or for each. `groups` lists
    sets of dimensions that each get tilings of their own, as [(0, 1), (1, 2)]; without it all the
    dimensions are tiled together. With `n_slots` the tiles are hashed into that many features, and
    an index can repeat.
    """

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        tiles: ArrayLike = 8,
        n_tilings: int = USUAL_TILINGS,
        n_slots: int | None = None,
        *,
        groups: Iterable[ArrayLike] | None = None,
    ) -> None:
        low, high = _box(low, high)
        each = numbers("tiles", tiles)
        each = vector("tiles", each if each.ndim else np.full(len(low), each), len(low))
        counts = [
            whole_number("tiles", int(n) if n % 1 == 0 else n, 1, _LIMIT) for n in each.tolist()
        ]
        n_tilings = whole_number("n_tilings", n_tilings, 1, 2**16)
        groups = None if groups is None else _groups(groups, len(low))
        tiled = groups or [list(range(len(low)))]
        if n_slots is None:
            self._n_features = n_tilings * sum(math.prod(counts[d] + 1 for d in g) for g in tiled)
            if self._n_features > _LIMIT:
                raise ValueError(
                    f"these tiles make over {_LIMIT:,} features: give groups or n_slots"
                )
        else:
            self._n_features = n_slots = whole_number("n_slots", n_slots, 1, _LIMIT)
        self._settings = {
            "low": low.tolist(),
            "high": high.tolist(),
            "tiles": counts,
            "n_tilings": n_tilings,
            "n_slots": n_slots,
            "groups": groups,
        }
        self._tiling = new_tiling(low, high, np.array(counts), n_tilings, tiled, n_slots or 0)
        self._n_active, self._pinned = len(self._tiling.tiles), Pinned(self._tiling)
        usual = n_tilings == USUAL_TILINGS and not (groups or n_slots)
        self.state = UsualTiling(self._tiling) if usual else self._tiling

    @property
    def n_features(self) -> int:
        return self._n_features

    @property
    def n_tilings(self) -> int:
        """Of each group."""
        return self._tiling.shifts.shape[1]

    @property
    def n_active(self) -> int:
        """How many indices a point has."""
        return self._n_active

    @property
    def settings(self) -> dict[str, Any]:
        """`TileCoder(**settings)` is the same coder."""
        return deepcopy(self._settings)

    def __repr__(self) -> str:
        given = (f"{name}={value}" for name, value in self._settings.items() if value is not None)
        return f"TileCoder({', '.join(given)})"

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The coder that `learner.save(path, features=coder)` wrote."""
        about, _ = read_any_archive(Path(path), "learner")
        if not (settings := about.get("features")):
            raise ValueError(f"{path} holds no tile coder: save it with save(path, features=coder)")
        return cls(**settings)

    def __call__(self, point: ArrayLike) -> np.ndarray:
        """The active indices of a point or, by row, of each row of points. A point outside the box
        counts as on its edge."""
        pinned, tiles = self._pinned, np.empty(self._n_active, np.int64)
        if not pinned[_code](pinned.handle, point, tiles):
            if (given := numbers("point", point)).ndim == 2:
                return self._rows(given)
            pinned[_code](
                pinned.handle, finite_vector("point", given, len(self._tiling.point)), tiles
            )
        return tiles

    def _rows(self, points: np.ndarray) -> np.ndarray:
        if points.shape[1] != (dimensions := len(self._tiling.point)):
            raise ValueError(f"each point must hold {dimensions} numbers, not {points.shape[1]}")
        if not (finite := np.isfinite(points)).all():
            row, column = np.unravel_index(finite.argmin(), points.shape)
            raise ValueError(f"points must be finite, and are not in row {row}, column {column}")
        tiles = np.empty((len(points), self._n_active), np.int64)
        _code_rows(self._tiling, np.require(points, np.float64, ["C", "A", "W"]), tiles)
        return tiles

    def _stand_in(self) -> TileFunction:
        """What takes its place within a `@compiled` object."""
        return TileFunction(self._tiling, self._n_features)
