"""The job that answers an order with its runs."""

import time
from collections import defaultdict
from importlib import import_module
from pathlib import Path

from swiftgq._support.files import write_archive
from swiftgq.pipeline import imports, provenance
from swiftgq.pipeline.batch import Row, run_once, stack
from swiftgq.pipeline.provenance import Provenance
from swiftgq.pipeline.store import KIND, Order, read_order, write_order
from swiftgq.seeds import Seed

# How it shows that something has not been imported, registered or defined.
_ABSENT = ("ModuleNotFoundError", "NameNotFound", "NamespaceNotFound", "KeyError")


def _save(
    folder: Path, order: Order, record: Provenance, rows: dict[str, list[Row]], start: float
) -> None:
    """Store the rows under an order that lists just them."""
    provenance.require_unchanged(folder.name, record)
    answered = order.copy()
    answered["tasks"] = {
        key: {"settings": order["tasks"][key]["settings"], "runs": [int(r["run"]) for r in done]}
        for key, done in rows.items()
    }
    arrays = {name: array for key, done in rows.items() for name, array in stack(key, done).items()}
    about = {**answered, **record, "elapsed": time.perf_counter() - start}
    write_archive(write_order(folder, answered), KIND, about, arrays)


def _answer(folder: Path, order: Order, record: Provenance) -> None:
    module, _, function = order["function"].partition(":")
    for name in provenance.simulation_modules(module):
        import_module(name)
    simulate = getattr(import_module(module), function)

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
                _save(folder, order, record, rows, start)
            raise
        imports.require_named(record["code"], record["data"], module)
        rows[key].append(row)
        if (now := time.perf_counter()) > reported + 10 or done == len(todo):
            print(f"{done} of {len(todo)} runs in {now - start:.1f} s", flush=True)
            reported = now
    _save(folder, order, record, rows, start)


def main(order_file: str) -> None:
    folder, order = Path(order_file).parent, read_order(Path(order_file))
    record = provenance.of_runs(order["function"], order["data"])
    provenance.require_unchanged(folder.name, record)
    skipped = imports.skip_declarations(record["code"])
    try:
        _answer(folder, order, record)
    except Exception as error:
        if skipped and type(error).__name__ in _ABSENT:
            error.add_note(
                "A simulation runs without its study's __init__.py. If that imports or registers "
                f"something that it needs, do so in {order['function'].partition(':')[0]} too."
            )
        raise
