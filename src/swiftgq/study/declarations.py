"""What a study declares: sweeps to simulate, choices and claims to compute, and figures to draw.

Functions are named by text, as ".tables:returns", so that each job imports only what it runs.
"""

import inspect
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.util import resolve_name
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

from swiftgq._support.text import listing
from swiftgq.study.fields import Section

Cell = dict[str, Any]  # the keyword arguments of a simulation
Rows = list[dict[str, Any]]  # what a choice selected
Files = Sequence[str | Path] | Callable[[Any], Sequence[str | Path]]
Inputs = Mapping[str, "Sweep | Choice | Figure"]

MAX_CELLS = 100_000


class Cost(NamedTuple):
    """An estimate for one run. It sizes jobs, requests and limits, and changes no number."""

    seconds: float
    megabytes: float = 0  # that the run needs while it lasts
    result_bytes: float = 0  # of the arrays that it returns


class Function(NamedTuple):
    module: str
    name: str

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> Callable[..., Any]:
        return getattr(import_module(self.module), self.name)

    def call(self, *arguments: Any, offered: Mapping[str, Any], **inputs: Any) -> Any:
        """Call it with the `inputs`, and with those of `offered` that it has parameters for."""
        function = self.load()
        names = inspect.signature(function).parameters
        return function(*arguments, **inputs, **{k: v for k, v in offered.items() if k in names})


@dataclass(frozen=True, eq=False)
class Sweep:
    study: "Study"
    simulate: Function
    cells: Callable[..., Iterable[Cell]]
    runs: Callable[[Any], int]
    cost: Callable[[Cell], Cost]
    tuning: bool
    after: Mapping[str, "Choice"]
    data: Files


@dataclass(frozen=True, eq=False)
class Table:
    """A result that is computed from runs and from other tables."""

    study: "Study"
    name: str
    function: Function
    inputs: Mapping[str, "Sweep | Table"]
    data: Files

    def sweeps(self) -> list[Sweep]:
        return [source for source in self.inputs.values() if isinstance(source, Sweep)]

    def parents(self) -> list["Table"]:
        """The tables that it reads, and the choices that its sweeps are planned from."""
        read = [source for source in self.inputs.values() if isinstance(source, Table)]
        return list(dict.fromkeys([*read, *(c for s in self.sweeps() for c in s.after.values())]))

    def reported(self) -> dict[str, Sweep]:
        """The sweeps behind its numbers, each once, by name. Those behind a choice are not."""
        names: dict[Sweep, str] = {}
        for key, source in self.inputs.items():
            if isinstance(source, Sweep):
                names[source] = key
            elif not isinstance(source, Choice):
                names = {s: f"{key}.{name}" for name, s in source.reported().items()} | names
        return {name: sweep for sweep, name in sorted(names.items(), key=lambda pair: pair[1])}

    def lineage(self) -> Iterator["Table"]:
        """This table and all that it is computed from."""
        yield self
        for table in self.parents():
            yield from table.lineage()


@dataclass(frozen=True, eq=False)
class Choice(Table):
    guess: Callable[[Any], Rows] | None


@dataclass(frozen=True, eq=False)
class Figure(Table):
    plot: Function
    title: str
    source: str
    caption: Callable[[Any], str]
    finding: Function | None
    kind: Literal["picture", "typeset", "verdicts"]


@dataclass(frozen=True, eq=False)
class ClaimTable(Table):
    """A claim, whose table has a row for each of its tests. Its name is the claim's id."""

    statement: str
    figure: Figure | None
    where: str  # a sentence on where it holds
    outcomes: Mapping[str, str]  # those that the sentence was written for, by test

    def is_as_written(self, rows: Iterable[Mapping[Any, Any]]) -> bool:
        """Whether these rows have just the tests and outcomes that `where` was written for."""
        return {row["test"]: row["outcome"] for row in rows} == self.outcomes


