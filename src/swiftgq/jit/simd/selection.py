"""Listing the lanes where a mask holds, without a branch for the processor to guess."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from swiftgq.jit import inline
from swiftgq.jit.simd.lanes import WIDTH, Lanes, as_bits
from swiftgq.jit.simd.memory import load, store

BYTE = 8
_BITS = np.arange(2**BYTE)[:, None] >> np.arange(BYTE) & 1
_SET_FIRST = np.argsort(-_BITS, kind="stable").astype(np.int32)  # bit numbers, for each byte
_HOW_MANY = _BITS.sum(1).astype(np.uint8)


@inline
def append_set_bits(array: np.ndarray, length: int, first: int, byte: int) -> Any:
    """Append `first` + i for each set bit i, overrunning a little; return the new length."""
    store(array, length, load(_SET_FIRST, BYTE * byte, BYTE) + first)
    return length + np.int64(_HOW_MANY[np.uint8(byte)])


@inline
def append_chosen(array: np.ndarray, length: int, first: int, mask: Lanes) -> int:
    """The same for each of WIDTH lanes that holds."""
    for shift in range(0, WIDTH, BYTE):
        length = append_set_bits(array, length, first + shift, as_bits(mask) >> shift & 255)
    return length


@inline
def lowest_bit(bits: int) -> tuple[Any, int]:
    """The number of the lowest set bit, and the bits without it."""
    return np.int64(trailing_zeros(bits)), bits & (bits - 1)
