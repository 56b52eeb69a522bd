"""About how many seconds of one core some figures take, from the costs that sweeps declare."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from swiftgq.pipeline import sweeps
from swiftgq.pipeline.layout import Layout
from swiftgq.pipeline.store import Store, cell_key
from swiftgq.study.declarations import Choice, Figure, Rows

START_SECONDS, TABLE_SECONDS, DRAW_SECONDS = 0.5, 0.5, 1  # of each job


def seconds(figures: Iterable[Figure], layout: Layout, *, reuse: bool = True) -> float:
    """With `reuse`, what results/ already holds is free. Runs that figures share count once."""
    config = layout.config

    def rows_of(choice: Choice) -> Rows | None:
        return layout.rows(choice) if layout.is_tabulated(choice) else sweeps.guess(choice, config)

    undrawn = [f for f in set(figures) if not (reuse and layout.is_drawn(f))]
    tables = {table for figure in undrawn for table in figure.lineage()}
    tables = {t for t in tables if not (reuse and layout.is_tabulated(t))}
    store = cache(Store)
    costs: dict[tuple[Path, str], float] = defaultdict(float)
    starts = 0
    for sweep in {sweep for table in tables for sweep in table.sweeps()}:
        cells, runs = sweeps.extent(sweep, config, rows_of)
        folder, added = layout.runs_folder(sweep), 0.0
        for cell in cells:
            key = cell_key(cell, config.seed, sweep.tuning)
            needed = len(store(folder).missing(key, runs)) if reuse else runs
            more = max(needed * sweep.cost(cell).seconds - costs[folder, key], 0)
            costs[folder, key] += more
            added += more
        starts += math.ceil(added / config.job_seconds)
    overhead = START_SECONDS * starts + TABLE_SECONDS * len(tables) + DRAW_SECONDS * len(undrawn)
    return sum(costs.values()) + overhead


def in_words(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
