"""The whole config: a few keys of its own, and a section for each study."""

import keyword
import re
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ValidationError, create_model, model_validator

from swiftgq.pipeline import Refusal
from swiftgq.pipeline.catalogue import RESERVED, Catalogue, studies
from swiftgq.pipeline.sweeps import guessed, require_fit
from swiftgq.study import Section, real, whole
from swiftgq.study.fields import overlay

COMMITTED = Path("figures")
FORMATS = ("pdf", "png", "svg")
FONT = "DejaVu Sans"  # it comes with matplotlib


def _folder(value: Any) -> str:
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


def _some_of(allowed: Any, value: Any) -> list[str]:
    given = value if isinstance(value, list) else [value]
    if unknown := [name for name in given if name not in list(allowed)]:
        raise ValueError(f"must be among {', '.join(allowed)}; not {unknown[0]!r}")
    return [name for name in allowed if name in given]


def _formats(value: Any) -> list[str]:
    if formats := _some_of(FORMATS, value):
        return formats
    raise ValueError(f"must list at least one of {', '.join(FORMATS)}")


def _width(value: Any) -> Any:
    read: Any = real(2, 30).func
    return value if value == "auto" else read(value)


def _font(value: Any) -> Any:
    if value != FONT:
        from matplotlib.font_manager import get_font_names

        if value not in (names := sorted(get_font_names())):
            raise ValueError(
                f"must be a font that matplotlib has, not {value!r}: {', '.join(names)}"
            )
    return value


class _Common(Section):
    seed: Annotated[int, whole(0, 2**63 - 1)] = 0
    output_dir: Annotated[str, BeforeValidator(_folder)] = str(COMMITTED)
    studies: Annotated[list[str], BeforeValidator(lambda value: _some_of(studies(), value))] = []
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


def require_study_name(name: str) -> None:
    """A study's name is a folder, a module, a config key and a target."""
    if not re.fullmatch(r"[A-Za-z]\w*[A-Za-z0-9]", name, re.ASCII) or keyword.iskeyword(name):
        raise Refusal(
            f"{name!r} cannot name a study: use two or more letters and digits, with a letter "
            "first and _ between words."
        )
    if name in {*RESERVED, *_Common.model_fields, *dir(_Common)}:
        raise Refusal(f"{name!r} cannot name a study: swiftgq already uses that name.")


@cache
def _model() -> Any:
    sections: dict[str, Any] = {}
    for name, study in studies().items():
        require_study_name(name)
        if study.settings is not Section:
            sections[name] = study.settings, {}
    return create_model("Config", __base__=_Common, **sections)


def _invalid(faults: list[str]) -> Refusal:
    return Refusal("\n  ".join(["Invalid config (`swiftgq config` prints every key):", *faults]))


def parse(given: dict[str, Any]) -> Any:
    """The typed config, or a Refusal with a line for each fault."""
    try:
        return _model().model_validate(given)
    except ValidationError as error:
        raise _invalid(
            [
                f"{'.'.join(map(str, fault['loc'])) or 'config'}: "
                + fault["msg"].removeprefix("Value error, ")
                for fault in error.errors()
            ]
        ) from None


def check(given: dict[str, Any]) -> Any:
    """The config that a user asks for, with any quick values beneath it, if its sweeps fit."""
    if str(given.get("quick")).lower() in ("true", "t", "yes", "y", "on", "1"):
        quick = {name: study.quick for name, study in studies().items() if study.quick}
        given = overlay(quick | {"preview": True}, given)
    config = parse(given)
    plan = cache(lambda sweep: guessed(sweep, config))
    for table in Catalogue(config.studies).tables.values():
        try:
            require_fit(table, plan)
        except ValueError as error:
            raise _invalid([f"{table.study.name}: {error}"]) from None
    return config
