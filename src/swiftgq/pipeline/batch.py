"""From a simulation to the rows that are stored. This is part of every result's identity."""

from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from swiftgq import DivergenceError
from swiftgq.seeds import Seed

Row = dict[str, np.ndarray]
LABELS = ("sweep", "tuning", "cell", "run")  # the columns that the pipeline adds


def _stored(name: str, value: object) -> np.ndarray:
    """A copy, in case the next run reuses an array. What is masked becomes NaN."""
    array: np.ma.MaskedArray = np.ma.array(value, copy=True)
    if array.dtype == object:
        raise TypeError(f"{name!r} must be a number, text or an array, not {value!r:.100}")
    if not np.ma.is_masked(array):
        return np.asarray(array)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"{name!r} is masked, so it must hold numbers: NaN stands for the mask")
    return np.where(array.mask, np.nan, array.data)


def run_once(simulate: Callable[..., object], seed: Seed, cell: Mapping[str, object]) -> Row:
    try:
        result = simulate(seed, **cell)
    except DivergenceError:
        result = {"diverged": True}
    if not (isinstance(result, Mapping) and all(isinstance(name, str) for name in result)):
        raise TypeError(f"a simulation must return a dict by name, not {result!r:.100}")
    if taken := {*LABELS, *cell} & set(result):
        raise ValueError(f"a result cannot be named {min(taken)!r}, which is already a column")
    row = {name: _stored(name, value) for name, value in {"run": seed.run, **result}.items()}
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
