"""The whole config: a few keys of its own, and a section for each module in `studies/`."""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ValidationError, create_model, model_validator

from swiftgq import studies
from swiftgq.study import Section, Study, real, whole
from swiftgq.study.declarations import Figure, Function, Table
from swiftgq.study.fields import overlay

COMMITTED = Path("figures")
STUDIES = {
    module.name: import_module(f"{studies.__name__}.{module.name}").study
    for module in pkgutil.iter_modules(studies.__path__)
}
_CLAIMS = [claim for study in STUDIES.values() for claim in study.claims]
VERDICTS = Figure(
    Study(),
    "claims",
    Function("swiftgq.pipeline.gallery", "table"),
    {c.name: c for c in sorted(_CLAIMS, key=lambda c: (c.name[0] != "S", c.name))},
    (),
    Function("swiftgq.pipeline.gallery", "claims"),
    "Which claims hold",
    "Both papers",
    lambda s: "Each claim's verdict, effect and interval, by the rules of docs/claims.md.",
    None,
    True,
)
FIGURES: list[Figure] = [*(f for study in STUDIES.values() for f in study.figures), VERDICTS]
TABLES: dict[str, Table] = {table.name: table for f in FIGURES for table in f.lineage()}


def settings_of(study: Study, config: Any) -> Any:
    return getattr(config, study.name, Section())


def _folder(value: Any) -> str:
    if type(value) not in (str, int) or not str(value).strip() or set(str(value)) & set("{}\n"):
        raise ValueError(f"must be a folder's path without braces, not {value!r}")
    path = Path(str(value)).expanduser()
    if any(part.is_file() for part in (path, *path.parents)):
        raise ValueError(f"must be a folder, but {value!r} is or lies in a file")
    if path.resolve() == Path.cwd():
        raise ValueError("must not be the working folder, whose README.md would be overwritten")
    return path.as_posix()


class _Common(Section):
    seed: Annotated[int, whole(0, 2**63 - 1)]
    output_dir: Annotated[str, BeforeValidator(_folder)]
    quick: bool
    preview: bool
    job_seconds: Annotated[float, real(0.001, 86_400)]

    @model_validator(mode="after")
    def _previews_stay_apart(self) -> Self:
        if self.preview and Path(self.output_dir).resolve() == COMMITTED.resolve():
            raise ValueError(f"output_dir must not be {COMMITTED} when preview is true")
        return self


_SECTIONS: dict[str, Any] = {
    name: (study.settings, ...) for name, study in STUDIES.items() if study.settings is not Section
}
Config = create_model("Config", __base__=_Common, **_SECTIONS)


class ConfigError(Exception):
    """The config asks for something that cannot be run."""


def check(given: dict[str, Any]) -> Any:
    """The typed config, or a ConfigError with a line for each fault."""
    quick = str(given.get("quick")).lower() in ("true", "yes", "on", "1")
    defaults = {name: STUDIES[name].quick if quick else {} for name in _SECTIONS}
    try:
        return Config.model_validate(overlay(defaults, given))
    except ValidationError as error:
        lines = (
            f"  {'.'.join(map(str, fault['loc'])) or 'config'}: "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()
        )
        raise ConfigError("\n".join(["Invalid config (see config/README.md):", *lines])) from None
