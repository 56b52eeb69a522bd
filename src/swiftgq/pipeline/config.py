"""The whole config: a few keys of its own, and a section for each study."""

import json
import keyword
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ValidationError, create_model, model_validator
from pydantic_core import to_jsonable_python

from swiftgq.pipeline import Refusal
from swiftgq.pipeline.catalogue import RESERVED, Catalogue, imported_studies, packages, studies
from swiftgq.pipeline.provenance import Provenance
from swiftgq.pipeline.sweeps import guessed, require_fit
from swiftgq.study import Section, Study, real, whole
from swiftgq.study.fields import overlay

COMMITTED = Path("figures")
FORMATS = ("pdf", "png", "svg")
FONT = "DejaVu Sans"  # it comes with matplotlib


def _folder(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"must be text, but was read as {value!r}: start the name with ./")
    if not value.strip() or set(value) & set("{}\n"):
        raise ValueError(f"must be a folder's path without braces, not {value!r}")
    path = Path(value).expanduser()
    if any(part.is_file() for part in (path, *path.parents)):
        raise ValueError(f"must be a folder, but {value!r} is or lies in a file")
    if path.resolve() == Path.cwd():
        raise ValueError("must not be the working folder")
    return path.as_posix()


def _some_of(allowed: Iterable[str], value: object) -> list[str]:
    given = value if isinstance(value, list) else [value]
    if unknown := [name for name in given if name not in list(allowed)]:
        raise ValueError(f"must be among {', '.join(allowed)}; not {unknown[0]!r}")
    return [name for name in allowed if name in given]


def _formats(value: object) -> list[str]:
    if formats := _some_of(FORMATS, value):
        return formats
    raise ValueError(f"must list at least one of {', '.join(FORMATS)}")


def _width(value: object) -> object:
    read: Any = real(2, 30).func
    return value if value == "auto" else read(value)


def _font(value: object) -> object:
    if value != FONT:
        from matplotlib.font_manager import get_font_names

        if value not in (names := sorted(get_font_names())):
            raise ValueError(
                f"must be a font that matplotlib has, not {value!r}: {', '.join(names)}"
            )
    return value


def _for_json(value: object) -> Any:
    if isinstance(value, dict):
        return {key: _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [*map(_for_json, value if isinstance(value, list | tuple) else sorted(value))]
    return to_jsonable_python(value)  # infinity stays a number


class Config(Section):
    """The common keys. A config that has been parsed also has a section for each study."""

    seed: Annotated[int, whole(0, 2**63 - 1)] = 0
    output_dir: Annotated[str, BeforeValidator(_folder)] = str(COMMITTED)
    studies: Annotated[list[str], BeforeValidator(lambda value: _some_of(packages(), value))] = []
    quick: bool = False
    preview: bool = False
    job_seconds: Annotated[float, real(0.001, 86_400)] = 40
    figure_width: Annotated[float | str, BeforeValidator(_width)] = "auto"
    figure_font: Annotated[str, BeforeValidator(_font)] = FONT
    figure_formats: Annotated[list[str], BeforeValidator(_formats)] = ["pdf", "png"]

    @model_validator(mode="after")
    def _previews_stay_apart(self) -> Self:
        if self.preview and Path(self.output_dir).resolve() == COMMITTED.resolve():
            raise ValueError(f"output_dir must not be {COMMITTED} when preview is true")
        return self

    def values(self, keys: Iterable[str] | None = None) -> dict[str, Any]:
        """These keys, or all, as a config file would give them."""
        values = _for_json(self.model_dump(include=None if keys is None else set(keys)))
        return json.loads(json.dumps(values))

    def has_defaults(self, study: Study) -> bool:
        return study.settings_in(self).model_dump() == study.settings().model_dump()


def require_study_name(name: str) -> None:
    """A study's name is a folder, a module, a config key and a target."""
    if not re.fullmatch(r"[A-Za-z]\w*[A-Za-z0-9]", name, re.ASCII) or keyword.iskeyword(name):
        raise Refusal(
            f"{name!r} cannot name a study: use two or more letters and digits, with a letter "
            "first and _ between words."
        )
    if name in {*RESERVED, *Config.model_fields, *dir(Config)}:
        raise Refusal(f"{name!r} cannot name a study: swiftgq already uses that name.")


@cache
def _model(*studies: Study) -> type[Config]:
    sections: dict[str, Any] = {}
    for study in studies:
        require_study_name(study.name)
        if study.settings is not Section:
            sections[study.name] = study.settings, {}
    return create_model("Config", __base__=Config, **sections)


def _invalid(faults: list[str]) -> Refusal:
    return Refusal("\n  ".join(["Invalid config (`swiftgq config` prints every key):", *faults]))


def _parse(given: dict[str, Any], studies: Iterable[Study]) -> Config:
    """The typed config, or a Refusal with a line for each fault."""
    try:
        return _model(*studies).model_validate(given)
    except ValidationError as error:
        raise _invalid(
            [
                f"{'.'.join(map(str, fault['loc'])) or 'config'}: "
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            ]
        ) from None


def read(file: Path) -> Config:
    """A checked config, as a job reads it: with the sections of the studies that it imported."""
    imported = imported_studies()
    others = packages().keys() - imported.keys()
    given = {
        key: value for key, value in json.loads(file.read_bytes()).items() if key not in others
    }
    return _parse(given, imported.values())


def combine(defaults: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """The command's options over the defaults. A figure's provenance stands for its settings."""
    if not {"settings", "code", "versions"} <= options.keys():
        return overlay(defaults, options)
    recorded = options["settings"]
    folder = {"output_dir": "preview"} if recorded.get("preview") else {}
    keys = {*Config.model_fields, *packages()}
    others = {k: v for k, v in options.items() if k in keys or k not in Provenance.__annotations__}
    return overlay(overlay(defaults | folder, recorded), others)


def check(given: dict[str, Any]) -> Config:
    """The config that a user asks for, with any quick values beneath it, if its sweeps fit."""
    if str(given.get("quick")).lower() in ("true", "t", "yes", "y", "on", "1"):
        quick = {name: study.quick for name, study in studies().items() if study.quick}
        given = overlay(quick | {"preview": True}, given)
    config = _parse(given, studies().values())
    extent_of = cache(lambda sweep: guessed(sweep, config))
    for table in Catalogue(config.studies).tables.values():
        try:
            require_fit(table, extent_of)
        except ValueError as error:
            raise _invalid([f"{table.study.name}: {error}"]) from None
    return config
