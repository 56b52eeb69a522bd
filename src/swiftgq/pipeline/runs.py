"""Stored runs as DataFrames."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swiftgq.pipeline import Refusal
from swiftgq.pipeline.store import Store, cell_key, read_result


class Selection(NamedTuple):
    """Exactly which runs a sweep has."""

    folder: str  # within results/
    cells: list[dict[str, Any]]
    runs: int
    seed: int
    tuning: bool


def _by_cell(archives: Iterable[dict[str, np.ndarray]]) -> dict[str, list[np.ndarray]]:
    stored = defaultdict(list)
    for arrays in archives:
        for name, rows in arrays.items():
            stored[name.partition(".")[0]].append(rows)
    return stored


def _frame(cells: list[dict[str, Any]], stored: list[list[np.ndarray]]) -> pd.DataFrame:
    """A row for each run, by cell and then by run. What a run did not return is NaN, or
    empty if it is an array whose shape varies."""
    parts: list[tuple[int, Any]] = [
        (cell, rows)
        for cell, arrays in enumerate(stored)
        for rows in sorted(filter(len, arrays), key=lambda rows: rows["run"][0])
    ]
    shapes: dict[str, tuple[int, ...]] = {"run": ()}
    for _, rows in parts:
        for name in rows.dtype.names:
            if shapes.setdefault(name, rows[name].shape[1:]) != rows[name].shape[1:]:
                shapes[name] = (0,)
    columns: dict[str, list[Any]] = {name: [] for name in ("cell", *shapes)}
    for cell, rows in parts:
        columns["cell"] += [cell] * len(rows)
        for name, shape in shapes.items():
            returned = name in rows.dtype.names
            columns[name] += list(rows[name] if returned else np.full((len(rows), *shape), np.nan))
    runs = pd.DataFrame(columns).drop_duplicates(["cell", "run"]).sort_values(["cell", "run"])
    return pd.DataFrame(cells).rename_axis("cell").reset_index().merge(runs, on="cell")


def select(selection: Selection, results: Path) -> pd.DataFrame:
    """The columns are `cell` (its place in the sweep), its settings, `run`, and the results."""
    folder, cells, runs, seed, tuning = selection
    keys, store = [cell_key(cell, seed, tuning) for cell in cells], Store(results / folder)
    if any(store.missing(key, runs) for key in keys):
        raise Refusal(f"Some runs have been deleted from {results / folder}.")
    stored = _by_cell(read_result(path)[1] for path in store.files(keys, runs))
    return _frame(cells, [[rows[rows["run"] < runs] for rows in stored[key]] for key in keys])


def _labelled(runs: pd.DataFrame, **labels: object) -> pd.DataFrame:
    return runs.assign(**labels)[[*labels, *runs]]


def _of_file(path: Path) -> pd.DataFrame:
    about, arrays = read_result(path)
    if "tasks" not in about:
        raise ValueError(f"{path} holds a table, not runs")
    stored, cells = _by_cell([arrays]), [task["settings"] for task in about["tasks"].values()]
    runs = _frame(cells, [stored[key] for key in about["tasks"]]).drop(columns="cell")
    return runs.assign(code=path.parent.name, seed=about["seed"], tuning=about["tuning"])


def _of_figure(name: str, folder: Path, results: Path) -> list[pd.DataFrame]:
    record = folder / "provenance" / f"{name}.json"
    if not record.is_file():
        known = ", ".join(sorted(path.stem for path in record.parent.glob("*.json")))
        raise FileNotFoundError(f"{folder} has no figure {name}; it has: {known or 'none'}")
    table = results / "tables" / name / f"{json.loads(record.read_bytes()).get('table')}.npz"
    if not table.is_file():
        raise FileNotFoundError(
            f"{results} does not record the runs behind {folder / name}. Make that figure again, "
            f"read the scalar results in {folder}/runs/, or give the path of result files."
        )
    selections = {key: Selection(*row) for key, row in read_result(table)[0]["sweeps"].items()}
    return [
        _labelled(select(s, results), sweep=key, tuning=s.tuning) for key, s in selections.items()
    ]


def load_runs(
    source: str | Path, folder: str | Path = "figures", results: str | Path = "results"
) -> pd.DataFrame:
    """Runs, with a row for each: its settings, its number and all that it returned.

    Given a figure's name, these are exactly the runs behind that figure as it lies in `folder`,
    with the name of the `sweep` that each is from. Given the path of a result file, or of a folder
    of them, they are all the runs there, with their `code`, `seed` and `tuning`.
    """
    if isinstance(source, str) and re.fullmatch(r"\w+", source):
        frames = _of_figure(source, Path(folder), Path(results))
    else:
        files = sorted(Path(source).rglob("*.npz")) if Path(source).is_dir() else [Path(source)]
        frames = [_of_file(file) for file in files]
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()
