"""The one rule by which every learner reads a feature vector, and what is wrong with anything else.

1. Exactly `n_features` numbers, in any shape, are a dense vector.
2. Any other number of integers are indices, as are a set, a dict and `(indices, values or None)`.
3. What could be either is refused: `n_features` integers that are all valid indices, unless they
   repeat as only a dense vector would: nothing but 0s and 1s, or mostly (three or more) 0s.
"""

from collections.abc import Mapping, Set
from typing import Any, TypeAlias

import numpy as np

from swiftgq._support.checks import LARGEST_VALUE, moderate, numbers, vector
from swiftgq.features.reader import FEWEST_FLAGS, Sparse, compile_form
from swiftgq.jit.objects import UNUSUAL

FeatureVector: TypeAlias = Any  # in any form; no one type covers SciPy's rows and others' tensors


def readable(
    name: str,
    features: FeatureVector,
    values: object,
    n_features: int,
    precision: type[np.floating],
) -> np.ndarray | Sparse:
    """The same features in a form that `reader.read` now takes, into a reader of this precision."""
    found = interpreted(name, features, values, n_features)
    compile_form(precision, found)
    return found


def interpreted(
    name: str, features: FeatureVector, values: object, n_features: int
) -> np.ndarray | Sparse:
    """A dense array, or indices and their values. It raises an error for what the rule refuses."""
    if values is not None:
        return _sparse(name, features, values, n_features)
    if hasattr(features, "tocoo"):
        return _sparse_row(name, features.tocoo(), n_features)
    if isinstance(features, Mapping):
        return _sparse(name, list(features), list(features.values()), n_features)
    if isinstance(features, Set | range):
        return _sparse(name, sorted(features), None, n_features)
    if _is_from_nonzero(features):
        raise ValueError(
            f"{name} looks like the result of np.nonzero: give the mask itself, or "
            "np.flatnonzero(mask); or, if it is (indices, values), give the values as floats"
        )
    if _is_pair(name, features, n_features):
        return _sparse(name, features[0], features[1], n_features)

    array = numbers(name, features)
    if array.size == n_features and array.ndim:
        if _could_be_indices(array):
            raise ValueError(
                f"{name} could be a dense vector or could be indices: give a dense vector as "
                "floats or booleans, or indices as (indices, None)"
            )
        moderate(name, array)
        return _native(array, np.float64)
    if array.ndim != 1 or (array.size and (array.dtype.kind in "bf" or _is_flags(array))):
        raise ValueError(
            f"{name} must be a dense vector or a mask of {n_features} entries, not "
            f"{array.dtype.name} of shape {array.shape}; if it is indices, give them as a list of "
            "integers, and to leave no doubt as (indices, None)"
        )
    return _sparse(name, array, None, n_features)


def _is_flags(integers: np.ndarray) -> bool:
    return bool(integers.size >= FEWEST_FLAGS and integers.min() >= 0 and integers.max() <= 1)


def _could_be_indices(array: np.ndarray) -> bool:
    """Of as many numbers as there are features."""
    n, zeros = array.size, array.size - np.count_nonzero(array)
    if array.ndim > 1 or array.dtype.kind in "bf" or np.iinfo(array.dtype).max < n - 1:
        return False
    mostly_zeros = zeros >= FEWEST_FLAGS and 2 * zeros > n
    repeated_flags = array.max() <= 1 and max(zeros, n - zeros) > 1
    return bool(array.min() >= 0 and array.max() < n and not (mostly_zeros or repeated_flags))


def _is_from_nonzero(features: object) -> bool:
    """np.nonzero returns the columns of one table of integers, with one column a dimension."""
    if not (isinstance(features, tuple | list) and features):
        return False
    table = getattr(features[0], "base", None)
    return (
        isinstance(table, np.ndarray)
        and table.dtype == np.intp
        and table.shape == (*features[0].shape, len(features))
        and all(getattr(part, "base", None) is table for part in features)
        and (features[0].strides == table.strides[:1] or not table.size)
    )


def _native(array: np.ndarray, otherwise: type[np.number], kinds: str = "biuf") -> np.ndarray:
    """A plain contiguous copy. It keeps its type if it can, so that the next like it is read
    without Python's help."""
    dtype = array.dtype
    usual = dtype.kind in kinds and dtype.num < UNUSUAL and dtype.isnative
    return np.array(array, dtype if usual else otherwise, order="C")


def _is_pair(name: str, features: object, n_features: int) -> bool:
    """Whether this is (indices, values). What could also be (index, value) pairs, or the two rows
    of a dense vector, is refused."""
    if not isinstance(features, tuple | list) or not features:
        return False
    if not getattr(features[0], "ndim", hasattr(features[0], "__len__")):
        return False
    first = numbers(name, features[0])
    if first.ndim > 1 or first.dtype.kind == "b":
        return False
    if len(features) == 2:
        if isinstance(features, tuple) and not isinstance(features[0], tuple):
            return True
        if features[1] is None or first.size == 0:
            return True
        if first.dtype.kind != "f" and numbers(name, features[1]).dtype.kind == "f":
            return True
    if len(first) == 2 and not (isinstance(features[0], np.ndarray) and first.dtype.kind != "f"):
        raise ValueError(
            f"{name} looks like (index, value) pairs: give dict(pairs), or a tuple of two lists, "
            "(indices, values), or a dense array"
        )
    if len(features) == 2 and 2 * len(first) == n_features:
        raise ValueError(
            f"{name} could be two rows of a dense vector, or indices and values: give an array, or "
            "a tuple of two lists"
        )
    return len(features) == 2


def _sparse_row(name: str, row: Any, n_features: int) -> Sparse:
    if row.shape not in ((n_features,), (1, n_features), (n_features, 1)):
        raise ValueError(f"{name} must be one sparse row of {n_features}, not of shape {row.shape}")
    return _sparse(name, row.coords[row.shape.index(n_features)], row.data, n_features)


def _sparse(name: str, indices: object, values: object, n_features: int) -> Sparse:
    of_indices = name if name == "indices" else f"the indices of {name}"
    of_values = "values" if name == "indices" else f"the values of {name}"
    given = numbers(of_indices, indices)
    if given.ndim != 1 or (given.dtype.kind == "b" and given.size):
        raise ValueError(f"{of_indices} must be a flat list of whole numbers, beside values")
    exact = given.astype(np.float64) if given.dtype.kind == "f" else given
    wrong = (exact != np.floor(exact)) | (exact < 0) | (exact >= n_features)
    if wrong.any():
        raise ValueError(
            f"{of_indices} must be whole numbers from 0 to {n_features - 1}, not {given[wrong][0]}"
        )
    given = _native(given, np.int64, "iu")
    if values is None:
        return given, None
    amounts = numbers(of_values, values)
    largest = abs(vector(of_values, amounts, len(given))).max(initial=0)
    if not largest <= LARGEST_VALUE / max(len(given), 1):
        moderate(of_values, np.bincount(given.astype(int), amounts.astype(float)))  # sums repeats
    return given, _native(amounts, np.float64, "f")
