"""A cell's settings, compared by value wherever they have been: in JSON, NumPy or a table."""

import json
from collections.abc import Hashable, Iterable, Mapping
from typing import Any


def comparable(value: Any) -> Hashable:
    """A table holds NaN for a setting that a cell lacks, so that counts as None."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return tuple(map(comparable, value))
    if isinstance(value, dict):  # whose keys JSON turns into text
        return frozenset(
            (key if isinstance(key, str) else json.dumps(key), comparable(item))
            for key, item in value.items()
        )
    return None if value != value else value


def values_of(row: Mapping[Any, Any], keys: Iterable[str]) -> tuple[Hashable, ...]:
    return tuple(comparable(row.get(key)) for key in keys)
