"""The job that computes a choice, a claim's tests or a figure's table."""

import gzip
import json
import pickle
from collections.abc import Callable, Iterable
from functools import cache, partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd

from swiftgq._support.files import write_archive
from swiftgq._support.text import no_formula
from swiftgq.pipeline import RESULTS, Refusal, config, imports, provenance, runs
from swiftgq.pipeline.batch import LABELS
from swiftgq.pipeline.catalogue import Catalogue, imported_studies
from swiftgq.pipeline.layout import Layout
from swiftgq.pipeline.provenance import Provenance
from swiftgq.pipeline.store import KIND, read_result
from swiftgq.study.declarations import Choice, ClaimTable, Figure, Function, Sweep, Table
from swiftgq.study.fields import DIGITS


def _selection(sweep: Sweep, layout: Layout) -> runs.Selection:
    folder = layout.runs_folder(sweep).relative_to(RESULTS).as_posix()
    return runs.Selection(folder, *layout.extent(sweep), layout.config.seed, sweep.tuning)


def read(source: Sweep | Table, layout: Layout) -> pd.DataFrame:
    """A sweep's runs, or a table just as its function returned it."""
    if isinstance(source, Sweep):
        return runs.select(_selection(source, layout), RESULTS)
    return pickle.loads(read_result(layout.table_file(source))[1]["frame"].tobytes())


def as_csv(table: pd.DataFrame, digits: int | None = DIGITS, *, header: bool = True) -> bytes:
    safe = table.copy()
    for place, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(place, table.iloc[:, place].map(no_formula))
    spec = f"%.{digits}g" if digits else None
    safe = safe.rename(columns=no_formula)
    return safe.to_csv(index=False, header=header, float_format=spec, lineterminator="\n").encode()


def _arrays_in(frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if len(frame) and type(frame[name].iloc[0]) is np.ndarray]


def _compressed(parts: list[pd.DataFrame]) -> np.ndarray:
    """One CSV file with every digit, and with any arrays in JSON."""
    columns = list(dict.fromkeys([*LABELS, *(name for part in parts for name in part)]))
    compressed = BytesIO()
    with gzip.GzipFile(fileobj=compressed, mode="wb", compresslevel=6, mtime=0) as file:
        # Part by part, since one frame would turn whole numbers into floats where any are absent.
        for i, part in enumerate(parts or [pd.DataFrame()]):
            lists = {
                name: [json.dumps(x.tolist()) for x in part[name]] for name in _arrays_in(part)
            }
            file.write(as_csv(part.assign(**lists).reindex(columns=columns), None, header=not i))
    return np.frombuffer(compressed.getvalue(), np.uint8)


def _scalars(frame: pd.DataFrame, but: Iterable[str] = ()) -> pd.DataFrame:
    return frame.drop(columns=[name for name in _arrays_in(frame) if name not in but])


def _widened(frame: pd.DataFrame) -> pd.DataFrame:
    """Single precision would not be read back from a CSV file as the same number."""
    return frame.astype(dict.fromkeys(frame.select_dtypes(["float16", "float32"]), float))


def _labelled(frame: pd.DataFrame, key: str, source: Sweep | Table) -> pd.DataFrame:
    return frame.assign(sweep=key, tuning=isinstance(source, Sweep) and source.tuning)


def all_tests(**claims: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(claims.values())


def _call(table: Table, layout: Layout, inputs: dict[str, pd.DataFrame]) -> object:
    offered = {"settings": table.study.settings_in(layout.config), "seed": layout.config.seed}
    copies = {key: frame.copy() for key, frame in inputs.items()}  # it may edit them
    return table.function.call(offered=offered, **copies)


def _tests(claim: ClaimTable, layout: Layout, inputs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    from swiftgq.verdicts import Test

    try:
        tests = _call(claim, layout, inputs)
    except KeyError as error:
        error.add_note("A claim sees a result that is an array only if its `arrays` names it.")
        raise
    if not (isinstance(tests, list | tuple) and tests and all(isinstance(t, Test) for t in tests)):
        raise Refusal(f"{claim.function} must return a list of Tests, not {tests!r:.100}.")
    if len({test.name for test in tests}) < len(tests):
        raise Refusal(f"The tests of {claim.function} must have different names.")
    return pd.DataFrame({"id": claim.name} | test.row() for test in tests)


def _table(table: Table, layout: Layout, inputs: dict[str, pd.DataFrame]) -> pd.DataFrame:
    result = _call(table, layout, inputs)
    if not isinstance(result, pd.DataFrame):
        raise Refusal(f"{table.function} must return a DataFrame, not a {type(result).__name__}.")
    # What `groupby` puts in the index is part of the table.
    named = [name for name in result.index.names if name and name not in result]
    return result.reset_index(named).reset_index(drop=True)


def _compute(table: Table, layout: Layout) -> dict[str, object]:
    """The members of the table's archive."""
    frame_of: Callable[[Sweep | Table], pd.DataFrame] = cache(partial(read, layout=layout))
    inputs = {key: frame_of(source) for key, source in table.inputs.items()}
    members: dict[str, object] = {}
    if isinstance(table, ClaimTable):  # it sees just what is published, so anyone can recompute it
        inputs = {key: _widened(_scalars(frame, but=table.arrays)) for key, frame in inputs.items()}
        members["runs"] = _compressed([_labelled(inputs[k], k, s) for k, s in table.inputs.items()])
        frame = _tests(table, layout, inputs)
    else:
        frame = _table(table, layout, inputs)
    if isinstance(table, Choice):  # for the workflow, which has no pandas
        members["text"] = json.dumps(frame.to_dict("records")).encode()
    if isinstance(table, Figure) and table.kind != "verdicts":
        sweeps = table.reported().items()
        members["runs"] = _compressed([_labelled(_scalars(frame_of(s)), k, s) for k, s in sweeps])
    return members | {"frame": np.frombuffer(pickle.dumps(frame), np.uint8)}


def require_fresh(key: str, record: Provenance, function: Function) -> None:
    """Stop a job whose output's name would not cover all that it has used."""
    provenance.require_unchanged(key, record)
    declared = [study.package for study in imported_studies().values()]
    imports.require_named([*record["code"], *declared], record["data"], function.module)


def main(config_file: str, output: str, name: str, *studies: str) -> None:
    table = Catalogue(studies).tables[name]
    layout = Layout(config.read(Path(config_file)))
    record = layout.of_table(table)
    provenance.require_unchanged(Path(output).stem, record)

    members = _compute(table, layout)
    reported = table.reported() if isinstance(table, Figure) else {}
    selections = {key: _selection(sweep, layout) for key, sweep in reported.items()}
    require_fresh(Path(output).stem, record, table.function)
    write_archive(Path(output), KIND, {**record, "sweeps": selections}, members)
