"""From feature vectors as users give them to what the kernels assume."""

import struct
from contextlib import suppress
from typing import Any

import numpy as np

from swiftgq.compiled import inline, kernel
from swiftgq.library.checks import vector

LARGEST_VALUE = 1e15
_BAD_INDEX, _BAD_VALUE = -1, -2


@inline
def _merge(indices: np.ndarray, values: np.ndarray, n: int, slots: np.ndarray) -> int:
    """Sum the repeats and drop the zeros, in place. `slots` needs no clearing."""
    distinct = 0
    for j in range(n):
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


@kernel
def _clean(
    given_indices: np.ndarray,
    given_values: np.ndarray,
    indices: np.ndarray,
    values: np.ndarray,
    slots: np.ndarray,
) -> tuple[int, bool]:
    """Returns how many features are active, or a fault, and whether they were there already."""
    n = len(given_indices)
    outside: Any = 0  # integers, not flags: these loops then vectorise
    unusable = untidy = changed = outside
    for j in range(n):
        index = given_indices[j]
        outside |= np.uint64(index) >= np.uint64(len(slots))
        changed |= indices[j] != np.int32(index)
        indices[j] = index
    later = indices[1:]
    for j in range(n - 1):
        untidy |= later[j] <= indices[j]
    for j in range(n):
        value = values.dtype.type(given_values[j])
        unusable |= not abs(value) <= values.dtype.type(LARGEST_VALUE)
        untidy |= value == 0
        changed |= values[j] != value
        values[j] = value
    if outside or unusable:
        return _BAD_INDEX if outside else _BAD_VALUE, False
    return (_merge(indices, values, n, slots), False) if untidy else (n, not changed)


def _packed(numbers: Any, kind: type, code: str) -> Any:
    """A list of this kind as an array, several times faster than NumPy converts it."""
    if type(numbers) is list and len(numbers) > 32 and type(numbers[0]) is kind:
        with suppress(struct.error):
            return np.frombuffer(
                bytearray(struct.Struct(f"{len(numbers)}{code}").pack(*numbers)), kind
            )
    return numbers


def _as_indices(name: str, indices: Any) -> np.ndarray:
    array = vector(name, _packed(indices, int, "q"), "iuf")
    if array.dtype.kind == "f":
        if (array != np.floor(array)).any():
            raise ValueError(
                f"{name} must be whole numbers, not {array[array != np.floor(array)][0]}"
            )
        array = np.clip(array, -1, 2.0**62, dtype=np.float64)
    return np.ascontiguousarray(array, np.int64)


class FeatureBuffer:
    """The latest feature vector, with distinct indices in range and finite, non-zero values."""

    def __init__(self, n_features: int, dtype: type, prefix: str = "") -> None:
        self._slots = np.zeros(n_features, np.int32)
        self._names = f"{prefix}indices", f"{prefix}values"
        self._ones = np.ones(0)
        self.indices = np.zeros(0, np.int32)
        self.values: np.ndarray = np.zeros(0, dtype)
        self.count = 0

    def fill(self, indices: Any, values: Any) -> bool:
        """Take a new vector, and return True only if it equals the last."""
        index_name, value_name = self._names
        last_count, self.count = self.count, 0
        numbers = _as_indices(index_name, indices)
        if len(numbers) > len(self.indices):
            size = 2 * len(numbers)
            self.indices, self.values = np.zeros(size, np.int32), np.zeros(size, self.values.dtype)
            self._ones = np.ones(size)
        if values is None:
            values = self._ones
        else:
            values = np.ascontiguousarray(vector(value_name, _packed(values, float, "d")), float)
            if len(values) != len(numbers):
                raise ValueError(f"{len(values)} {value_name} for {len(numbers)} {index_name}")
        count, same = _clean(numbers, values, self.indices, self.values, self._slots)
        if count == _BAD_INDEX:
            bad = np.asarray(indices)[
                np.flatnonzero((numbers < 0) | (numbers >= len(self._slots)))[0]
            ]
            raise ValueError(f"{index_name} must be from 0 to {len(self._slots) - 1}, not {bad}")
        if count == _BAD_VALUE:
            raise ValueError(f"{value_name} must be finite and within ±{LARGEST_VALUE:g}")
        self.count = count
        return same and 0 < count == last_count
