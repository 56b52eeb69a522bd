"""Per-run results, in results/runs/<study>/<code>/.

A job is a JSON order beside the .npz file that answers it, both named for the runs they hold. The
archive holds structured arrays with a row for each run. A cell has one, under its key; if its runs
differ in their columns or shapes it has more, under KEY.1, KEY.2 and so on.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from swiftgq._support.files import Kind, read_archive, replacing
from swiftgq._support.identity import digest
from swiftgq.pipeline import Refusal

if TYPE_CHECKING:
    from swiftgq.study import Cost

KIND = Kind("swiftgq result", 2)  # in format 1, each cell has one array

Cells = dict[str, dict[str, Any]]  # the settings of each cell, by its key


class CellRuns(TypedDict):
    settings: dict[str, Any]
    runs: list[int]


class Simulation(TypedDict):
    """What the orders of one sweep share."""

    study: str
    function: str
    data: list[str]
    seed: int
    tuning: bool


class Order(Simulation):
    """The runs of one job, by their cell's key, and what they are estimated to cost."""

    tasks: dict[str, CellRuns]
    seconds: float
    megabytes: float
    result_bytes: float


_REMEDY = "Delete that file and run Snakemake again."


def cell_key(cell: dict[str, Any], seed: int, tuning: bool) -> str:
    return digest([cell, seed, tuning])


def read_result(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        return read_archive(path, KIND)
    except ValueError as error:
        raise Refusal(f"{error}\n{_REMEDY}") from None


def write_bytes(path: Path, content: bytes) -> None:
    """Write a file whole, unless it already holds this."""
    if read_bytes(path) != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(content)


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def write_order(folder: Path, order: Order) -> Path:
    """The path of the result that will answer it."""
    path = folder / f"{digest(order['tasks'])}.json"
    write_bytes(path, json.dumps(order).encode())
    return path.with_suffix(".npz")


def read_order(path: Path) -> Order:
    try:
        order = json.loads(path.read_bytes())
        if digest(order["tasks"]) == path.stem:
            return order
    except (KeyError, TypeError, ValueError):
        pass
    raise Refusal(f"{path} is damaged: it does not list the runs that it is named for.\n{_REMEDY}")


class Store:
    """Which file holds each run of one simulation, or will once its job has run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[str, dict[int, Path]] = defaultdict(dict)
        for path in sorted(folder.glob("*.npz")):
            if path.with_suffix(".json").exists():  # without its order, a result is made again
                self._register(read_order(path.with_suffix(".json")), path)

    def _register(self, order: Order, path: Path) -> None:
        for key, task in order["tasks"].items():
            self._files[key] |= dict.fromkeys(task["runs"], path)

    def missing(self, key: str, runs: int) -> list[int]:
        return [run for run in range(runs) if run not in self._files[key]]

    def files(self, keys: Iterable[str], runs: int) -> list[Path]:
        return sorted({self._files[key][run] for key in keys for run in range(runs)})

    def order(
        self,
        simulation: Simulation,
        cells: Cells,
        runs: int,
        cost: Callable[[dict[str, Any]], "Cost"],
        job_seconds: float,
    ) -> list[Path]:
        """Order the runs that no file holds, in jobs of about `job_seconds`; give their files."""
        orders: list[Order] = []
        for key, cell in cells.items():
            each = cost(cell)
            for run in self.missing(key, runs):
                if not orders or orders[-1]["seconds"] >= job_seconds:
                    orders.append(
                        Order(**simulation, tasks={}, seconds=0, megabytes=0, result_bytes=0)
                    )
                order = orders[-1]
                order["tasks"].setdefault(key, {"settings": cell, "runs": []})["runs"].append(run)
                order["seconds"] += float(each.seconds)
                order["megabytes"] = max(order["megabytes"], float(each.megabytes))
                order["result_bytes"] += float(each.result_bytes)
        files = [write_order(self._folder, order) for order in orders]
        for order, file in zip(orders, files, strict=True):
            self._register(order, file)
        return files
