"""The aggregation job: python -m swiftgq.pipeline.aggregate CONFIG.json NAME OUTPUT [INPUT ...]"""

import json
import sys
from collections import defaultdict
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swiftgq.files import write_archive
from swiftgq.pipeline import layout, provenance
from swiftgq.pipeline.config import TABLES, check, settings_of
from swiftgq.pipeline.store import KIND, cell_key, read_result
from swiftgq.study.declarations import Figure, Judgement, Sweep, Table


def _read(source: Sweep | Table, config: Any, stored: dict[str, list[np.ndarray]]) -> pd.DataFrame:
    if isinstance(source, Figure):
        return pd.read_csv(BytesIO(layout.read_table(source, config)))
    if isinstance(source, Table):
        return pd.DataFrame(layout.read_choice(source, config))
    cells, n_runs = layout.planned(source, config)
    columns: dict[str, list[Any]] = defaultdict(list)
    for cell in cells:
        rows = np.concatenate(stored[cell_key(cell, config.seed, source.tuning)])
        rows = rows[np.unique(rows["run"], return_index=True)[1][:n_runs]]
        for name in rows.dtype.names or ():
            columns[name] += list(rows[name])
    settings = pd.DataFrame(cells).rename_axis("cell").reset_index()
    return (
        settings.loc[settings.index.repeat(n_runs)]
        .reset_index(drop=True)
        .join(pd.DataFrame(columns))
    )


def main(config_file: str, name: str, output: str, *files: str) -> None:
    config, table = check(json.loads(Path(config_file).read_bytes())), TABLES[name]
    record = provenance.of_table(table, config)
    provenance.require_unchanged(Path(output).stem, record)
    stored = defaultdict(list)
    for file in files:
        for key, rows in read_result(Path(file)).items():
            stored[key].append(rows)
    inputs = {key: _read(source, config, stored) for key, source in table.inputs.items()}
    offered = {"settings": settings_of(table.study, config), "seed": config.seed}
    frame = table.function.call(offered=offered, **inputs)
    if isinstance(table, Judgement):
        frame = pd.DataFrame([frame.row(name, table.statement)])
    if isinstance(table, Figure):
        text = frame.to_csv(index=False, float_format="%.8g", lineterminator="\n")
    else:
        text = json.dumps(frame.to_dict("records"))
    write_archive(Path(output), KIND, record, {"text": text.encode()})


if __name__ == "__main__":
    main(*sys.argv[1:])
