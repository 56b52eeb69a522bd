"""The vector type against NumPy."""

import operator
from typing import NamedTuple

import numba
import numpy as np
import pytest

from swiftgq.jit import kernel
from swiftgq.jit.simd import lanes, maths
from swiftgq.jit.simd.lanes import (
    WIDTH,
    as_bits,
    count,
    mask_to_int,
    neighbours,
    running_sum,
    where,
)
from swiftgq.jit.simd.memory import aligned_zeros, load, load_nonzero, store
from swiftgq.jit.simd.records import (
    Listed,
    Spaced,
    gather,
    load_columns,
    new_columns,
    scatter,
    store_columns,
)
from swiftgq.jit.simd.selection import append_chosen

RNG = np.random.default_rng(0)
FLOATS = np.float32(
    [[0, -0.0, np.nan, 1, np.inf, *RNG.normal(size=11)], [0, 1, 1, 1, 2, *RNG.normal(size=11)]]
)
INTS = np.int32([[3, *RNG.integers(-99, 99, 15)], [3, *RNG.integers(1, 9, 15)]])


@kernel
def operate(x, y, out, masks):
    a, b = load(x, 0, WIDTH), load(y, 0, WIDTH)
    store(out, 0, (a + b, a - b, a * b, min(a, b), max(a, b), abs(a), -a, 2 * a - 1))
    store(out, 8 * WIDTH, (where(a < b, a, 7), neighbours(a), running_sum(b)))
    for i, mask in enumerate((a < b, a > b, a <= b, a >= b, a == b, a != b, (a < b) | (a > 1))):
        store(masks, i * WIDTH, mask_to_int(mask))
    return count(a < b), as_bits(a < b)


@pytest.mark.parametrize("pair", [FLOATS, INTS], ids=["floats", "ints"])
def test_arithmetic_and_comparisons(pair):
    (a, b), out, masks = pair, np.zeros((11, WIDTH), pair.dtype), np.zeros((7, WIDTH), np.int32)
    found = operate(a, b, out, masks)
    expected = [a + b, a - b, a * b, np.minimum(a, b), np.maximum(a, b), abs(a), -a, 2 * a - 1]
    expected += [np.where(a < b, a, 7), a.reshape(-1, 2)[:, ::-1].ravel(), b.cumsum()]
    np.testing.assert_allclose(out, expected, atol=1e-6)
    tests = operator.lt, operator.gt, operator.le, operator.ge, operator.eq, operator.ne
    np.testing.assert_array_equal(masks, [*(test(a, b) for test in tests), (a < b) | (a > 1)])
    assert found == ((a < b).sum(), (a < b) @ 2 ** np.arange(WIDTH))


@kernel
def on_bits(x, out):
    a = load(x, 0, WIDTH)
    store(out, 0, (a & 5, a | 5, a ^ 5, a << 2, a >> 2, lanes.counting(4, WIDTH)))


def test_bit_operations_shift_in_zeros():
    a, out = INTS[0], np.zeros((6, WIDTH), np.int32)
    on_bits(a, out)
    expected = [a & 5, a | 5, a ^ 5, a << 2, a.view(np.uint32) >> 2, 4 + np.arange(WIDTH)]
    np.testing.assert_array_equal(out, expected)


@kernel
def elementary(x, exps, logs):
    for first in range(0, len(x), WIDTH):
        store(exps, first, maths.exp(load(x, first, WIDTH)))
        store(logs, first, maths.log(load(exps, first, WIDTH)))


def test_exp_and_log_have_float32_accuracy():
    x = np.float32([0, *RNG.uniform(-80, 80, 799), *RNG.normal(size=800)])
    exps, logs = np.zeros((2, len(x)), np.float32)
    elementary(x, exps, logs)
    assert exps[0] == 1
    assert (abs(exps / np.exp(x.astype(float)) - 1) < 2e-7 * (1 + abs(x))).all()
    np.testing.assert_allclose(logs, np.log(exps.astype(float)), rtol=3e-7, atol=2e-7)


@pytest.mark.parametrize("size", [4, 8, 12])
def test_records_are_gathered_and_scattered_whole(size):
    record = NamedTuple("Record", [(f"field_{i}", float) for i in range(size)])
    table, order = RNG.random((40, 16), np.float32), RNG.permutation(40)[: WIDTH + 2]
    columns, copies = new_columns(record), np.zeros((WIDTH, size), np.float32)

    @numba.njit
    def move(table, places, columns, copies):
        store_columns(columns, WIDTH, gather(record, table, Listed(places, 2)))
        if size < 12:
            scatter(copies, Spaced(0, size), load_columns(record, columns, WIDTH)[:8])

    move(table, np.int32(16 * order), columns, copies)
    np.testing.assert_array_equal(columns[:, WIDTH : 2 * WIDTH].T, table[order[2:], :size])
    assert size == 12 or np.array_equal(copies, table[order[2:], :size])


@kernel
def list_nonzero(array, out):
    length = 0
    for first in range(0, len(array), WIDTH):
        length = append_chosen(out, length, first, load_nonzero(array, first, WIDTH))
    return length


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
def test_chosen_lanes_are_listed_in_order(dtype):
    array, out = (RNG.random(800) < np.linspace(0, 1.2, 800)).astype(dtype), np.zeros(816, np.int32)
    assert list(out[: list_nonzero(array, out)]) == list(np.flatnonzero(array))


@pytest.mark.parametrize(("size", "boundary"), [(3, 64), (2**18, 2**21)])
def test_arrays_start_on_a_line_or_a_huge_page(size, boundary):
    assert aligned_zeros((size,)).ctypes.data % boundary == 0
