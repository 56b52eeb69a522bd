"""All that a result depends on. Its digest names the result, so a changed input is a new name."""

from functools import cache
from importlib.metadata import version
from typing import Any

from swiftgq.identity import code_identity, digest
from swiftgq.study.declarations import Figure, Table

_NUMBERS = ("numba", "numpy", "scipy")
_TABLES = (*_NUMBERS, "pandas")
_PIXELS = (*_TABLES, "matplotlib", "seaborn")


@cache
def _versions(libraries: tuple[str, ...]) -> dict[str, str]:
    return {library: version(library) for library in libraries}


def _code(modules: set[str]) -> dict[str, str]:
    return {module: code_identity(module) for module in sorted(modules)}


def of_experiment(function: str) -> dict[str, Any]:
    modules = {function.partition(":")[0], "swiftgq.pipeline.batch"}
    return {"function": function, "code": _code(modules), "versions": _versions(_NUMBERS)}


def of_table(table: Table, config: Any) -> dict[str, Any]:
    modules, studies = {"swiftgq.pipeline.batch"}, set()
    for source in table.lineage():
        modules |= {source.function.module, *(sweep.simulate.module for sweep in source.sweeps())}
        studies |= {source.study, *(sweep.study for sweep in source.sweeps())}
    return {
        "name": table.name,
        "settings": config.model_dump(include={"seed", *(study.name for study in studies)}),
        "code": _code(modules | {study.package for study in studies}),
        "versions": _versions(_TABLES),
    }


def of_figure(figure: Figure, config: Any, everything: list[Figure]) -> dict[str, Any]:
    record = of_table(figure, config)
    record["settings"]["preview"] = config.preview
    record["code"] |= _code({figure.plot.module, "swiftgq.pipeline.draw"})
    record["versions"] = _versions(_PIXELS)
    if figure.name == "claims":
        shown = (other for other in everything if other is not figure)
        record["figures"] = {other.name: digest(of_figure(other, config, [])) for other in shown}
    return record


def require_unchanged(planned: str, record: dict[str, Any]) -> None:
    """Stop a job that would file new code's output under the old code's name."""
    if digest(record) != planned:
        raise SystemExit("The code or a library changed after this run began: run Snakemake again.")
