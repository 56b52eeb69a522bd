"""Listing the lanes where a mask holds, without a branch for the processor to guess."""

import numpy as np

from swiftgq.compiled import inline
from swiftgq.simd.lanes import WIDTH, Lanes, as_bits, count
from swiftgq.simd.memory import load, store

_BITS = np.arange(2**WIDTH)[:, None] >> np.arange(WIDTH) & 1
_CHOSEN_FIRST = np.argsort(-_BITS, kind="stable").astype(np.int32)  # lane numbers, for each mask


@inline
def append_chosen(array: np.ndarray, length: int, first: int, mask: Lanes) -> int:
    """Append `first` + i for each lane i that holds, overrunning a little; return the length."""
    store(array, length, load(_CHOSEN_FIRST, WIDTH * as_bits(mask), WIDTH) + first)
    return length + count(mask)
