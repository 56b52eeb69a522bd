"""What a study declares: sweeps to simulate, tables to compute from them, and figures to draw.

A study `x` is `studies/x.py`. Its config section is `x`, and a table or figure `name` is made by
the functions `name` of `analysis/x.py` and `plots/x.py`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Protocol

Cell = dict[str, Any]  # the keyword arguments of an experiment's `simulate`


class Cost(NamedTuple):
    """An estimate for one run. It sizes jobs and cluster requests, and changes no number."""

    seconds: float
    megabytes: float = 0


class Context(Protocol):
    config: Any  # the seed, and the sections of the studies that the table draws on

    def chosen(self, choice: "Choice") -> list[dict[str, Any]]: ...


@dataclass(frozen=True, eq=False)
class Sweep:
    experiment: str
    plan: Callable[[Context], tuple[list[Cell], int]]  # the cells, and the runs of each
    cost: Callable[[Cell], Cost]
    tuning: bool
    after: tuple["Choice", ...]


def sweep(
    experiment: str,
    cost: Callable[[Cell], Cost],
    *,
    tuning: bool = False,
    after: tuple["Choice", ...] = (),
) -> Callable[[Callable[[Context], tuple[list[Cell], int]]], Sweep]:
    """Declare runs of `experiments/<experiment>.py`. Their plan may read the choices in `after`."""
    return lambda plan: Sweep(experiment, plan, cost, tuning, after)


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    module: str  # the study's `__name__`
    sweeps: tuple[Sweep, ...] = ()
    uses: tuple["Table", ...] = ()  # other tables that the analysis reads

    @property
    def study(self) -> str:
        return self.module.rpartition(".")[2]

    def studies(self) -> set[str]:
        """The studies whose settings and code this table depends on."""
        modules = [t.module for t in self.lineage()]
        modules += [s.plan.__module__ for t in self.lineage() for s in t.sweeps]
        return {module.rpartition(".")[2] for module in modules}

    def lineage(self) -> Iterator["Table"]:
        """This table and all that it is computed from."""
        yield self
        for table in self.parents():
            yield from table.lineage()

    def parents(self) -> list["Table"]:
        return list(dict.fromkeys([*self.uses, *(c for s in self.sweeps for c in s.after)]))


class Choice(Table):
    """A table of settings selected on tuning runs, which later sweeps are planned from."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Figure(Table):
    title: str
    source: str  # which figure of which paper it is
    caption: Callable[[Any], str]  # from the config
    files: tuple[str, ...] = ("{}.png", "{}.pdf")  # besides NAME.csv; the report shows the first
    gallery: bool = False  # whether it presents all the other figures

    @property
    def file_names(self) -> list[str]:
        return [pattern.format(self.name) for pattern in (*self.files, "{}.csv")]


def vary(base: Cell, **grids: Any) -> list[Cell]:
    """`base` with every combination of the values in `grids`."""
    return [base | dict(zip(grids, values, strict=True)) for values in product(*grids.values())]


def listed(values: Any, spec: str = "g") -> str:
    """Numbers for a caption: '1, 2 and 3'."""
    *most, last = (format(value, spec) for value in values)
    return f"{', '.join(most)} and {last}" if most else last
