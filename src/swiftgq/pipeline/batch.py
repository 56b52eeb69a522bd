"""From a simulation to the rows that are stored. This is part of every result's identity."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from swiftgq import DivergenceError
from swiftgq.seeds import Seed

Row = dict[str, np.ndarray]


def run_once(simulate: Callable[..., Any], seed: Seed, cell: dict[str, Any]) -> Row:
    try:
        result = simulate(seed, **cell)
    except DivergenceError:
        result = {"diverged": True}
    if not (isinstance(result, Mapping) and all(isinstance(name, str) for name in result)):
        raise TypeError(f"a simulation must return a dict by name, not {result!r:.100}")
    if taken := {"sweep", "tuning", "cell", "run", *cell} & set(result):
        raise ValueError(f"a result cannot be named {min(taken)!r}, which is already a column")
    # A copy, in case the next run reuses an array.
    row = {name: np.array(value) for name, value in {"run": seed.run, **result}.items()}
    for name, value in row.items():
        if value.dtype == object:
            raise TypeError(
                f"{name!r} must be a number, text or an array, not {result[name]!r:.100}"
            )
    return row | {"diverged": row.get("diverged", np.array(False))}


def stack(key: str, rows: list[Row]) -> dict[str, np.ndarray]:
    """A cell's rows as structured arrays: one for each set of columns and shapes."""
    alike = defaultdict(list)
    for row in rows:
        columns = tuple((name, value.dtype, value.shape) for name, value in row.items())
        alike[columns].append(tuple(row.values()))
    return {
        f"{key}.{i}" if i else key: np.array(values, list(columns))
        for i, (columns, values) in enumerate(alike.items())
    }