class Study:
    """One folder of settings, simulations, tables, plots and claims.

    The folder's name is the study's section of the config, and `settings` holds its keys and
    defaults. `quick` holds the values that `quick: true` lays over those defaults.
    """

    def __init__(
        self, settings: type[Section] = Section, *, quick: Mapping[str, Any] | None = None
    ) -> None:
        if not (isinstance(settings, type) and issubclass(settings, Section)):
            raise TypeError(f"a study's settings must be a subclass of Section, not {settings!r}")
        self.package: str = sys._getframe(1).f_globals["__name__"]
        self.name = self.package.rpartition(".")[2]
        self.settings, self.quick = settings, dict(quick or {})
        self.figures: list[Figure] = []
        self.claims: list[ClaimTable] = []

    @property
    def is_users(self) -> bool:
        return not self.package.startswith("swiftgq.")

    def settings_in(self, config: Any) -> Any:
        return Section() if self.settings is Section else getattr(config, self.name)

    def files(self, data: Files, config: Any) -> list[str]:
        """Declared data files, by their paths from the working folder where they lie in it."""
        given = data(self.settings_in(config)) if callable(data) else data
        paths = map(Path, [given] if isinstance(given, str | Path) else given)
        return [
            p.relative_to(Path.cwd()).as_posix() if p.is_relative_to(Path.cwd()) else str(p)
            for p in paths
        ]

    def _function(self, reference: str) -> Function:
        if not isinstance(reference, str) or not re.fullmatch(r"[\w.]+:\w+", reference):
            raise ValueError(f"name a function by text, as '.tables:returns', not {reference!r}")
        module, _, name = reference.partition(":")
        return Function(resolve_name(module, self.package), name)

    def _table(
        self, name: str, function: str, inputs: Inputs | None, data: Files
    ) -> tuple["Study", str, Function, Inputs, Files]:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise ValueError(f"a name must be a letter and then letters, digits or _, not {name!r}")
        for key, source in (inputs or {}).items():
            if key in ("settings", "seed", "offered"):
                raise ValueError(f"{name} cannot have an input named {key!r}")
            if not isinstance(source, Sweep | Choice | Figure):
                raise ValueError(f"{name}'s input {key!r} must be a sweep, a choice or a figure")
        return self, name, self._function(function), dict(inputs or {}), data

    def sweep(
        self,
        simulate: str,
        cells: Callable[..., Iterable[Cell]],
        *,
        runs: Callable[[Any], int],
        cost: Callable[[Cell], Cost] = lambda cell: Cost(1),
        tuning: bool = False,
        after: Mapping[str, Choice] | None = None,
        data: Files = (),
    ) -> Sweep:
        """Call `simulate(seed, **cell)` `runs(settings)` times for each of `cells(settings)`.

        `cells` also gets the rows of each choice in `after`, under its key. Tuning runs have their
        own random numbers. `data` lists the files that `simulate` reads.
        """
        if not all(isinstance(choice, Choice) for choice in (after or {}).values()):
            raise ValueError(f"each value in `after` of {simulate} must be a choice")
        return Sweep(self, self._function(simulate), cells, runs, cost, tuning, after or {}, data)

    def choice(
        self,
        name: str,
        *,
        table: str,
        inputs: Inputs,
        guess: Callable[[Any], Rows] | None = None,
        data: Files = (),
    ) -> Choice:
        """A table of selected settings, from which later sweeps are planned.

        `guess(settings)` gives rows like those that it will select. They are never simulated: they
        let the time and size of the later sweeps be known before the tuning has run.
        """
        return Choice(*self._table(name, table, inputs, data), guess)

    def figure(
        self,
        name: str,
        *,
        table: str,
        plot: str,
        title: str,
        caption: Callable[[Any], str],
        inputs: Inputs | None = None,
        source: str = "Our own study",
        finding: str | None = None,
        typeset: bool = False,
        data: Files = (),
    ) -> Figure:
        """`table` turns the inputs into NAME.csv, and `plot` turns that into a matplotlib figure,
        or with `typeset` into three texts: HTML, Markdown and LaTeX. `finding` turns it into a few
        sentences for the gallery."""
        found = self._function(finding) if finding else None
        kind: Any = "typeset" if typeset else "picture"
        declared, plotted = self._table(name, table, inputs, data), self._function(plot)
        self.figures.append(Figure(*declared, plotted, title, source, caption, found, kind))
        return self.figures[-1]

    def claim(
        self,
        id: str,
        statement: str,
        judge: str,
        *,
        inputs: Inputs | None = None,
        figure: Figure | None = None,
        where: str = "",
        outcomes: Mapping[str, str] | None = None,
        data: Files = (),
    ) -> None:
        """`judge` turns the inputs into a list of `swiftgq.verdicts.Test`.

        `where` is one sentence on where the claim holds, and `outcomes` has every test's outcome
        that it was written for. Under other outcomes or settings, the tests are shown without it.
        """
        outcomes = dict(outcomes or {})
        if bool(where) != bool(outcomes):
            raise ValueError(f"the claim {id} takes where and outcomes together, or neither")
        if unknown := set(outcomes.values()) - {"holds", "fails", "inconclusive"}:
            raise ValueError(f"an outcome is holds, fails or inconclusive, not {unknown.pop()!r}")
        declared = self._table(id, judge, inputs, data)
        self.claims.append(ClaimTable(*declared, statement, figure, where, outcomes))


def vary(base: Cell, **grids: Iterable[Any]) -> list[Cell]:
    """`base` with every combination of the values in `grids`."""
    values = [list(grid) for grid in grids.values()]
    if (size := math.prod(map(len, values))) > MAX_CELLS:
        grid = " × ".join(grids)
        raise ValueError(f"{grid} must be at most {MAX_CELLS:,} cells, not {size:,}")
    return [base | dict(zip(grids, point, strict=True)) for point in product(*values)]


def listed(values: Any, spec: str = "g") -> str:
    """Numbers for a caption: '1, 2 and 3'."""
    return listing(format(value, spec) for value in values)
