"""Every form in which a feature vector may be given, and what is wrong with anything else."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from swiftgq.checks import moderate, numbers, vector
from swiftgq.features.reader import FEWEST_FLAGS

_REMEDY = "give a dense vector as floats or booleans, or indices as (indices, None)"


def plain(name: str, features: Any, values: Any, n_features: int, *, usually_dense: bool) -> Any:
    """The same features in a form that `reader.read` takes.

    The integers 0 to n − 1, in any order, could be a dense vector or could name every feature. They
    are refused unless one reading is the usual one, both for that n and for the caller.
    """
    if values is not None:
        return _sparse(name, features, values, n_features)
    if hasattr(features, "tocoo"):
        return _sparse_row(name, features.tocoo(), n_features)
    if isinstance(features, Mapping):
        return _sparse(name, list(features), list(features.values()), n_features)
    if isinstance(features, Set | range):
        return _sparse(name, sorted(features), None, n_features)
    if _is_pair(name, features):
        return _sparse(name, features[0], features[1], n_features)

    array = numbers(name, features)
    if array.size == n_features and array.ndim:
        if array.ndim == 1 and array.dtype.kind in "iu" and _names_every_feature(array):
            if not usually_dense and n_features != 2:
                return _sparse(name, array, None, n_features)
            if not usually_dense or n_features > 2:
                raise ValueError(f"{name} could be dense, or could name every feature: {_REMEDY}")
        return moderate(name, array)
    flags = array.size >= FEWEST_FLAGS and array.min() >= 0 and array.max() <= 1
    fractions = array.dtype.kind == "f" and (array != np.floor(array)).any()
    if array.ndim != 1 or (array.dtype.kind == "b" and array.size) or flags or fractions:
        raise ValueError(
            f"{name} must be a dense vector or a mask of {n_features} entries, or a list of whole "
            f"indices, not {array.dtype.name} of shape {array.shape}"
            + (
                ": if these 0s and 1s are indices, give (indices, None)"
                if flags and not fractions
                else ""
            )
        )
    return _sparse(name, array, None, n_features)


def _names_every_feature(array: np.ndarray) -> bool:
    return bool((np.sort(array) == np.arange(len(array))).all())


def _is_pair(name: str, features: Any) -> bool:
    """Whether this is (indices, values). A list of (index, value) is refused, because with two of
    them it looks the same."""
    if not isinstance(features, tuple | list) or not features:
        return False
    first = features[0]
    if not getattr(first, "ndim", hasattr(first, "__len__")):
        return False
    rows = all(isinstance(row, tuple | list) and len(row) == 2 for row in features)
    if rows and len(features) == 2:
        documented = isinstance(features, tuple) and isinstance(first, list)
        typed = np.asarray(first).dtype.kind in "iu" and isinstance(features[1][0], float)
        rows = not (documented or typed)
    if rows and not isinstance(first[0], bool):
        raise ValueError(
            f"{name} looks like (index, value) pairs: give dict(pairs), or a tuple of two lists, "
            "(indices, values), or a dense array"
        )
    return len(features) == 2 and numbers(name, first).dtype.kind != "b"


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
