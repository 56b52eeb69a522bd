"""Many feature vectors, laid end to end for a compiled loop."""

from typing import NamedTuple

import numpy as np

from swiftgq.features.vector import Features
from swiftgq.jit import inline


class SparseRows(NamedTuple):
    starts: np.ndarray  # of each row, and then the end of the last
    indices: np.ndarray
    values: np.ndarray


def sparse_rows(dense: np.ndarray) -> SparseRows:
    rows, columns = dense.nonzero()
    starts = rows.searchsorted(np.arange(len(dense) + 1))
    return SparseRows(starts, columns.astype(np.uint32), dense[rows, columns].astype(np.float64))


@inline
def row_at(rows: SparseRows, t: int) -> Features:
    start, end = np.uint64(rows.starts[np.uint64(t)]), np.uint64(rows.starts[np.uint64(t + 1)])
    return Features(rows.indices[start:end], rows.values[start:end])
