"""Reading what lies in an output folder."""

import csv
import json
import math
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from swiftgq._support.text import no_formula
from swiftgq.pipeline.provenance import Provenance
from swiftgq.pipeline.store import read_bytes
from swiftgq.study.declarations import Rows

_CONSTANTS = {"True": True, "False": False, "": math.nan}


def record_of(folder: Path, name: str) -> Provenance | None:
    """The figure's provenance, if the folder holds one that swiftgq wrote."""
    try:
        found = json.loads(read_bytes(folder / "provenance" / f"{name}.json") or b"")
        return found if found["name"] == name and "code" in found else None
    except (KeyError, TypeError, ValueError):
        return None


def records(folder: Path) -> dict[str, Provenance]:
    names = sorted(path.stem for path in folder.glob("provenance/*.json"))
    return {name: found for name in names if (found := record_of(folder, name))}


def _label(written: str) -> str:
    return written[1:] if no_formula(written[1:]) == written else written


def _value(written: str) -> object:
    for kind in int, float:
        with suppress(ValueError):
            return kind(written)
    return _CONSTANTS.get(written, _label(written))


def read_table(file: Path, text_columns: Container[str] = ()) -> Rows:
    """A CSV file's rows. Outside the `text_columns`, what looks like a number is one."""
    with file.open(encoding="utf-8", newline="") as lines:
        return [
            {_label(k): _label(v) if k in text_columns else _value(v) for k, v in row.items()}
            for row in csv.DictReader(lines, restkey="", restval="")
        ]
