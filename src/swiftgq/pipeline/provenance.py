"""All that a result depends on. Its digest names the result, so a changed input is a new name."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swiftgq._support.identity import code_identity, digest, version, versions
from swiftgq.pipeline import Refusal

if TYPE_CHECKING:
    from swiftgq.study.declarations import Figure, Sweep, Table

Record = dict[str, Any]

_NUMBERS = ("numba", "numpy", "scipy")  # these count even where only a library imports them
_BATCH = "swiftgq.pipeline.batch"
_hashed: dict[str, int] = {}  # each data file that was read, and when it had last changed


@cache
def _file_hash(file: str) -> str:
    try:
        with Path(file).open("rb") as stream:
            _hashed[file] = os.fstat(stream.fileno()).st_ctime_ns
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    except OSError as error:
        raise Refusal(f"The data file {file} cannot be read: {error.strerror}.") from None


def _origin(modules: set[str], files: Iterable[str]) -> Record:
    try:
        code = {module: code_identity(module) for module in sorted(modules)}
    except SyntaxError as error:
        raise Refusal(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    except LookupError as error:
        raise Refusal(f"A study names a function that cannot be found: {error}.") from None
    return {
        "code": code,
        "data": {file: _file_hash(file) for file in sorted(files)},
        "versions": {name: version(name) for name in _NUMBERS} | versions(*modules),
    }


def of_runs(function: str, files: Iterable[str]) -> Record:
    return {"function": function} | _origin({function.partition(":")[0], _BATCH}, files)


def of_sweep(sweep: "Sweep", config: Any) -> Record:
    return of_runs(str(sweep.simulate), sweep.study.files(sweep.data, config))


def _of(table: "Table", config: Any, modules: set[str]) -> Record:
    tables = set(table.lineage())
    sweeps = {sweep for source in tables for sweep in source.sweeps()}
    sources: list[Table | Sweep] = [*tables, *sweeps]
    studies = {source.study for source in sources}
    modules = modules | {_BATCH, "swiftgq.pipeline.tabulate"}
    modules |= {t.function.module for t in tables} | {s.simulate.module for s in sweeps}
    modules |= {study.package for study in studies}
    files = {file for source in sources for file in source.study.files(source.data, config)}
    settings = config.model_dump(mode="json", include={"seed", *(study.name for study in studies)})
    return {"name": table.name, "settings": settings} | _origin(modules, files)


def of_table(table: "Table", config: Any) -> Record:
    record = _of(table, config, set())
    return record | {"inputs": list(table.inputs)}


def _beside(claim: Any, config: Any) -> dict[str, str]:
    """The tables of the figures that a verdict is consistent with."""
    figures = [*claim.study.figures, *filter(None, [claim.figure])]
    return {figure.name: digest(of_table(figure, config)) for figure in figures}


def of_figure(figure: "Figure", config: Any) -> Record:
    drawing = {"swiftgq.pipeline.draw", *(f.module for f in (figure.plot, figure.finding) if f)}
    record = _of(figure, config, drawing)
    look = () if figure.kind == "typeset" else ("figure_width", "figure_font", "figure_formats")
    record["settings"] |= config.model_dump(include={"preview", *look})
    record["table"] = digest(of_table(figure, config))
    if figure.kind == "verdicts":
        record["beside"] = {name: _beside(claim, config) for name, claim in figure.inputs.items()}
    return record | {
        "command": "swiftgq" if figure.study.is_users else "snakemake",
        "title": figure.title,
        "source": figure.source,
        "caption": figure.caption(figure.study.settings_in(config)),
    }


def require_unchanged(planned: str, record: Record) -> None:
    """Stop a job that would file its output under the name of other code or data."""
    touched = any(Path(file).stat().st_ctime_ns != time for file, time in _hashed.items())
    if touched or digest(record) != planned:
        raise Refusal(
            "The code, a data file or a library changed after this run began: run Snakemake again."
        )
