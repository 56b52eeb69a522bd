"""Reading a feature vector in compiled code, by the rule that `forms` states.

A *form* is dense numbers of one type, or indices of one type with values of one type. Each has a
kernel of its own, which is compiled when the form is first seen and then serves every caller.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.np.numpy_support import as_dtype

from swiftgq._support.checks import LARGEST_VALUE
from swiftgq.features.vector import Features, value_at
from swiftgq.jit import by_type, inline, linked, subroutine
from swiftgq.jit.objects import (
    UNUSUAL,
    Object,
    address_of,
    as_numbers,
    as_pair,
    call_at,
    code_address,
    elements,
    none,
)
from swiftgq.jit.simd.lanes import as_bits
from swiftgq.jit.simd.memory import load_nonzero
from swiftgq.jit.simd.selection import BYTE, append_set_bits

DECLINED = -1
FEWEST_FLAGS = 3  # this many integers that are all 0 or 1 are not a list of indices
_REPEATS = 256  # room in a list for more indices than features

# The address of each form's kernel, or 0: by whether the reader holds float64, by the kind of the
# first array, and by the kind of its values, or else one of these two.
_ONES, _DENSE = UNUSUAL + 1, UNUSUAL + 2
_SIDE = _DENSE + 1
_KERNELS = np.zeros((2, _SIDE, _SIDE), np.int64)
_kernels = address_of("the readers of features", _KERNELS.ctypes.data)

Sparse = tuple[np.ndarray, np.ndarray | None]  # indices, and their values or None for ones
Vector = tuple[np.ndarray, np.ndarray, np.ndarray]  # the first three fields of a Reader


class Reader(NamedTuple):
    """Holds one vector: distinct indices in range, and finite values that are not zero."""

    indices: np.ndarray
    values: np.ndarray
    slots: np.ndarray  # where each feature lies in `indices`; stale entries do no harm
    listed: np.ndarray  # two rows, for the numbers of two lists


def new_reader(n_features: int, dtype: type[np.floating]) -> Reader:
    """The system provides only the memory that is written to."""
    indices, values = np.zeros(n_features + BYTE, np.int32), np.zeros(n_features, dtype)
    listed = np.zeros((2, n_features + _REPEATS))
    return Reader(indices, values, np.zeros(n_features, np.int32), listed)


@inline
def features_in(reader: Reader, count: int) -> Features:
    """The vector that was last read, which had this count."""
    return Features(reader.indices[:count], reader.values)


@inline
def _find_nonzero(dense: np.ndarray, indices: np.ndarray) -> int:
    count, whole_bytes = 0, len(dense) // BYTE * BYTE
    for first in range(0, whole_bytes, BYTE):
        count = append_set_bits(indices, count, first, as_bits(load_nonzero(dense, first, BYTE)))
    for index in range(whole_bytes, len(dense)):
        indices[count] = index
        count += dense[index] != 0
    return count


@subroutine
def _without_zeros(vector: Vector, count: int) -> int:
    """Drop the zeros, in place, and decline a value that is too large or not finite."""
    indices, values, _ = vector
    unusable, zero = np.int32(0), np.int32(0)  # flags would not vectorise
    for j in range(count):
        unusable = np.int32(unusable | (not abs(values[j]) <= values.dtype.type(LARGEST_VALUE)))
        zero = np.int32(zero | (values[j] == 0))
    if unusable:
        return DECLINED
    if not zero:
        return count
    kept = 0
    for j in range(count):
        indices[kept], values[kept] = indices[j], values[j]
        kept += values[j] != 0
    return kept


@linked
def _take_mask(vector: Vector, mask: np.ndarray, flat: bool) -> int:
    indices, values, _ = vector
    count = _find_nonzero(mask, indices)
    for j in range(count):
        values[j] = 1
    return count


@linked
def _take_dense(vector: Vector, dense: np.ndarray, flat: bool) -> int:
    indices, values, _ = vector
    count = _find_nonzero(dense, indices)
    if count == len(dense):
        for j in range(count):
            values[j] = dense[j]
    else:
        for j in range(count):
            values[j] = dense[np.uint32(indices[j])]
    return _without_zeros(vector, count)


@linked
def _take_dense_integers(vector: Vector, dense: np.ndarray, flat: bool) -> int:
    count, n = _take_dense(vector, dense, flat), len(dense)
    mostly_zeros = n - count >= FEWEST_FLAGS and 2 * count < n
    if count == DECLINED or mostly_zeros or not flat or np.iinfo(dense.dtype).max < n - 1:
        return count
    largest = np.uint64(0)  # to which a negative number is huge
    for j in range(n):
        largest = max(largest, np.uint64(np.int64(dense[j])))
    repeated_flags = largest <= 1 and max(count, n - count) > 1
    return count if largest >= n or repeated_flags else DECLINED


@linked
def _take_sparse(vector: Vector, given: np.ndarray, weights: np.ndarray | None, bare: bool) -> int:
    indices, values, slots = vector
    count, n = len(given), len(slots)
    # Whole numbers joined by | are negative if any is. That vectorises better than comparisons.
    bits = room = gaps = np.int64(0)
    previous = np.int64(-1)
    for j in range(count):
        usable = given[j] % 1 == 0 and abs(given[j]) < 2**62
        whole = np.int64(given[j]) if usable else np.int64(-1)
        bits, room, gaps = bits | whole, room | (n - 1 - whole), gaps | (whole - previous - 1)
        previous = whole
    if (bits | room) < 0 or (bare and count >= FEWEST_FLAGS and bits <= 1):
        return DECLINED
    if gaps < 0:  # so an index may repeat: sum its values
        count = 0
        for j in range(len(given)):
            index = np.uint32(given[j])
            slot = slots[index]
            if slot < count and indices[slot] == index:
                values[slot] += value_at(weights, j)
            else:
                slots[index], indices[count], values[count] = count, index, value_at(weights, j)
                count += 1
    else:
        for j in range(count):
            indices[j], values[j] = given[j], value_at(weights, j)
    return count if weights is None else _without_zeros(vector, count)


_TAKE_DENSE = {"b": _take_mask, "f": _take_dense} | dict.fromkeys("iu", _take_dense_integers)


def compile_form(precision: type[np.floating], features: np.ndarray | Sparse) -> None:
    """Let `read` take what has the same form as these features."""
    if isinstance(features, tuple):
        function, first, values = _take_sparse, *features
        form = _ONES if values is None else values.dtype.num
        others = [None if values is None else np.zeros(1, values.dtype)]
    else:
        function, first, form, others = _TAKE_DENSE[features.dtype.kind], features, _DENSE, []
    place = int(precision is np.float64), first.dtype.num, form
    if not _KERNELS[place]:
        vector = new_reader(1, precision)[:3]
        _KERNELS[place] = code_address(function, vector, np.zeros(1, first.dtype), *others, True)


@inline
def read(reader: Reader, features: Object, values: Object) -> int:
    """Take a Python object, and return how many features are active. What is DECLINED is wrong,
    unusual, or of a form that is new: `forms.readable` sees to all three."""
    return _read(reader, np.int64(features), np.int64(values))  # one signature for every caller


@linked
def _read(reader: Reader, first: Object, second: Object) -> int:
    paired = second != none()
    if not paired and as_pair(first)[0]:
        paired, first, second = as_pair(first)
    given, weights = as_numbers(first, reader.listed[0]), as_numbers(second, reader.listed[1])
    if not paired and given.size == len(reader.slots) and given.ndim:
        form = _DENSE
    elif given.ndim == 1 and second == none():
        form = _ONES
    elif given.ndim == weights.ndim == 1 and given.size == weights.size:
        form = weights.kind
    else:
        return DECLINED
    row = (reader.values.itemsize == 8) * _SIDE + given.kind
    address = elements((_kernels(), 2 * _SIDE**2), np.int64)[row * _SIDE + form]
    if not address:
        return DECLINED
    # Arrays of every type are passed alike, so the kernel finds here the type that it is for.
    vector, array = (reader.indices, reader.values, reader.slots), elements(given, np.uint8)
    if form == _DENSE:
        return call_at(address, (vector, array, given.ndim == 1))
    if form == _ONES:
        return call_at(address, (vector, array, None, not paired))
    return call_at(address, (vector, array, elements(weights, np.uint8), False))


@by_type
def read_typed(reader: Any, features: Any) -> Callable[..., int]:
    """`read`, of an array or a pair (indices, values or None) that compiled code has. It needs no
    `compile_form`, and declines only what `forms.readable` refuses."""
    if isinstance(features, types.Array):
        return _array_reader(features)
    if not (isinstance(features, types.BaseTuple) and len(features) == 2):
        raise TypingError(f"features must be an array, or (indices, values), not {features}")
    indices, values = features
    if not (_is_flat(indices) and not isinstance(indices.dtype, types.Boolean)):
        raise TypingError(f"the indices of features must be a flat array of integers: {indices}")
    if isinstance(values, types.NoneType):
        return lambda reader, features: _take_sparse(reader[:3], features[0], None, False)
    # Two arrays of integers could be the rows and the columns that np.nonzero gives.
    if not (_is_flat(values) and isinstance(values.dtype, types.Float)):
        raise TypingError(f"the values of features must be a flat array of floats, not {values}")

    def read_pair(reader: Reader, features: Any) -> int:
        if len(features[0]) != len(features[1]):
            return DECLINED
        return _take_sparse(reader[:3], features[0], features[1], False)

    return read_pair


def _is_flat(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.ndim == 1


def _array_reader(kind: Any) -> Callable[..., int]:
    dtype = as_dtype(kind.dtype)
    if dtype.kind not in _TAKE_DENSE or not kind.ndim:
        raise TypingError(f"features must be an array of real numbers, not {kind}")
    take_dense, flat, contiguous = _TAKE_DENSE[dtype.kind], kind.ndim == 1, kind.layout == "C"
    may_be_indices = flat and dtype.kind in "iu"

    def read_array(reader: Reader, features: np.ndarray) -> int:
        if features.size != len(reader.slots):
            if may_be_indices:
                return _take_sparse(reader[:3], features, None, True)
            return 0 if flat and not features.size else DECLINED
        if contiguous:
            dense = elements((np.int64(features.ctypes.data), features.size), dtype)
        else:
            dense = elements((np.int64(reader.listed.ctypes.data), features.size), dtype)
            for index, number in enumerate(features.flat):
                dense[index] = number
        return take_dense(reader[:3], dense, flat)

    return read_array


@inline
def same(first: Reader, second: Reader, count: int) -> bool:
    different = np.int32(0)
    for j in range(count):
        differs = (first.indices[j] != second.indices[j]) | (first.values[j] != second.values[j])
        different = np.int32(different | differs)
    return not different
