"""All that a result depends on. Its digest names the result, so a changed input is a new name."""

from functools import cache
from importlib.metadata import version
from types import SimpleNamespace
from typing import Any

from swiftgq.identity import code_identity, digest
from swiftgq.pipeline.study import Figure, Table

_NUMBERS = ("numba", "numpy", "scipy")
_TABLES = (*_NUMBERS, "pandas")
_PIXELS = (*_TABLES, "matplotlib", "seaborn")


@cache
def _versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {library: version(library) for library in libraries}


def _code(modules: set[str]) -> dict[str, str]:
    return {module: code_identity(f"swiftgq.{module}") for module in sorted(modules)}


def _behind_runs(experiment: str) -> set[str]:
    return {f"experiments.{experiment}", "pipeline.batch"}


def of_experiment(experiment: str) -> dict[str, Any]:
    return {"code": _code(_behind_runs(experiment)), "versions": _versions(_NUMBERS)}


def visible_config(table: Table, config: Any) -> SimpleNamespace:
    """The part of the config that a table may read, and that its name therefore covers."""
    names = {"seed", *table.studies()}
    return SimpleNamespace(**{name: value for name, value in config if name in names})


def of_table(table: Table, config: Any) -> dict[str, Any]:
    modules = {"pipeline.aggregate", *(f"studies.{study}" for study in table.studies())}
    for source in table.lineage():
        modules.add(f"analysis.{source.study}")
        modules.update(*(_behind_runs(sweep.experiment) for sweep in source.sweeps))
    return {
        "name": table.name,
        "settings": config.model_dump(include=set(vars(visible_config(table, config)))),
        "code": _code(modules),
        "versions": _versions(_TABLES),
    }


def of_figure(figure: Figure, config: Any, everything: list[Figure]) -> dict[str, Any]:
    record = of_table(figure, config)
    record["settings"]["preview"] = config.preview
    record["code"] |= _code({f"plots.{figure.study}", "pipeline.draw"})
    record["versions"] = _versions(_PIXELS)
    if figure.gallery:
        shown = (other for other in everything if not other.gallery)
        record["figures"] = {other.name: digest(of_figure(other, config, [])) for other in shown}
    return record


def require_unchanged(planned: str, record: dict[str, Any]) -> None:
    """Stop a job that would file new code's output under the old code's name."""
    if digest(record) != planned:
        raise SystemExit("The code or a library changed after this run began: run Snakemake again.")
