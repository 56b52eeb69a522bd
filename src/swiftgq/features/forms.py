"""Every form in which a feature vector may be given, and what is wrong with anything else."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from swiftgq._support.checks import moderate, numbers, vector
from swiftgq.features.reader import FEWEST_FLAGS


def readable(name: str, features: Any, values: Any, n_features: int, *, usually_dense: bool) -> Any:
    """The same features in a form that `reader.read` takes. `usually_dense` says what a bare list
    of numbers means to the caller where it could be either dense or indices."""
    if values is not None:
        return _sparse(name, features, values, n_features)
    if hasattr(features, "tocoo"):
        return _sparse_row(name, features.tocoo(), n_features)
    if isinstance(features, Mapping):
        return _sparse(name, list(features), list(features.values()), n_features)
    if isinstance(features, Set | range):
        return _sparse(name, sorted(features), None, n_features)
    if _is_pair(name, features, n_features):
        return _sparse(name, features[0], features[1], n_features)

    array = numbers(name, features)
    if array.size == n_features and array.ndim:
        if _is_dense(name, array, usually_dense):
            return moderate(name, array)
    elif array.ndim != 1 or (array.size and _is_misshapen_dense(array, usually_dense)):
        raise ValueError(
            f"{name} must be a dense vector or a mask of {n_features} entries, not "
            f"{array.dtype.name} of shape {array.shape}; if it is indices, give them as a list of "
            "whole numbers, and to leave no doubt as (indices, None)"
        )
    return _sparse(name, array, None, n_features)


def _is_dense(name: str, array: np.ndarray, usually_dense: bool) -> bool:
    """Whether as many numbers as there are features are a dense vector, and not indices."""
    n = array.size
    if array.ndim > 1 or array.dtype.kind in "bf" or np.iinfo(array.dtype).max < n - 1:
        return True
    if array.min() < 0 or array.max() >= n:
        return True
    every_feature = len(np.unique(array)) == n
    if usually_dense:
        if n <= 2 or not every_feature:
            return True
    elif every_feature:
        if n != 2:
            return False
    elif array.max() <= 1:
        return True
    raise ValueError(
        f"{name} could be a dense vector or could be indices: give a dense vector as floats or "
        "booleans, or indices as (indices, None)"
    )


def _is_misshapen_dense(array: np.ndarray, usually_dense: bool) -> bool:
    if array.dtype.kind == "f":
        fractions = (array != np.floor(array)).any()
        return bool(usually_dense or fractions or len(np.unique(array)) < len(array))
    enough = array.size >= (FEWEST_FLAGS if usually_dense else FEWEST_FLAGS + 1)
    return array.dtype.kind == "b" or bool(enough and array.min() >= 0 and array.max() <= 1)


def _is_pair(name: str, features: Any, n_features: int) -> bool:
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


def _sparse_row(name: str, row: Any, n_features: int) -> Any:
    if row.shape not in ((n_features,), (1, n_features), (n_features, 1)):
        raise ValueError(f"{name} must be one sparse row of {n_features}, not of shape {row.shape}")
    return _sparse(name, row.coords[row.shape.index(n_features)], row.data, n_features)


def _sparse(name: str, indices: Any, values: Any, n_features: int) -> Any:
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
    given = given.astype(np.int64)
    if values is not None:
        values = moderate(of_values, vector(of_values, values, len(given)))
    if len(given) > n_features:  # more repeats than a reader has room for
        return moderate(of_values, np.bincount(given, values, n_features))
    return given, values
