"""What the rules ask: which files a job needs, whether a figure is current, and to run a job."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake.exceptions import WorkflowError
from snakemake.logging import logger

from swiftgq._support.identity import digest
from swiftgq.pipeline import (
    RESULTS,
    Refusal,
    estimate,
    output,
    pages,
    provenance,
    publish,
    sweeps,
    workers,
)
from swiftgq.pipeline.catalogue import CLAIMS, COMMANDS, Catalogue, suggestion
from swiftgq.pipeline.commands import default_config
from swiftgq.pipeline.config import check, combine
from swiftgq.pipeline.imports import use_working_folder
from swiftgq.pipeline.layout import Layout, Undecided
from swiftgq.pipeline.progress import Progress
from swiftgq.pipeline.store import (
    Order,
    Simulation,
    Store,
    cell_key,
    read_order,
    write_bytes,
)
from swiftgq.study.declarations import Figure, Sweep, Table

BASE_MEGABYTES = 600  # Python, numba and a compilation
SLOW_MACHINE = 5  # a cluster job asks for this many times its estimate


@contextmanager
def _plainly() -> Iterator[None]:
    """Stop with a refusal's message, which Snakemake would bury in a traceback."""
    try:
        yield
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        raise SystemExit(1) from None


class Plan:
    @_plainly()
    def __init__(self, options: dict[str, Any]) -> None:
        """`options` is the config that the command line gives."""
        use_working_folder()
        self.config = check(combine(default_config(), options))
        self.folder = Path(self.config.output_dir)
        self._catalogue, self._layout = Catalogue(self.config.studies), Layout(self.config)
        self.figures, self._tables = self._catalogue.figures, self._catalogue.tables
        self.targets = self._catalogue.targets()

        text = json.dumps(self.config.values(), indent=2)
        self._config_file = RESULTS / "configs" / f"{digest(text)}.json"  # for the jobs to read
        write_bytes(self._config_file, text.encode())

        self._store, self._run_files = cache(Store), cache(self._order)
        self._pages = cache(partial(pages.render, self.folder))  # as the run begins
        self._first_jobs: dict[Path, Path] = {}  # of each folder of runs
        self._superseded: dict[str, list[Path]] = {}
        self._wanted: set[Figure] = set()
        self._progress: list[Progress] = []

    def study(self, name: str) -> str:
        return CLAIMS if name == CLAIMS else self._tables[name].study.name

    # Runs and tables

    def _order(self, sweep: Sweep) -> list[Path]:
        config, (cells, runs) = self.config, self._layout.extent(sweep)
        keyed = {cell_key(cell, config.seed, sweep.tuning): cell for cell in cells}
        simulation: Simulation = {
            "study": sweep.study.name,
            "function": str(sweep.simulate),
            "data": sweep.study.files(sweep.data, config),
            "seed": config.seed,
            "tuning": sweep.tuning,
        }
        store = self._store(self._layout.runs_folder(sweep))
        for file in store.order(simulation, keyed, runs, sweep.cost, config.job_seconds):
            self._first_jobs.setdefault(file.parent, file)
        return store.files(keyed, runs)

    def is_first_job(self, result: Path) -> bool:
        """Whether this job is the one to compile its simulation's kernels for the others."""
        return self._first_jobs.get(result.parent) == result

    @_plainly()
    def table_inputs(self, name: str) -> list[str]:
        table = self._tables[name]
        sweeps.require_fit(table, self._layout.extent)
        needed = table.reported().values() if isinstance(table, Figure) else table.sweeps()
        files = sorted({file for sweep in needed for file in self._run_files(sweep)})
        files += map(self._layout.table_file, table.parents())
        return [file.as_posix() for file in files]

    @_plainly()
    def table_file(self, name: str) -> str:
        return self._layout.table_file(self._tables[name]).as_posix()

    def _named_parts(self, source: Table | Sweep) -> list[Path]:
        """Its own files or, while it waits for a choice, those of its parts that do not."""
        try:
            if isinstance(source, Sweep):
                return self._run_files(source)
            return [self._layout.table_file(source)]
        except Undecided:
            if isinstance(source, Sweep):
                return []
            parts: list[Table | Sweep] = [*source.parents(), *source.sweeps()]
            return [file for part in parts for file in self._named_parts(part)]

    @_plainly()
    def meanwhile(self, name: str) -> list[str]:
        """What can be made for a figure while it waits for a choice."""
        figure = self.figures[name]
        try:
            self._layout.table_file(figure)
        except Undecided:
            return sorted({file.as_posix() for file in self._named_parts(figure)})
        return []

    # Figures

    @_plainly()
    def drawn(self, name: str, wait_for: Callable[..., object]) -> str:
        """`wait_for` raises until a choice's checkpoint has run."""
        try:
            return self._layout.drawn_folder(self.figures[name]).as_posix()
        except Undecided as undecided:
            choice = undecided.choice
        file = self._layout.table_file(choice)
        wait_for(name=choice.name, key=file.stem)
        raise Refusal(f"{file} has been deleted: run Snakemake again.")

    @_plainly()
    def is_published(self, name: str, *, touching: bool) -> bool:
        """Whether the output folder holds the figure as it is drawn now."""
        figure = self.figures[name]
        self._wanted.add(figure)
        names = publish.differing(figure, self._layout)
        publish.require_ours(self.folder, name, names)
        if names and touching:
            raise Refusal(
                f"--touch cannot make {name} current: results are named for what they depend on, "
                "and dates do not count. Run without it."
            )
        all_names = self._layout.file_names(figure)
        self._superseded.setdefault(name, publish.superseded(self.folder, figure, all_names))
        return not names

    def pattern(self, kind: str) -> str:
        """A regular expression for the names of one kind of figure."""
        names = (n for n, f in self.figures.items() if f.kind == kind)
        return "|".join(names) or "(?!)"

    def _in_folder(self, names: Iterable[str]) -> list[str]:
        return [(self.folder / name).as_posix() for name in names]

    def files_of_kind(self, kind: str) -> list[str]:
        """With the wildcard `name`."""
        return self._in_folder(self._layout.files_of_kind(kind, "{name}"))

    def target_files(self, figures: Iterable[Figure]) -> list[str]:
        return self._in_folder(name for f in figures for name in self._layout.file_names(f))

    @_plainly()
    def page_files(self) -> list[str]:
        rendered = self._pages()  # a faulty template stops the run here
        if not output.records(self.folder):  # they come with the first figure
            return []
        publish.require_ours(self.folder)
        return self._in_folder(rendered)

    @_plainly()
    def outdated_pages(self) -> list[str]:
        return self._in_folder(pages.outdated(self.folder, self._pages()))

    def unknown_pattern(self) -> str:
        """Any bare word, and any file in the output folder that no rule writes."""
        known = [*self.target_files(self.figures.values()), *self._in_folder(pages.NAMES)]
        files = "|".join(map(re.escape, known))
        return rf"[^/]+|(?!(?:{files})$){re.escape(self.folder.as_posix())}/.+"

    @_plainly()
    def refuse(self, target: str) -> None:
        files = self.target_files(self.figures.values())
        known = files if "/" in target else [*self.targets, "all", *COMMANDS]
        hint = suggestion(target, known)
        raise Refusal(f"There is no target {target}.{hint} `swiftgq list` names them all.")

    # For `snakemake --report`

    def report_caption(self, name: str) -> str:
        """As reStructuredText that shows these very words."""
        record = self._layout.of_figure(self.figures[name])
        words = " ".join(f"{record['source']}. {record['caption']}".split())
        escaped = re.sub(r"([\\*`_|<>:\[\]]|^\W)", r"\\\1", words)
        return f"{escaped} Remake it with ``swiftgq --cores all {name}``."

    def report_provenance(self, name: str) -> str:
        """The report would show each quotation mark with a backslash."""
        record = self._layout.of_figure(self.figures[name])
        keys = ("settings", "code", "data", "versions")
        return json.dumps({key: record.get(key) for key in keys}).replace('"', "")

    # Jobs

    def _run(
        self,
        stage: str,
        arguments: list[object],
        modules: Iterable[str],
        result: str,
        log: str,
        threads: int = 1,
    ) -> None:
        def compiling(starts: bool) -> None:
            for progress in self._progress:
                progress.compiling(result, starts)

        if not workers.run(
            stage, arguments, modules=modules, log=log, threads=threads, compiling=compiling
        ):
            raise WorkflowError("The job failed. If its log does not say why, it was killed.")

    def simulate(self, order_file: str, result: str, log: str, threads: int) -> None:
        module = read_order(Path(order_file))["function"].partition(":")[0]
        self._run(
            "simulate", [order_file], provenance.simulation_modules(module), result, log, threads
        )

    def make(self, stage: str, name: str, result: str, log: str) -> None:
        """Run the job `tabulate` or `draw`."""
        record_of = self._layout.of_figure if stage == "draw" else self._layout.of_table
        arguments: list[object] = [
            self._config_file,
            result,
            name,
            *self._catalogue.studies_for(name),
        ]
        self._run(stage, arguments, record_of(self._tables[name])["code"], result, log)

    def publish(self, name: str, log: str) -> None:
        figure = self.figures[name]
        drawn, names = self._layout.drawn_folder(figure), self._layout.file_names(figure)
        publish.copy(drawn, self.folder, names)
        for file in self._superseded.get(name, []):
            file.unlink(missing_ok=True)
        self.write_pages(log)

    def write_pages(self, log: str) -> None:
        """The log says why any passage of the report is withheld."""
        publish.require_ours(self.folder)
        Path(log).write_text("".join(f"{line}\n" for line in pages.write(self.folder)), "utf-8")

    # A run's start and end

    def start(self) -> None:
        outputs = (self.folder / name for name in ("", "runs", "provenance"))
        publish.clear_unfinished(*outputs, *RESULTS.glob("*/*/"), *RESULTS.glob("runs/*/*/"))
        for console in logger.handlers:
            if console.name == "DefaultStreamHandler":  # absent if the user chose a logger plugin
                left = partial(estimate.seconds, self._wanted, self._layout)
                self._progress.append(Progress(console.stream, left))
                console.addFilter(self._progress[-1])

    def end(self) -> None:
        for progress in self._progress:
            progress.close()


@_plainly()
def order_of(result: Path) -> Order:
    return read_order(result.with_suffix(".json"))


def job_summary(order: Order) -> str:
    runs = sum(len(task["runs"]) for task in order["tasks"].values())
    kind = "tuning run" if order["tuning"] else "run"
    return f"{order['study']}: simulate {runs:,} {kind}{'' if runs == 1 else 's'}"


def job_megabytes(order: Order) -> int:
    results = 3e-6 * order["result_bytes"]  # as rows, as arrays, and on their way to the disk
    return math.ceil(BASE_MEGABYTES + order["megabytes"] + results)


def job_minutes(order: Order) -> int:
    return math.ceil(2 + SLOW_MACHINE * order["seconds"] / 60)
