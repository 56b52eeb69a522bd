"""What an analysis is given."""

from collections import defaultdict
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swiftgq.pipeline import layout, provenance
from swiftgq.pipeline.store import cell_key, read_result
from swiftgq.pipeline.study import Choice, Sweep, Table


class Lab:
    """The config, runs and tables that a table has declared. It can read nothing else, so nothing
    else can make it stale."""

    def __init__(self, table: Table, config: Any, files: list[Path]) -> None:
        self.config = provenance.visible_config(table, config)
        self._table, self._whole_config = table, config
        self._rows: dict[str, list[np.ndarray]] = defaultdict(list)
        for path in files:
            for key, rows in read_result(path).items():
                self._rows[key].append(rows)

    def _require(self, source: Sweep | Table) -> None:
        if source not in (*self._table.sweeps, *self._table.parents()):
            raise LookupError(f"{self._table.name} must list all that it reads in sweeps or uses")

    def chosen(self, choice: Choice) -> list[dict[str, Any]]:
        self._require(choice)
        return layout.read_choice(choice, self._whole_config)

    def table(self, table: Table) -> pd.DataFrame:
        self._require(table)
        return pd.read_csv(BytesIO(layout.read_table(table, self._whole_config)))

    def runs(self, sweep: Sweep) -> pd.DataFrame:
        """A row for each run, by cell and then by run: `cell` (its place in the plan), its
        settings, `run`, and what `simulate` returned. An array is one entry of its column."""
        self._require(sweep)
        cells, n_runs = sweep.plan(self)
        columns: dict[str, list[Any]] = defaultdict(list)
        for cell in cells:
            rows = np.concatenate(self._rows[cell_key(cell, self.config.seed, sweep.tuning)])
            rows = rows[np.unique(rows["run"], return_index=True)[1][:n_runs]]
            for name in rows.dtype.names or ():
                columns[name] += list(rows[name])
        settings = pd.DataFrame(cells).rename_axis("cell").reset_index()
        return (
            settings.loc[settings.index.repeat(n_runs)]
            .reset_index(drop=True)
            .join(pd.DataFrame(columns))
        )
