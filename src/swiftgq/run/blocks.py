"""A log's features, a block of rows at a time, so that no coded copy of all of it is needed."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import types

from swiftgq.features.forms import interpreted
from swiftgq.features.reader import DECLINED, Reader, read_typed
from swiftgq.features.rows import SparseRows
from swiftgq.features.tiles import TileCoder
from swiftgq.jit import allocating, allocating_by_type, allocating_kernel
from swiftgq.jit.classes import is_compiled, is_unchanged
from swiftgq.jit.instances import Instance
from swiftgq.jit.optional import known
from swiftgq.run.compiled_parts import CODER_METHODS, rehearse_coder
from swiftgq.run.log import Table, checked_features

Coder = Callable[[Any], Any]


class Ragged(NamedTuple):
    """Rows of different lengths, end to end."""

    starts: np.ndarray  # of each row, and then the end of the last
    entries: Any  # an array, or a pair (indices, values or None) if each row is such a pair


Block: TypeAlias = np.ndarray | Ragged | list[Any]  # only Python can read a list


def size_of(block: Block) -> int:
    """About how many numbers it holds."""
    if isinstance(block, Ragged):
        return int(block.starts[-1])
    return sum(getattr(row, "size", 1) for row in block) if isinstance(block, list) else block.size


def python_row(block: Block, t: int) -> Any:
    if not isinstance(block, Ragged):
        return block[t]
    part = slice(block.starts[t], block.starts[t + 1])
    if isinstance(block.entries, tuple):
        return tuple(None if x is None else x[part] for x in block.entries)
    return block.entries[part]


@allocating_by_type
def _between(entries: Any, start: Any, end: Any) -> Any:
    if isinstance(entries, types.Array):
        return lambda entries, start, end: entries[start:end]
    if entries[1] == types.none:
        return lambda entries, start, end: (entries[0][start:end], None)
    return lambda entries, start, end: (entries[0][start:end], entries[1][start:end])


@allocating_by_type
def compiled_row(block: Any, t: Any) -> Any:
    if isinstance(block, types.Array):
        return lambda block, t: block[t]
    return lambda block, t: _between(block.entries, block.starts[t], block.starts[t + 1])


@allocating_kernel
def _pack(block: Block, reader: Reader, rows: SparseRows) -> int:
    """Returns how many rows it could read."""
    end = 0
    for t in range(len(rows.starts) - 1):
        count = read_typed(reader, compiled_row(block, t))
        if count == DECLINED:
            return t
        for j in range(count):
            place = np.uint64(end + j)
            rows.indices[place], rows.values[place] = reader.indices[j], reader.values[j]
        rows.starts[t + 1] = end = end + count
    return len(rows.starts) - 1


def packed(block: np.ndarray | Ragged, first: int, reader: Reader) -> SparseRows:
    """As one of our learners reads it. The block begins at the log's row `first`."""
    n_rows, room = (
        len(block.starts) - 1 if isinstance(block, Ragged) else len(block),
        size_of(block),
    )
    rows = SparseRows(
        np.zeros(n_rows + 1, np.int64),
        np.empty(room, np.int32),
        np.empty(room, reader.values.dtype),
    )
    if (t := _pack(block, reader, rows)) < n_rows:
        name = f"row {first + t} of the features"
        interpreted(name, python_row(block, t), None, len(reader.slots))  # it says what is wrong
        raise ValueError(f"{name} is too large")
    return rows


@allocating
def _appended(array: np.ndarray, end: int, row: np.ndarray) -> np.ndarray:
    """The array, or a longer copy, with the row written from `end` on."""
    longer = array
    if end + row.size > len(array):
        longer = np.empty(2 * (end + row.size), array.dtype)
        for j in range(end):
            longer[j] = array[j]
    for j, entry in enumerate(row.flat):
        longer[end + j] = entry
    return longer


@allocating_by_type
def _append(entries: Any, end: Any, row: Any) -> Any:
    """The entries with this row, and their new end."""
    if isinstance(row, types.Array):
        return lambda entries, end, row: (_appended(entries, end, row), end + row.size)
    if row[1] == types.none:
        return lambda entries, end, row: (
            (_appended(entries[0], end, row[0]), None),
            end + row[0].size,
        )

    def append_pair(entries: Any, end: int, row: Any) -> Any:
        if row[0].size != row[1].size:
            raise ValueError("the coder must return a value for each index")
        pair = _appended(entries[0], end, row[0]), _appended(entries[1], end, row[1])
        return pair, end + row[0].size

    return append_pair


@allocating_kernel
def _code(coder: Any, observations: np.ndarray, starts: np.ndarray, entries: Any) -> Any:
    for t in range(len(observations)):
        row = known(coder.__call__(observations[t]))
        entries, starts[t + 1] = _append(entries, starts[t], row)
    return entries


def _empty_like(row: Any) -> Any:
    if isinstance(row, tuple):
        return tuple(map(_empty_like, row))
    return None if row is None else np.empty(0, np.asarray(row).dtype)


def _stacked(rows: list[Any]) -> Block:
    """Flat arrays of one type can be read in compiled code."""
    kinds = {row.dtype if type(row) is np.ndarray and row.ndim == 1 else None for row in rows}
    if len(kinds) > 1 or kinds.isdisjoint(map(np.dtype, "?ilfd")):
        return rows
    return Ragged(np.cumsum([0, *map(len, rows)]), np.concatenate(rows))


class Blocks:
    """`blocks[rows]` are the features of a slice of rows. The coder sees each row once."""

    def __init__(self, features: Table, coder: Coder | None) -> None:
        self.table, self._coder = checked_features(features), coder
        self.sparse = hasattr(self.table, "indptr")
        if coder is not None and (not callable(coder) or isinstance(coder, type)):
            raise TypeError(f"coder must be a function, such as a TileCoder, not {coder!r}")
        if coder is not None and self.sparse:
            raise ValueError("a coder takes dense observations, not a sparse matrix")
        self._tiles = isinstance(coder, TileCoder) and is_unchanged(coder, CODER_METHODS)
        self._instance = None
        if isinstance(self.table, np.ndarray):
            if self.table.ndim == 1 and (coder is None or self._tiles):
                self.table = self.table[:, None]
            if len(self.table) and is_compiled(coder, CODER_METHODS):
                self._instance = Instance(coder, CODER_METHODS)
                self._no_entries = _empty_like(
                    self._instance.rehearse(rehearse_coder, self.table[0])
                )

    def __len__(self) -> int:
        return len(self.table) if isinstance(self.table, list) else self.table.shape[0]

    def __getitem__(self, rows: slice) -> Block:
        part, coder = self.table[rows], self._coder
        if self.sparse:
            entries = part.indices.astype(np.int64), part.data.astype(np.float64)
            return Ragged(part.indptr.astype(np.int64), entries)
        if coder is None:
            return (
                _stacked(part)
                if isinstance(part, list)
                else np.require(part, None, ["C", "A", "W"])
            )
        if self._tiles and isinstance(part, np.ndarray):
            return coder(part)
        part = part if isinstance(part, list) else np.array(part, order="C")  # it may write to them
        if self._instance is None:
            return _stacked([deepcopy(coder(observation)) for observation in part])
        starts, record = np.zeros(len(part) + 1, np.int64), self._instance.enter()
        try:
            return Ragged(starts, _code(record, part, starts, self._no_entries))
        finally:
            self._instance.leave()
