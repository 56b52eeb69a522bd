"""A report that people write, as a Jinja template, and whose numbers come from the tables.

Numbers can be read only inside a passage, and a passage is shown only if all that it reads is of
the runs that it was written for. docs/report.md describes the helpers.
"""

import math
import statistics
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from swiftgq._support import text
from swiftgq.pipeline import Refusal, claims
from swiftgq.pipeline.catalogue import CLAIMS, suggestion
from swiftgq.pipeline.gallery import Gallery, paragraphs
from swiftgq.pipeline.output import read_table
from swiftgq.study.declarations import Rows

WITHHELD = "<!-- withheld: "


class _Unsupported(Exception):
    """The files in the folder do not bear out a passage."""


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise _Unsupported(f"a number is {value}")
    return value


def _number(value: float, digits: int = 2, signed: bool = False) -> str:
    whole = isinstance(value, int) and value >= 0 and not signed
    return f"{value:,}" if whole else text.format_number(_finite(value), digits, signed=signed)


def _percent(share: float, digits: int = 2, signed: bool = False) -> str:
    return f"{_number(100.0 * share, digits, signed)}%"


def _matches(value: object, wanted: object) -> bool:
    if isinstance(wanted, list | tuple):
        return any(_matches(value, one) for one in wanted)
    if isinstance(value, float) and isinstance(wanted, int | float):
        return math.isclose(value, wanted, rel_tol=1e-7)  # a table has eight digits
    return value == wanted


@cache
def _compiled(source: str, file: str) -> jinja2.Template:
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, lstrip_blocks=True, trim_blocks=True
    )
    environment.filters |= {
        "number": _number,
        "percent": _percent,
        "interval": claims.effect,
        "mean": statistics.fmean,
        "text": lambda words: text.plain(str(words)),
    }
    code = environment.compile(source, filename=file)
    return jinja2.Template.from_code(environment, code, environment.make_globals(None))


class Report:
    """One rendering. Its public methods but `render` are the template's helpers."""

    def __init__(self, gallery: Gallery, tests_page: str) -> None:
        self.shown: set[str] = set()  # the figures on the page
        self._gallery, self._tests_page = gallery, tests_page
        self._table = cache(lambda name: read_table(gallery.folder / f"{name}.csv"))
        self._seeds: set[int] | None = None  # of what the present passage has read
        self._tested: set[str] = set()  # the claims whose tests are on the page

    def _require_declared(self, name: str) -> None:
        catalogue = self._gallery.catalogue
        known = [*catalogue.figures, *(claim.name for claim in catalogue.claims)]
        if name not in known:
            raise ValueError(f"no figure or claim is named {name}.{suggestion(name, known)}")

    def _doubt(self, name: str) -> str:
        """Why a figure or a claim is not as the report's author saw it, if it is not."""
        gallery = self._gallery
        if name not in gallery.records and name not in gallery.verdicts:
            return f"{name} has not been made"
        if gallery.is_outdated(name):
            return f"{name} is out of date"
        if name in gallery.verdicts:
            usual = gallery.verdicts[name]["as_written"]
            return "" if usual else f"{name} has other outcomes or settings than it declares"
        record = gallery.records[name]
        usual = record.get("default_settings") and not record["settings"]["preview"]
        return "" if usual else f"{name} has other settings than the defaults"

    def _rely_on(self, name: str) -> dict[str, Any]:
        """Tie the passage to a figure or a claim, and give its settings."""
        self._require_declared(name)
        if self._seeds is None:
            raise ValueError(f"{name} can be read only inside a passage")
        if doubt := self._doubt(name):
            raise _Unsupported(doubt)
        settings = self._gallery.records[CLAIMS if name in self._gallery.verdicts else name][
            "settings"
        ]
        self._seeds.add(settings["seed"])
        if len(self._seeds) > 1:
            raise _Unsupported("its figures have different seeds")
        return settings

    # What a page is made of

    def passage(self, *names: str, caller: Callable[[], str], tests: bool = True) -> str:
        """Prose about these claims and figures, or in its place those claims' `tests`."""
        for name in names:
            self._require_declared(name)
        outer, self._seeds = self._seeds, set(self._seeds or ())
        shown, tested = set(self.shown), set(self._tested)
        try:
            for name in names:
                self._rely_on(name)
            return caller()
        except _Unsupported as reason:
            self.shown, self._tested = shown, tested
            new = [n for n in names if tests and n in self._gallery.verdicts and n not in tested]
            return f"\n{paragraphs([f'{WITHHELD}{reason} -->', *map(self.tests, new)])}\n\n"
        finally:
            self._seeds = outer

    def figure(self, name: str, caption: bool = True) -> str:
        """A figure that is not as usual has its caption in any case."""
        self._require_declared(name)
        if name not in self._gallery.records:
            return f"*Not made yet:* `swiftgq --cores all {name}`"
        self.shown.add(name)
        return self._gallery.figure(name, caption=caption or bool(self._doubt(name)))

    def verdicts(self) -> str:
        if not self._gallery.verdicts:
            return f"*Not made yet:* `swiftgq --cores all {CLAIMS}`"
        self.shown.add(CLAIMS)
        return self._gallery.verdict_table(self._tests_page)

    def tests(self, claim: str) -> str:
        self._require_declared(claim)
        self._tested.add(claim)
        return self._gallery.claim(claim) if claim in self._gallery.verdicts else ""

    # What a passage can read

    def assume(self, *conditions: object) -> str:
        """The passage is true only under these conditions."""
        if self._seeds is None:
            raise ValueError("assume belongs inside a passage")
        if not all(conditions):
            raise _Unsupported(
                f"condition {[*map(bool, conditions)].index(False) + 1} of an assume fails"
            )
        return ""

    def settings(self, name: str, /) -> dict[str, Any]:
        return self._rely_on(name)

    def rows(self, name: str, /, **where: object) -> Rows:
        self._rely_on(name)
        try:
            table = self._table(name)
            return [row for row in table if all(_matches(row[k], v) for k, v in where.items())]
        except (FileNotFoundError, KeyError) as error:
            raise _Unsupported(f"{name}.csv lacks {error.args[-1]}") from None

    def values(self, name: str, column: str, /, **where: object) -> list[Any]:
        found = [row.get(column, math.nan) for row in self.rows(name, **where)]
        if not found or any(value != value for value in found):
            raise _Unsupported(f"{name}.csv lacks values of {column} at {where}")
        return found

    def value(self, name: str, column: str, /, **where: object) -> Any:
        if len(found := set(self.values(name, column, **where))) > 1:
            raise _Unsupported(f"{name}.csv has {len(found)} values of {column} at {where}")
        return found.pop()

    def verdict(self, claim: str) -> str:
        self._rely_on(claim)
        return self._gallery.verdicts[claim]["verdict"]

    def test(self, claim: str, name: str) -> claims.Row:
        self._rely_on(claim)
        for test in self._gallery.tests(claim):
            if test["test"] == name:
                return test
        raise _Unsupported(f"{claim} has no test {name}")

    def render(self, template: Path) -> str:
        helpers = (name for name in vars(Report) if not name.startswith("_") and name != "render")
        try:
            compiled = _compiled(template.read_text("utf-8-sig"), str(template))
            return compiled.render({name: getattr(self, name) for name in helpers})
        except Exception as error:  # a template can fail as any program can
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == str(template)]
            line = getattr(error, "lineno", lines[-1] if lines else 1)
            raise Refusal(f"{template}, line {line}: {getattr(error, 'message', error)}") from None
