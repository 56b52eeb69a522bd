"""Reading the usual forms of a feature vector in compiled code. `forms` converts the others."""

from typing import Any, NamedTuple

import numpy as np

from swiftgq._support.checks import LARGEST_VALUE
from swiftgq.features.vector import Features
from swiftgq.jit import inline, subroutine
from swiftgq.jit.objects import (
    BOOL,
    FLOAT32,
    FLOAT64,
    INT8,
    INT32,
    INT64,
    UINT8,
    Numbers,
    Object,
    as_numbers,
    as_pair,
    elements,
    none,
)
from swiftgq.jit.simd.lanes import as_bits
from swiftgq.jit.simd.memory import load_nonzero
from swiftgq.jit.simd.selection import BYTE, append_set_bits

DECLINED = -1
FEWEST_FLAGS = 3  # this many indices that are all 0 or 1 can look like a dense vector
_REPEATS = 256  # room for more indices than features


class Reader(NamedTuple):
    """Holds one vector: distinct indices in range, and finite values that are not zero."""

    indices: np.ndarray
    values: np.ndarray
    slots: np.ndarray  # where each feature lies in `indices`; stale entries do no harm
    listed: np.ndarray  # the numbers of a list


def new_reader(n_features: int, dtype: Any) -> Reader:
    """The system provides only the memory that is written to."""
    room = n_features + _REPEATS
    indices, values = np.zeros(room + BYTE, np.int32), np.zeros(room, dtype)
    return Reader(indices, values, np.zeros(n_features, np.int32), np.zeros(room))


@inline
def features_in(reader: Reader, count: int) -> Features:
    """The vector that was last read, which had this count."""
    return Features(reader.indices[:count], reader.values)


@subroutine
def _merge(reader: Reader, count: int) -> int:
    """Sum the repeats and drop the zeros, in place."""
    indices, values, slots, _ = reader
    distinct = 0
    for j in range(count):
        index = indices[j]
        slot = slots[index]
        if slot < distinct and indices[slot] == index:
            values[slot] += values[j]
        else:
            slots[index], indices[distinct], values[distinct] = distinct, index, values[j]
            distinct += 1
    kept = 0
    for j in range(distinct):
        indices[kept], values[kept] = indices[j], values[j]
        kept += values[j] != 0
    return kept


@inline
def _fill_with_ones(reader: Reader, count: int) -> None:
    for j in range(count):
        reader.values[j] = 1


@inline
def _copy(given: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(given)):
        out[j] = given[j]


@subroutine
def _tidied(reader: Reader, count: int, ascending: bool) -> int:
    """Check the values, and merge unless the indices ascend and no value is zero."""
    values, unusable, zero = reader.values, np.int32(0), np.int32(0)  # flags would not vectorise
    for j in range(count):
        unusable = np.int32(unusable | (not abs(values[j]) <= values.dtype.type(LARGEST_VALUE)))
        zero = np.int32(zero | (values[j] == 0))
    if unusable:
        return DECLINED
    return count if ascending and not zero else _merge(reader, count)


@inline
def _take_dense(reader: Reader, dense: np.ndarray, flags: bool = False) -> int:
    count, whole_bytes = 0, len(dense) // BYTE * BYTE
    for first in range(0, whole_bytes, BYTE):
        bits = as_bits(load_nonzero(dense, first, BYTE))
        count = append_set_bits(reader.indices, count, first, bits)
    for index in range(whole_bytes, len(dense)):
        reader.indices[count] = index
        count += dense[index] != 0
    if flags:
        _fill_with_ones(reader, count)
        return count
    if count == len(dense):
        _copy(dense, reader.values)
    else:
        for j in range(count):
            reader.values[j] = dense[np.uint32(reader.indices[j])]
    return _tidied(reader, count, True)


@subroutine
def _read_dense(reader: Reader, given: Numbers) -> int:
    n = given.size
    if given.kind == FLOAT64:
        return _take_dense(reader, elements(given, np.float64))
    if given.kind == FLOAT32:
        return _take_dense(reader, elements(given, np.float32))
    if given.kind == BOOL or given.kind == UINT8:
        count = _take_dense(reader, elements(given, np.uint8), given.kind == BOOL)
    elif given.kind == INT8:
        count = _take_dense(reader, elements(given, np.int8))
    elif given.kind == INT64:
        count = _take_dense(reader, elements(given, np.int64))
    else:
        return DECLINED
    if given.kind == BOOL or given.ndim > 1 or (given.kind != INT64 and n > 2**8):
        return count
    could_be_indices = n <= 2
    for j in range(count):
        could_be_indices |= reader.values[j] != 1
    return DECLINED if could_be_indices else count


@inline
def _take_indices(reader: Reader, given: np.ndarray) -> tuple[np.uint64, Any]:
    """Returns the largest, to which a negative index is huge, and whether they ascend."""
    largest, least_step, later = np.uint64(0), np.int32(1), reader.indices[1:]
    for j in range(len(given)):
        largest = max(largest, np.uint64(np.int64(given[j])))
        reader.indices[j] = given[j]
    for j in range(len(given) - 1):
        least_step = min(least_step, np.int32(later[j] - reader.indices[j]))
    return largest, least_step > 0


@subroutine
def _read_sparse(reader: Reader, given: Numbers, values: Object, declared: bool) -> int:
    count = given.size
    if given.ndim != 1 or count > len(reader.values):
        return DECLINED
    if given.kind == INT64:
        largest, ascending = _take_indices(reader, elements(given, np.int64))
    elif given.kind == INT32:
        largest, ascending = _take_indices(reader, elements(given, np.int32))
    else:
        return DECLINED
    could_be_dense = not declared and largest <= 1 and count >= FEWEST_FLAGS
    if largest >= len(reader.slots) or could_be_dense:
        return DECLINED
    if values == none():
        _fill_with_ones(reader, count)
        return count if ascending else _merge(reader, count)
    numbers = as_numbers(values, reader.listed)
    if numbers.ndim != 1 or numbers.size != count:
        return DECLINED
    if numbers.kind == FLOAT64:
        _copy(elements(numbers, np.float64), reader.values)
    elif numbers.kind == FLOAT32:
        _copy(elements(numbers, np.float32), reader.values)
    else:
        return DECLINED
    return _tidied(reader, count, ascending)


@inline
def read(reader: Reader, features: Object, values: Object) -> int:
    """Take a vector, and return how many features are active, or DECLINED."""
    declared, first, second = values != none(), np.int64(features), np.int64(values)
    if not declared and as_pair(features)[0]:
        declared, first, second = as_pair(features)
    given = as_numbers(first, reader.listed)
    if not declared and given.size == len(reader.slots) and given.ndim:
        return _read_dense(reader, given)
    return _read_sparse(reader, given, second, declared)


@inline
def same(first: Reader, second: Reader, count: int) -> bool:
    different = np.int32(0)
    for j in range(count):
        differs = (first.indices[j] != second.indices[j]) | (first.values[j] != second.values[j])
        different = np.int32(different | differs)
    return not different
