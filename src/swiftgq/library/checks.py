"""Checks of single arguments. Each error names its argument."""

import math
from typing import Any

import numpy as np

_REAL = (float, int, np.floating, np.integer)


class DivergenceError(ArithmeticError):
    """The learner's numbers have overflowed, and it can learn no more."""


def number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` (or just `above` it) to `high`."""
    if isinstance(value, np.ndarray | np.bool_) and value.ndim == 0:
        value = value.item()
    if not isinstance(value, _REAL):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        result = float(value)
    except OverflowError:
        result = math.inf
    if not (low <= result <= high and math.isfinite(result)) or (above and result == low):
        limits = [f"{'above' if above else 'at least'} {low:g}"] * (low > -math.inf)
        limits += [f"at most {high:g}"] * (high < math.inf)
        raise ValueError(f"{name} must be {' and '.join(limits) or 'finite'}, not {value}")
    return result


def whole(name: str, value: Any, low: int, high: int) -> int:
    if type(value) is int and low <= value <= high:
        return value
    result = number(name, value)
    if not (result.is_integer() and low <= result <= high):
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value}")
    return int(value)


def vector(name: str, value: Any, kinds: str = "biuf") -> np.ndarray:
    """A one-dimensional array of one of these NumPy kinds."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be a flat sequence of numbers") from None
    if array.dtype.kind not in kinds:
        raise TypeError(f"{name} must be a sequence of numbers, not of {array.dtype.name}")
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, not of shape {array.shape}")
    return array


def finite_vector(name: str, value: Any, length: int | None = None) -> np.ndarray:
    array = vector(name, value).astype(np.float64)
    if len(array) != length and (length is not None or len(array) == 0):
        raise ValueError(f"{name} must hold {length or 'some'} numbers, not {len(array)}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array
