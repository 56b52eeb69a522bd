"""A user's log, checked as a whole before anything learns from it."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from swiftgq._support.checks import LARGEST_VALUE, numbers

Table: TypeAlias = Any  # by row: an array, a list, a Series, a DataFrame or a sparse matrix
Column: TypeAlias = Any  # an array or None, which compiled code tells apart by type
_RANGES = {
    "rewards": (-LARGEST_VALUE, LARGEST_VALUE),
    "predictions": (-np.inf, np.inf),
    "rho": (0, LARGEST_VALUE),
    "gamma": (0, 1),
    "target_probability": (0, 1),
    "terminated": (0, 1),
    "truncated": (0, 1),
}


class Signal(NamedTuple):
    """All that one learner is told besides the features, by row. None is what was not given."""

    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    rho: Column
    gamma: Column
    target_probability: Column

    def part(self, rows: slice) -> "Signal":
        return Signal._make(None if x is None else np.array(x[rows], np.float64) for x in self)

    def keywords(self) -> dict[str, np.ndarray]:
        """The optional arguments of `learn` that were given."""
        optional = zip(self._fields[3:], self[3:], strict=True)
        return {name: column for name, column in optional if column is not None}


def _is_pandas(table: Table) -> bool:
    return hasattr(table, "iloc")


def _as_array(name: str, table: Table) -> np.ndarray:
    """With NaN for each gap, however the table marks it."""
    if _is_pandas(table):
        kinds = table.dtypes.items() if table.ndim == 2 else [(table.name, table.dtype)]
        for column, kind in kinds:
            if kind.kind not in "biuf":
                raise TypeError(f"{name} must be numbers, but column {column!r} holds {kind}")
        array = table.to_numpy()
        return array if array.dtype != object else table.to_numpy(np.float64, na_value=np.nan)
    if np.ma.is_masked(table):
        return table.astype(np.float64).filled(np.nan)
    if isinstance(table, list | tuple) and np.asarray(table).dtype == object:
        return np.array(table, np.float64)
    array = numbers(name, table)
    usual = array.dtype.isnative and array.dtype not in (np.float16, np.longdouble)
    return array if usual else array.astype(np.float64 if array.dtype.kind == "f" else np.int64)


def _first_outside(array: np.ndarray, low: float, high: float) -> tuple[int, ...] | None:
    if not array.size or low <= array.min() <= array.max() <= high:
        return None
    inside = (array >= low) & (array <= high)
    return tuple(map(int, np.unravel_index(inside.argmin(), array.shape)))


def _refusal(
    name: str, table: Table, place: tuple[int, ...], value: float, low: float, high: float
) -> ValueError:
    """It names the row, by position, and the column."""
    where = ""
    if place:
        row, *column = place
        where = f" in row {row}"
        if _is_pandas(table):
            where += f" (index {table.index[row]})" if table.index[row] != row else ""
            column = [table.columns[column[0]] if table.ndim == 2 else table.name]
        if column not in ([], [None]):
            where += f", column {', '.join(map(repr, column))}"
    if np.isnan(value):
        return ValueError(
            f"{name} has a gap{where}: fill it, or drop the row and make the one before truncated"
        )
    return ValueError(f"{name} must be from {low:g} to {high:g}, but is {value}{where}")


def checked(name: str, table: Table, low: float, high: float) -> np.ndarray:
    array = _as_array(name, table)
    if (place := _first_outside(array, low, high)) is not None:
        raise _refusal(name, table, place, array[place], low, high)
    return array


def _checked_sparse(matrix: Table) -> Table:
    rows, limits = matrix.tocsr(), (-LARGEST_VALUE, LARGEST_VALUE)
    if (entry := _first_outside(numbers("features", rows.data), *limits)) is not None:
        place = int(rows.indptr.searchsorted(entry[0], "right")) - 1, int(rows.indices[entry])
        raise _refusal("features", rows, place, rows.data[entry], *limits)
    return rows


def _is_rectangular(rows: list[Any] | tuple[Any, ...]) -> bool:
    """Whether a list of rows means the same as an array. Pairs (indices, values) would not."""
    try:
        array = np.asarray(rows)
        if array.dtype == object and any(x is None for x in array.flat):
            array = array.astype(np.float64)
    except (TypeError, ValueError):
        return False
    return array.dtype.kind in "biuf" and (array.ndim <= 2 or isinstance(rows[0], np.ndarray))


def checked_features(features: Table) -> Table:
    """An array or a CSR matrix without gaps, or else a list of rows that are read one by one."""
    if hasattr(features, "tocsr"):
        return _checked_sparse(features)
    if isinstance(features, list | tuple) and not _is_rectangular(features):
        return list(features)
    array = checked("features", features, -LARGEST_VALUE, LARGEST_VALUE)
    if not array.ndim:
        raise ValueError("features must have a row for each step")
    return array


def by_learner(name: str, table: Table, n_rows: int, n_learners: int) -> np.ndarray:
    """A view with a row for each learner. The table is a number, a column, or a column for each."""
    array = checked(name, table, *_RANGES[name])
    if array.shape not in ((), (n_rows,), (n_rows, n_learners)):
        raise ValueError(
            f"{name} must have {n_rows:,} rows, and be one column for all the learners or one for "
            f"each of the {n_learners}; not of shape {array.shape}"
        )
    if name in ("terminated", "truncated") and array.dtype.kind == "f" and (array % 1).any():
        raise ValueError(f"{name} must be true or false")
    return np.broadcast_to(array.T, (n_learners, n_rows))


def signals(n_rows: int, n_learners: int, /, **tables: Table) -> list[Signal]:
    """For each learner, given a table or None for each field."""
    columns: dict[str, Any] = {
        name: [None] * n_learners if table is None else by_learner(name, table, n_rows, n_learners)
        for name, table in tables.items()
    }
    return [Signal(**{n: column[i] for n, column in columns.items()}) for i in range(n_learners)]


def shaped_like(rewards: Table, by_learners: np.ndarray, several: bool) -> Table:
    """Results in the shape of the rewards and with their labels, but with a column for each of
    `several` learners."""
    result = by_learners.T if several or np.ndim(rewards) == 2 else by_learners[0]
    if not _is_pandas(rewards):
        return result
    import pandas as pd

    if result.ndim == 1:
        return pd.Series(result, rewards.index, name=rewards.name, copy=False)
    return pd.DataFrame(result, rewards.index, getattr(rewards, "columns", None), copy=False)
