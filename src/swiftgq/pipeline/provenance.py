"""All that a result depends on. Its digest names the result, so a changed input is a new name."""

import hashlib
import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from swiftgq._support import identity
from swiftgq.pipeline import Refusal

if TYPE_CHECKING:
    from swiftgq.pipeline.config import Config
    from swiftgq.study.declarations import Figure, Sweep, Table


class Provenance(TypedDict, total=False):
    code: dict[str, str]  # each module's identity
    data: dict[str, str]  # each data file's hash
    versions: dict[str, str]
    # Of runs:
    function: str
    # Of tables and figures:
    name: str
    settings: dict[str, Any]
    inputs: list[str]
    options: str  # a digest of the keywords that are declared for its functions
    cells: str  # a digest of the cells and runs of every sweep behind it
    # Of figures:
    table: str  # the digest that names its table
    default_settings: bool  # whether its studies have theirs, whatever the seed
    title: str
    source: str
    caption: str
    # Added once it is drawn:
    files: list[str]
    finding: str
    command: str  # in records of version 0.2 only


CellsOf = Callable[["Sweep"], str]

_NUMBERS = ("numba", "numpy", "scipy")  # these count even where only a library imports them
_LOOK = ("figure_width", "figure_font", "figure_formats")
_hashed: dict[str, int] = {}  # each data file that was read, and when it had last changed


@cache
def _file_hash(file: str) -> str:
    try:
        with Path(file).open("rb") as stream:
            _hashed[file] = os.fstat(stream.fileno()).st_ctime_ns
            return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
    except OSError as error:
        raise Refusal(f"The data file {file} cannot be read: {error.strerror}.") from None


def _origin(modules: Iterable[str], files: Iterable[str]) -> Provenance:
    try:
        code = {module: identity.code_identity(module) for module in sorted(modules)}
    except SyntaxError as error:
        raise Refusal(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    except LookupError as error:
        raise Refusal(f"A study names a function that cannot be found: {error}.") from None
    return {
        "code": code,
        "data": {file: _file_hash(file) for file in sorted(files)},
        "versions": {name: identity.version(name) for name in _NUMBERS} | identity.versions(*code),
    }


def _refuse_changes_by(study: str, simulation: str) -> None:
    if not (changed := set(filter(identity.counts_by_code, identity.assigned_into(study)))):
        return
    used = identity.closure(simulation)
    if study not in used and changed & used:
        raise Refusal(
            f"{study.replace('.', '/')}/__init__.py assigns into {min(changed & used)}, but "
            f"{simulation} runs without that file. Pass the value in the cells."
        )


@cache
def simulation_modules(module: str) -> list[str]:
    """What a simulation's job imports, in order: first what its study imports for the effect."""
    parts = module.split(".")
    around = (".".join(parts[:end]) for end in range(1, len(parts)))
    studies = list(filter(identity.is_study, around))
    for study in studies:
        _refuse_changes_by(study, module)
    effects = [name for study in studies for name in identity.imported_for_effect(study)]
    return ["swiftgq.pipeline.batch", *effects, module]


def of_runs(function: str, files: Iterable[str]) -> Provenance:
    return {"function": function, **_origin(simulation_modules(function.partition(":")[0]), files)}


def _of(table: "Table", config: "Config", cells_of: CellsOf, modules: set[str]) -> Provenance:
    tables = list(dict.fromkeys(table.lineage()))
    sweeps = [sweep for source in tables for sweep in source.sweeps()]
    sources: list[Table | Sweep] = [*tables, *sweeps]
    studies = {source.study for source in sources}
    modules = modules | {"swiftgq.pipeline.tabulate", *(study.package for study in studies)}
    modules |= {source.function.module for source in tables}
    modules |= {name for sweep in sweeps for name in simulation_modules(sweep.simulate.module)}
    files = {file for source in sources for file in source.study.files(source.data, config)}
    return {
        "name": table.name,
        "settings": config.values(["seed", *(study.name for study in studies)]),
        **_origin(modules, files),
        "inputs": list(table.inputs),
        "options": identity.digest([source.function.options for source in tables]),
        "cells": identity.digest([cells_of(sweep) for sweep in sweeps]),
    }


def of_table(table: "Table", config: "Config", cells_of: CellsOf) -> Provenance:
    return _of(table, config, cells_of, set())


def of_figure(figure: "Figure", config: "Config", cells_of: CellsOf) -> Provenance:
    drawing = {"swiftgq.pipeline.draw", *(f.module for f in (figure.plot, figure.finding) if f)}
    record = _of(figure, config, cells_of, drawing)
    more = {"picture": _LOOK, "typeset": (), "verdicts": ("studies",)}[figure.kind]
    record["settings"] |= config.values(["preview", *more])
    record["options"] = identity.digest([record["options"], figure.plot.options])
    record["table"] = identity.digest(of_table(figure, config, cells_of))
    record["default_settings"] = all(config.has_defaults(t.study) for t in figure.lineage())
    record["title"], record["source"] = figure.title, figure.source
    record["caption"] = figure.caption(figure.study.settings_in(config))
    return record


def is_of_present_code(record: Provenance) -> bool:
    """Whether the modules, libraries and data files that made a result are as they were."""
    try:
        present = _origin(record["code"], record.get("data", {}))
    except Refusal:  # one of them is gone
        return False
    return present.items() <= record.items()


def require_unchanged(planned: str, record: Provenance) -> None:
    """Stop a job that would file its output under the name of other code or data."""
    touched = any(Path(file).stat().st_ctime_ns != time for file, time in _hashed.items())
    if touched or identity.digest(record) != planned:
        raise Refusal(
            "The code, a data file or a library changed after this run began: run Snakemake again. "
            "If none did, the study's cells or caption differ each time that they are made."
        )
