"""A few lines that point at the user's own code, in place of numba's hundreds."""

import linecache
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numba
from numba.core import errors

from swiftgq.jit.classes import CompileError

_LIBRARIES = Path(numba.__file__).resolve().parents[1], Path(__file__).resolve().parents[1]
_PLACE = re.compile(r'File "(.+?)", line (\d+)')
_STAGE = re.compile(r"Failed in nopython mode pipeline \(step: .*\)")
_COLOUR = re.compile(r"\x1b\[\d+m")


def _cause(report: str) -> str:
    cause = _STAGE.split(report)[-1].partition("There are")[0]
    cause = re.split(r"During:|File \"|raised from", cause)[0]
    return " ".join(re.sub(r"#[0-9a-f]{16}.*| Function\(<.*?>\)", "", cause).split())[:300]


def _explanation(report: str) -> str:
    """numba nests its reports, so the first line of the user's that it quotes is the innermost."""
    for place in _PLACE.finditer(report):
        file, line = place[1], int(place[2])
        if not any(map(Path(file).resolve().is_relative_to, _LIBRARIES)):
            source, cause = linecache.getline(file, line).strip(), _cause(report[: place.start()])
            return f"numba cannot compile {Path(file).name}, line {line}:\n    {source}\n{cause}"
    return f"numba cannot compile what a @compiled method takes or returns:\n{_cause(report)}"


@contextmanager
def explained() -> Iterator[None]:
    """For a block that compiles and runs `@compiled` objects."""
    try:
        yield
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        fault = _explanation(_COLOUR.sub("", str(error)))
        raise CompileError(
            f"{fault}\nRewrite that, or remove @compiled to run it in Python."
        ) from None
    except IndexError as error:
        if str(error) == "index is out of bounds":
            error.add_note("This was in compiled code. Remove @compiled to see the line.")
        raise
