"""Checks of single arguments. Each error names its argument."""

import math
from typing import Any

import numpy as np

LARGEST_VALUE = 1e15  # of a feature, a reward or a step size: products of two fit float32


def number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, above: bool = False
) -> float:
    """A finite number from `low` (or just `above` it) to `high`."""
    if type(value) is float and low < value < high:
        return value
    if hasattr(value, "__array__") and np.ndim(value) == 0:
        value = np.asarray(value).item()
    if isinstance(value, str | bytes) or not hasattr(value, "__float__") or np.ndim(value):
        raise TypeError(f"{name} must be a number, not {value!r}")
    try:
        result = float(value)
    except OverflowError:
        result = math.inf
    if not (low <= result <= high and math.isfinite(result)) or (above and result == low):
        bounds = {"above" if above else "at least": low, "at most": high}
        limits = [f"{words} {bound:g}" for words, bound in bounds.items() if math.isfinite(bound)]
        raise ValueError(f"{name} must be {' and '.join(limits) or 'finite'}, not {value}")
    return result


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, int | np.integer) and low <= value <= high:
        return int(value)
    result = number(name, value)
    if not (result.is_integer() and low <= result <= high):
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value}")
    return int(result)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def numbers(name: str, value: Any) -> np.ndarray:
    """An array of real numbers or booleans, of any shape."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} must have no masked entries: give `.filled(0)`, if they are 0")
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be a flat or rectangular sequence of numbers") from None
    if array.dtype.kind not in "biuf":
        found = f"one of {array.dtype.name}" if array.ndim else f"a {type(value).__name__}"
        raise TypeError(f"{name} must be a list or an array of real numbers, not {found}")
    return array


def vector(name: str, value: Any, length: int | None = None) -> np.ndarray:
    """One dimension of float64, of this length or else of any but 0."""
    array = numbers(name, value)
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, not of shape {array.shape}")
    if len(array) != length and (length is not None or len(array) == 0):
        raise ValueError(f"{name} must hold {length or 'some'} numbers, not {len(array)}")
    return array.astype(np.float64)


def finite_vector(name: str, value: Any, length: int | None = None) -> np.ndarray:
    array = vector(name, value, length)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite")
    return array


def moderate(name: str, array: np.ndarray) -> np.ndarray:
    """The array as contiguous float64, if all of it lies within ±LARGEST_VALUE."""
    array = array.astype(np.float64, order="C")
    if not (abs(array) <= LARGEST_VALUE).all():
        raise ValueError(f"{name} must be finite and within ±{LARGEST_VALUE:g}")
    return array
