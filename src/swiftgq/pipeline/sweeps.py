"""From a sweep and a config to the cells and runs that it asks for, and their limits."""

import json
from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from swiftgq.pipeline import Refusal
from swiftgq.pipeline.batch import LABELS
from swiftgq.study.declarations import MAX_CELLS, Cell, Choice, Rows, Sweep, Table

if TYPE_CHECKING:
    from swiftgq.pipeline.config import Config

# What one table may read, so that its job stays below 1 GB.
MAX_RUNS = 1_000_000
MAX_MEGABYTES = 400


class Extent(NamedTuple):
    cells: list[Cell]
    runs: int  # of each cell


def _for_json(value: object) -> object:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise Refusal(f"A cell holds numbers, text, lists and mappings, not {value!r}.")


def extent(sweep: Sweep, config: "Config", rows_of: Callable[[Choice], Rows | None]) -> Extent:
    """The sweep as jobs will see it. It is empty while the rows of a choice are unknown."""
    settings = sweep.study.settings_in(config)
    chosen = {key: rows_of(choice) for key, choice in sweep.after.items()}
    if None in chosen.values():
        return Extent([], 0)
    cells = list(islice(sweep.cells(settings, **chosen), MAX_CELLS + 1))
    if len(cells) > MAX_CELLS:
        raise Refusal(f"a sweep must have at most {MAX_CELLS:,} cells")
    if not all(isinstance(cell, dict) for cell in cells):
        raise Refusal(f"the cells of {sweep.simulate} must be a list of dicts")
    if taken := {*LABELS, "diverged"} & {key for cell in cells for key in cell}:
        raise Refusal(f"a cell cannot have the key {min(taken)!r}, which is a column of the runs")
    if not (isinstance(runs := sweep.runs(settings), int) and runs > 0):
        raise Refusal(f"the runs of {sweep.simulate} must be a whole number above 0, not {runs!r}")
    return Extent(json.loads(json.dumps(cells, default=_for_json)), runs)


def guess(choice: Choice, config: "Config") -> Rows | None:
    return choice.guess(choice.study.settings_in(config)) if choice.guess else None


def guessed(sweep: Sweep, config: "Config") -> Extent:
    return extent(sweep, config, lambda choice: guess(choice, config))


def require_fit(table: Table, extent_of: Callable[[Sweep], Extent]) -> None:
    extents = {sweep: extent_of(sweep) for sweep in table.sweeps()}
    runs = sum(len(cells) * n for cells, n in extents.values())
    if runs > MAX_RUNS:
        raise Refusal(
            f"{table.name} would read {runs:,} runs, and the limit is {MAX_RUNS:,}: "
            "ask for fewer runs or smaller grids"
        )
    size = sum(n * s.cost(cell).result_bytes for s, (cells, n) in extents.items() for cell in cells)
    if size > MAX_MEGABYTES * 1e6:
        raise Refusal(
            f"{table.name} would read {size / 1e6:,.0f} MB of results, and the limit is "
            f"{MAX_MEGABYTES}: ask for fewer or shorter runs, or smaller grids"
        )
