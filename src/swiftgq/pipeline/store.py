"""Per-run results, in results/runs/<experiment>/<code>/.

A job is a JSON order beside the .npz file that answers it, both named for the runs they hold. The
archive has a member for each cell: a structured array with a row for each run.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from swiftgq.files import Kind, read_archive, replacing
from swiftgq.identity import digest
from swiftgq.pipeline import provenance
from swiftgq.study.declarations import Cell, Sweep

RESULTS = Path("results")
RUNS = RESULTS / "runs"
KIND = Kind("swiftgq result", 1)

Run = tuple[str, int]  # a cell's key, and a run's number


def cell_key(cell: Cell, seed: int, tuning: bool) -> str:
    return digest([cell, seed, tuning])


def experiment_name(function: str) -> str:
    """The study or module that a simulation belongs to."""
    module = function.partition(":")[0]
    return module.removeprefix("swiftgq.").removeprefix("studies.").partition(".")[0]


def read_result(path: Path) -> dict[str, Any]:
    try:
        return read_archive(path, KIND)[1]
    except ValueError as error:
        raise SystemExit(f"{error}\nDelete that file and run Snakemake again.") from None


def write_text(path: Path, text: str) -> None:
    """Write a small file whole, unless it already says this."""
    if not (path.is_file() and path.read_bytes() == text.encode()):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(text.encode())


class Store:
    """Which file holds each run of one experiment, or will once its job has run."""

    def __init__(self, experiment: str) -> None:
        self._experiment = experiment
        self._folder = (
            RUNS / experiment_name(experiment) / digest(provenance.of_experiment(experiment))
        )
        self._files: dict[Run, str] = {}
        for path in sorted(self._folder.glob("*.npz")):
            try:
                self._register(json.loads(path.with_suffix(".json").read_bytes()), path)
            except (FileNotFoundError, ValueError):  # without its order, a result is made again
                continue

    def _register(self, order: dict[str, Any], path: Path) -> None:
        name = path.as_posix()
        for key, task in order["tasks"].items():
            self._files.update({(key, run): name for run in task["runs"]})

    def _orders(
        self, sweep: Sweep, cells: dict[str, Cell], runs: int, job_seconds: float
    ) -> Iterator[dict[str, Any]]:
        """The missing runs, in batches of about `job_seconds`."""
        order: dict[str, Any] = {}
        for key, cell in cells.items():
            cost = sweep.cost(cell)
            for run in range(runs):
                if (key, run) in self._files:
                    continue
                order = order or {"seconds": 0, "megabytes": 0, "tasks": {}}
                order["tasks"].setdefault(key, {"settings": cell, "runs": []})["runs"].append(run)
                order["seconds"] += cost.seconds
                order["megabytes"] = max(order["megabytes"], cost.megabytes)
                if order["seconds"] >= job_seconds:
                    yield order
                    order = {}
        if order:
            yield order

    def files(
        self, sweep: Sweep, cells: list[Cell], runs: int, seed: int, job_seconds: float
    ) -> list[str]:
        """The files that hold these runs. Orders are written for those that none holds yet."""
        keyed = {cell_key(cell, seed, sweep.tuning): cell for cell in cells}
        for order in self._orders(sweep, keyed, runs, job_seconds):
            order |= {"experiment": self._experiment, "seed": seed, "tuning": sweep.tuning}
            path = self._folder / f"{digest(order['tasks'])}.npz"
            write_text(path.with_suffix(".json"), json.dumps(order))
            self._register(order, path)
        return sorted({self._files[key, run] for key in keyed for run in range(runs)})
