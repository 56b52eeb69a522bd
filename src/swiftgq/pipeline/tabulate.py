"""The job that computes a choice, a claim or a figure's table."""

import gzip
import json
from collections.abc import Callable
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swiftgq._support.files import write_archive
from swiftgq.pipeline import Refusal, layout, provenance, runs, sweeps
from swiftgq.pipeline.catalogue import Catalogue
from swiftgq.pipeline.config import parse
from swiftgq.pipeline.store import KIND, RESULTS
from swiftgq.study.declarations import ClaimTable, Figure, Sweep, Table
from swiftgq.study.fields import DIGITS


def _selection(sweep: Sweep, config: Any) -> runs.Selection:
    folder = layout.runs_folder(sweep, config).relative_to(RESULTS).as_posix()
    grid = sweeps.grid(sweep, config, partial(layout.read_rows, config=config))
    return runs.Selection(folder, *grid, config.seed, sweep.tuning)


def _read(source: Sweep | Table, config: Any) -> pd.DataFrame:
    if isinstance(source, Sweep):
        return runs.select(_selection(source, config), RESULTS)
    if isinstance(source, Figure):
        return pd.read_csv(BytesIO(layout.read_text(source, config)))
    return pd.DataFrame(layout.read_rows(source, config))


def _scalars(figure: Figure, read: Callable[[Sweep], pd.DataFrame]) -> np.ndarray:
    """The settings and scalar results of the figure's runs, as compressed CSV."""
    parts = []
    for key, sweep in figure.reported().items():
        frame = read(sweep)
        arrays = [name for name in frame if len(frame) and type(frame[name].iloc[0]) is np.ndarray]
        parts.append(runs.labelled(frame.drop(columns=arrays), sweep=key, tuning=sweep.tuning))
    columns = list(dict.fromkeys([*sweeps.LABELS, *(name for part in parts for name in part)]))
    compressed = BytesIO()
    with gzip.GzipFile(fileobj=compressed, mode="wb", compresslevel=6, mtime=0) as file:
        # Part by part, since one frame would turn whole numbers into floats where any are absent.
        for i, part in enumerate(parts or [pd.DataFrame()]):
            part.reindex(columns=columns).to_csv(
                file, header=not i, index=False, lineterminator="\n"
            )
    return np.frombuffer(compressed.getvalue(), np.uint8)


def together(**claims: pd.DataFrame) -> pd.DataFrame:
    """The table of the verdict page."""
    return pd.concat(claims.values())


def _compute(table: Table, config: Any, inputs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    offered = {"settings": table.study.settings_in(config), "seed": config.seed}
    result = table.function.call(offered=offered, **inputs)
    if isinstance(table, ClaimTable) and hasattr(result, "row"):
        figure = {"figure": table.figure.name if table.figure else ""}
        return pd.DataFrame([result.row(table.name, table.statement) | figure])
    if isinstance(table, ClaimTable) or not isinstance(result, pd.DataFrame):
        wanted = "Claim" if isinstance(table, ClaimTable) else "DataFrame"
        raise Refusal(f"{table.function} must return a {wanted}, not a {type(result).__name__}.")
    # What `groupby` puts in the index is part of the table.
    return result.reset_index([name for name in result.index.names if name and name not in result])


def main(config_file: str, name: str, output: str) -> None:
    config = parse(json.loads(Path(config_file).read_bytes()))
    table = Catalogue(config.studies).tables[name]
    record = provenance.of_table(table, config)
    provenance.require_unchanged(Path(output).stem, record)

    read = cache(partial(_read, config=config))
    inputs = {key: read(source).copy() for key, source in table.inputs.items()}  # it may edit them
    frame = _compute(table, config, inputs)
    about, arrays = dict(record), {}
    if isinstance(table, Figure):
        text = frame.to_csv(index=False, float_format=f"%.{DIGITS}g", lineterminator="\n")
        about["sweeps"] = {key: _selection(s, config) for key, s in table.reported().items()}
        arrays["runs"] = _scalars(table, read)
    else:
        text = json.dumps(frame.to_dict("records"))
    provenance.require_unchanged(Path(output).stem, record)
    write_archive(Path(output), KIND, about, arrays | {"text": text.encode()})
