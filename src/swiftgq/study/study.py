"""A study, and the declarations that it takes.

Functions are named by text, as ".tables:returns", so that each job imports only what it runs.
"""

import json
import re
import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar, Unpack

from swiftgq.study.declarations import (
    Cell,
    Choice,
    ClaimTable,
    Cost,
    Figure,
    Files,
    Function,
    Inputs,
    Rows,
    Sweep,
    Tuning,
)
from swiftgq.study.fields import Section
from swiftgq.study.tuning import Search
from swiftgq.study.view import READY, ReadyOptions, View

T = TypeVar("T")
OfSettings: TypeAlias = T | Callable[[Any], T]  # a value, or a function of the settings
Cells = Iterable[Cell] | Callable[..., Iterable[Cell]]
Costs = Cost | Callable[[Cell], Cost]

OWN = "Our own study"
_ONE_SECOND = Cost(1)


def _as_function(value: T | Callable[..., T]) -> Callable[..., T]:
    return value if callable(value) else lambda *_, **__: value


def _as_cells(cells: Cells) -> Callable[..., Iterable[Cell]]:
    return cells if callable(cells) else _as_function(list(cells))


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


class Study:
    """One folder of settings, simulations, tables, plots and claims.

    The folder's name is the study's section of the config, and `settings` holds its keys and
    defaults. `quick` holds the values that `quick: true` lays over those defaults. `names` holds
    the words that the ready figures show for settings, their values and results.
    """

    def __init__(
        self,
        settings: type[Section] = Section,
        *,
        quick: Mapping[str, Any] | None = None,
        names: Mapping[str, str] | None = None,
    ) -> None:
        if not (isinstance(settings, type) and issubclass(settings, Section)):
            raise TypeError(f"a study's settings must be a subclass of Section, not {settings!r}")
        self.package: str = sys._getframe(1).f_globals["__name__"]
        self.name = self.package.rpartition(".")[2]
        self.settings, self.quick, self.names = settings, dict(quick or {}), dict(names or {})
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

    def _function(self, reference: str, **options: Any) -> Function:
        if not isinstance(reference, str) or not re.fullmatch(r"[\w.]+:\w+", reference):
            raise ValueError(f"name a function by text, as '.tables:returns', not {reference!r}")
        module, _, name = reference.partition(":")
        return Function(resolve_name(module, self.package), name, json.dumps(options, default=list))

    def _table(
        self, name: str, function: Function, inputs: Inputs | None, data: Files
    ) -> tuple["Study", str, Function, Inputs, Files]:
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
            raise ValueError(f"a name must be a letter and then letters, digits or _, not {name!r}")
        for key, source in (inputs or {}).items():
            if key in ("settings", "seed", "offered"):
                raise ValueError(f"{name} cannot have an input named {key!r}")
            if isinstance(source, Tuning):
                raise ValueError(f"{name}'s input {key!r} must be a tuning's .runs or other part")
            if not isinstance(source, Sweep | Choice | Figure):
                raise ValueError(f"{name}'s input {key!r} must be a sweep, a choice or a figure")
        return self, name, function, dict(inputs or {}), data

    def _runs(self, runs: OfSettings[int] | None, key: str) -> Callable[[Any], int]:
        if runs is not None:
            return _as_function(runs)
        if key not in self.settings.model_fields:
            raise ValueError(f"give `{key}=`, or give the study's settings a field `{key}`")
        return lambda settings: getattr(settings, key)

    # Runs

    def sweep(
        self,
        simulate: str,
        cells: Cells | None = None,
        *,
        runs: OfSettings[int] | None = None,
        cost: Costs = _ONE_SECOND,
        tuning: bool = False,
        after: Mapping[str, Choice] | None = None,
        data: Files = (),
    ) -> Any:
        """A `Sweep`: call `simulate(seed, **cell)` `runs` times for each of `cells(settings)`.

        Without `cells`, this decorates that function. It also gets the rows of each choice in
        `after`, under its key. `runs` is by default the setting of that name. Tuning runs have
        their own random numbers. `data` lists the files that `simulate` reads.
        """
        if not all(isinstance(choice, Choice) for choice in (after or {}).values()):
            raise ValueError(f"each value in `after` of {simulate} must be a choice")
        function = self._function(simulate)
        count, price = self._runs(runs, "runs"), _as_function(cost)

        def declare(cells: Cells) -> Sweep:
            return Sweep(self, function, _as_cells(cells), count, price, tuning, after or {}, data)

        return declare if cells is None else declare(cells)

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
        return Choice(*self._table(name, self._function(table), inputs, data), guess)

    def tune(
        self,
        name: str,
        simulate: str,
        cells: Cells | None = None,
        *,
        over: str | Sequence[str],
        maximise: str | None = None,
        minimise: str | None = None,
        by: str | Sequence[str] | None = None,
        geometric: bool = False,
        limits: Mapping[str, Collection[float]] | None = None,
        runs: OfSettings[int] | None = None,
        tuning_runs: OfSettings[int] | None = None,
        cost: Costs = _ONE_SECOND,
        after: Mapping[str, Choice] | None = None,
        data: Files = (),
    ) -> Any:
        """A `Tuning`: try all the cells on tuning runs, select by `swiftgq.stats.best_of`, and
        report the selected cells on fresh runs. The other arguments are those of `sweep`."""
        if (maximise is None) == (minimise is None):
            raise ValueError(f"{name} needs one result to select by, as maximise= or minimise=")
        keys, groups, earlier = _names(over), None if by is None else _names(by), dict(after or {})
        rule = {"maximise": maximise, "minimise": minimise, "geometric": geometric}
        select = self._function(
            "swiftgq.stats:best_of", over=keys, by=groups, limits=limits, **rule
        )
        sweep = partial(self.sweep, simulate, runs=runs, cost=cost, after=earlier, data=data)

        def declare(cells: Cells) -> Tuning:
            search = Search(name, _as_cells(cells), keys, groups, earlier)
            tried = sweep(search.cells, runs=self._runs(tuning_runs, "tuning_runs"), tuning=True)
            guess = search.guess if all(choice.guess for choice in earlier.values()) else None
            best = Choice(*self._table(name, select, {"runs": tried}, ()), guess)
            selected = sweep(search.selected, after=earlier | {name: best})
            return Tuning(tried, best, selected, sweep(search.cells), keys)

        return declare if cells is None else declare(cells)

    # Figures and claims

    def figure(
        self,
        name: str,
        *,
        title: str,
        caption: OfSettings[str],
        table: str | None = None,
        plot: str | None = None,
        inputs: Inputs | None = None,
        source: str = OWN,
        finding: str | None = None,
        typeset: bool = False,
        data: Files = (),
    ) -> Figure:
        """`table` turns the inputs into NAME.csv, and `plot` turns that into a matplotlib figure,
        or with `typeset` into three texts: HTML, Markdown and LaTeX. They are by default
        ".tables:NAME" and ".plots:NAME". `finding` turns the table into a few sentences."""
        declared = self._table(name, self._function(table or f".tables:{name}"), inputs, data)
        plotted = self._function(plot or f".plots:{name}")
        found = self._function(finding) if finding else None
        kind: Literal["picture", "typeset"] = "typeset" if typeset else "picture"
        self.figures.append(
            Figure(*declared, plotted, title, source, _as_function(caption), found, kind)
        )
        return self.figures[-1]

    def curves(self, name: str, *runs: Tuning | Sweep, **options: Unpack[ReadyOptions]) -> Figure:
        """Learning curves with their intervals: the result `curve` against `step`."""
        return self._ready("curves", name, runs, options)

    def sensitivity(
        self, name: str, *runs: Tuning | Sweep, **options: Unpack[ReadyOptions]
    ) -> Figure:
        """The `score` against `step_size`. A tuned setting is shown on the tuning runs."""
        return self._ready("sensitivity", name, runs, options)

    def scores(self, name: str, *runs: Tuning | Sweep, **options: Unpack[ReadyOptions]) -> Figure:
        """Each `final_score`, as a point with its interval."""
        return self._ready("scores", name, runs, options)

    def score_table(
        self, name: str, *runs: Tuning | Sweep, **options: Unpack[ReadyOptions]
    ) -> Figure:
        """The tuned settings, `score` and `final_score`, in HTML, Markdown and LaTeX."""
        return self._ready("score_table", name, runs, options)

    def _ready(
        self, kind: str, name: str, sources: Sequence[Tuning | Sweep], options: ReadyOptions
    ) -> Figure:
        if not sources or not all(isinstance(source, Tuning | Sweep) for source in sources):
            raise ValueError(f"{name} must be given tunings or sweeps to show")
        view, typeset = View.of(kind, self.names, options), kind == "score_table"
        inputs: dict[str, Sweep | Choice] = {}
        for i, source in enumerate(sources, 1):
            suffix = f"_{i}" if i > 1 else ""
            if isinstance(source, Tuning):
                inputs[f"runs{suffix}"] = source.tried if view.x in source.over else source.runs
                inputs[f"best{suffix}"] = source.best
            else:
                inputs[f"runs{suffix}"] = source
        table = self._function(f"swiftgq.study.tables:{kind}", view=view._asdict())
        drawing = "swiftgq.study.typeset" if typeset else "swiftgq.study.plots"
        figure = Figure(
            *self._table(name, table, inputs, ()),
            plot=self._function(f"{drawing}:{kind}", view=view._asdict()),
            title=view.title,
            source=options.get("source", OWN),
            caption=_as_function(options.get("caption", READY[kind].caption)),
            finding=None,
            kind="typeset" if typeset else "picture",
        )
        self.figures.append(figure)
        return figure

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
        arrays: Sequence[str] = (),
        data: Files = (),
    ) -> None:
        """`judge` turns the inputs into a list of `swiftgq.verdicts.Test`.

        `where` is one sentence on where the claim holds, and `outcomes` has every test's outcome
        that it was written for. Under other outcomes or settings, the tests are shown without it.
        Of a sweep's results it gets the numbers, and only those `arrays` that are named.
        """
        outcomes = dict(outcomes or {})
        if bool(where) != bool(outcomes):
            raise ValueError(f"the claim {id} takes where and outcomes together, or neither")
        if unknown := set(outcomes.values()) - {"holds", "fails", "inconclusive"}:
            raise ValueError(f"an outcome is holds, fails or inconclusive, not {unknown.pop()!r}")
        declared = self._table(id, self._function(judge), inputs, data)
        self.claims.append(
            ClaimTable(*declared, statement, figure, where, outcomes, _names(arrays))
        )
