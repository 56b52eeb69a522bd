"""numba's types of arguments, remembered. Working them out takes longer than a short run."""

from collections.abc import Callable, Hashable
from typing import Any

import numba
import numpy as np

_PLAIN = (bool, int, float, type(None), np.random.Generator)
_types: dict[Hashable, Any] = {}
_entries: dict[Hashable, Callable[..., Any]] = {}


def _key(value: Any) -> Any:
    kind = type(value)
    if kind is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    if kind in _PLAIN:
        return kind
    if isinstance(value, tuple):
        return kind, *map(_key, value)
    return numba.typeof(value)._code  # quick to hash


def type_of(value: Any) -> Any:
    if (key := _key(value)) not in _types:
        _types[key] = numba.typeof(value)
    return _types[key]


def entry(kernel: Any, *examples: Any) -> Callable[..., Any]:
    """The kernel for arguments like these, which it then takes with no look at their types."""
    if (key := (kernel, _key(examples))) not in _entries:
        _entries[key] = kernel.compile(tuple(map(numba.typeof, examples)))
    return _entries[key]
