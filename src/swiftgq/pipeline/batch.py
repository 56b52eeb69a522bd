"""From an order to its numbers. This is part of every result's identity."""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from swiftgq.seeds import Seed


def _stack(results: list[dict[str, Any]]) -> np.ndarray:
    columns = {name: np.array([result[name] for result in results]) for name in results[0]}
    rows = np.empty(len(results), [(name, c.dtype, c.shape[1:]) for name, c in columns.items()])
    for name, column in columns.items():
        rows[name] = column
    return rows


def run_batch(simulate: Callable[..., Any], order: dict[str, Any]) -> tuple[dict[str, Any], float]:
    """A row for each run of each cell, and the seconds that they took."""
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
    return {key: _stack(rows) for key, rows in results.items()}, time.perf_counter() - start
