"""The job that answers an order with its runs."""

import pkgutil
import time
from collections import defaultdict
from pathlib import Path

from swiftgq._support.files import write_archive
from swiftgq.pipeline import imports, provenance
from swiftgq.pipeline.batch import Row, run_once, stack
from swiftgq.pipeline.store import KIND, Order, read_order, write_order
from swiftgq.seeds import Seed


def _save(folder: Path, order: Order, rows: dict[str, list[Row]], elapsed: float) -> None:
    """Store the rows under an order that lists just them."""
    record = provenance.of_runs(order["function"], order["data"])
    provenance.require_unchanged(folder.name, record)
    tasks = {
        key: order["tasks"][key] | {"runs": [int(row["run"]) for row in done]}
        for key, done in rows.items()
    }
    order = order | {"tasks": tasks}
    arrays = {name: array for key, done in rows.items() for name, array in stack(key, done).items()}
    write_archive(write_order(folder, order), KIND, order | record | {"elapsed": elapsed}, arrays)


def main(order_file: str) -> None:
    folder, order = Path(order_file).parent, read_order(Path(order_file))
    record = provenance.of_runs(order["function"], order["data"])
    provenance.require_unchanged(folder.name, record)
    simulate = pkgutil.resolve_name(order["function"])
    module = order["function"].partition(":")[0]

    # Run by run, so that cells which share a run's experience can reuse it.
    todo = sorted((run, key) for key, task in order["tasks"].items() for run in task["runs"])
    rows: dict[str, list[Row]] = defaultdict(list)
    start = reported = time.perf_counter()
    for done, (run, key) in enumerate(todo, 1):
        cell = order["tasks"][key]["settings"]
        try:
            row = run_once(simulate, Seed(order["seed"], order["tuning"], run), cell)
        except Exception as error:
            error.add_note(f"This was run {run} of the cell {cell}, with the seed {order['seed']}.")
            if rows:
                _save(folder, order, rows, time.perf_counter() - start)
            raise
        imports.require_followed(module, order["data"])
        rows[key].append(row)
        if (now := time.perf_counter()) > reported + 10 or done == len(todo):
            print(f"{done} of {len(todo)} runs in {now - start:.1f} s", flush=True)
            reported = now
    _save(folder, order, rows, time.perf_counter() - start)
