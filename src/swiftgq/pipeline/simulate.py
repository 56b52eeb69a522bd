"""The simulation job: python -m swiftgq.pipeline.simulate ORDER.json"""

import json
import sys
import time
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from swiftgq.files import write_archive
from swiftgq.pipeline import provenance
from swiftgq.pipeline.store import KIND
from swiftgq.seeds import Seed


def _stack(results: list[dict[str, Any]]) -> np.ndarray:
    columns = {name: np.array([result[name] for result in results]) for name in results[0]}
    rows = np.empty(len(results), [(name, c.dtype, c.shape[1:]) for name, c in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    return rows


def main(path: Path) -> None:
    order = json.loads(path.read_bytes())
    simulate = import_module(f"swiftgq.experiments.{order['experiment']}").simulate
    record = provenance.of_experiment(order["experiment"])
    provenance.require_unchanged(path.parent.name, record)

    # Run by run, so that cells which share a run's experience can reuse it.
    todo = sorted((run, key) for key, task in order["tasks"].items() for run in task["runs"])
    results = defaultdict(list)
    start = reported = time.perf_counter()
    for done, (run, key) in enumerate(todo, 1):
        seed = Seed(order["seed"], order["tuning"], run)
        results[key].append({"run": run, **simulate(seed, **order["tasks"][key]["settings"])})
        if (now := time.perf_counter()) > reported + 10 or done == len(todo):
            print(f"{done} of {len(todo)} runs in {now - start:.1f} s", flush=True)
            reported = now
    about = order | record | {"elapsed": time.perf_counter() - start}
    write_archive(path.with_suffix(".npz"), KIND, about, {k: _stack(v) for k, v in results.items()})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
