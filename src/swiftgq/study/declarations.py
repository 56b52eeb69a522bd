"""What a study declares: sweeps to simulate, choices and claims to compute, figures to draw."""

import inspect
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from swiftgq._support.text import listing

if TYPE_CHECKING:
    from swiftgq.study.study import Study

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
    options: str = "{}"  # keywords that its declaration gives it, as JSON

    def __str__(self) -> str:
        return f"{self.module}:{self.name}"

    def load(self) -> Callable[..., Any]:
        return getattr(import_module(self.module), self.name)

    def call(self, *arguments: Any, offered: Mapping[str, Any], **inputs: Any) -> Any:
        """Call it with the `inputs`, and with those of `offered` that it has parameters for."""
        function = self.load()
        names = inspect.signature(function).parameters
        asked = {name: value for name, value in offered.items() if name in names}
        return function(*arguments, **inputs, **json.loads(self.options), **asked)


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
    arrays: Sequence[str]  # the array results that it reads, which are published with its runs

    def is_as_written(self, rows: Iterable[Mapping[Any, Any]]) -> bool:
        """Whether these rows have just the tests and outcomes that `where` was written for."""
        return {row["test"]: row["outcome"] for row in rows} == self.outcomes


class Tuning(NamedTuple):
    """What `Study.tune` declares. A sweep is simulated only if a figure or a claim reads it."""

    tried: Sweep  # every cell, on the tuning runs
    best: Choice  # a row for each group
    runs: Sweep  # the selected cells, on fresh runs
    grid: Sweep  # every cell, on fresh runs
    over: list[str]  # the settings that are tuned


def vary(base: Cell, **grids: Iterable[Any]) -> list[Cell]:
    """`base` with every combination of the values in `grids`."""
    if texts := [key for key, grid in grids.items() if isinstance(grid, str)]:
        raise ValueError(f"{texts[0]} must be a list of values, not the text {grids[texts[0]]!r}")
    values = [list(grid) for grid in grids.values()]
    if (size := math.prod(map(len, values))) > MAX_CELLS:
        grid = " × ".join(grids)
        raise ValueError(f"{grid} must be at most {MAX_CELLS:,} cells, not {size:,}")
    return [base | dict(zip(grids, point, strict=True)) for point in product(*values)]


def listed(values: Any, spec: str = "g") -> str:
    """Numbers for a caption: '1, 2 and 3'."""
    return listing(format(value, spec) for value in values)
