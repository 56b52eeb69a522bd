"""What the rules ask: which files a job needs, whether a figure is current, what a job costs."""

import json
import math
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from swiftgq._support.identity import digest
from swiftgq.pipeline import Refusal, estimate, gallery, layout, provenance, publish, sweeps
from swiftgq.pipeline.catalogue import CLAIMS, COMMANDS, Catalogue, suggestion
from swiftgq.pipeline.config import check
from swiftgq.pipeline.imports import use_working_folder
from swiftgq.pipeline.progress import Progress
from swiftgq.pipeline.store import RESULTS, Store, cell_key, read_order, write_bytes
from swiftgq.study.declarations import Figure, Sweep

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
    def __init__(self, given: dict[str, Any]) -> None:
        use_working_folder()
        self.config = check(given)
        self.folder = Path(self.config.output_dir)
        self.gallery = (self.folder / gallery.FILE).as_posix()
        catalogue = Catalogue(self.config.studies)
        self.figures, self.tables = catalogue.figures, catalogue.tables
        self.targets = catalogue.targets()

        text = self.config.model_dump_json(indent=2)
        self.config_file = RESULTS / "configs" / f"{digest(text)}.json"  # for the jobs to read
        write_bytes(self.config_file, text.encode())

        rows_of = partial(layout.read_rows, config=self.config)
        self._grid = cache(partial(sweeps.grid, config=self.config, rows_of=rows_of))
        self._store, self._run_files = cache(Store), cache(self._order)
        self._wanted: set[Figure] = set()
        self._progress: list[Progress] = []

    # Tables

    def _order(self, sweep: Sweep) -> list[Path]:
        config, (cells, runs) = self.config, self._grid(sweep)
        keyed = {cell_key(cell, config.seed, sweep.tuning): cell for cell in cells}
        about = {
            "study": sweep.study.name,
            "function": str(sweep.simulate),
            "data": sweep.study.files(sweep.data, config),
            "seed": config.seed,
            "tuning": sweep.tuning,
        }
        store = self._store(layout.runs_folder(sweep, config))
        store.order(keyed, runs, sweep.cost, config.job_seconds, about)
        return store.files(keyed, runs)

    @_plainly()
    def table_inputs(self, name: str, wait_for: Callable[..., object]) -> list[str]:
        """`wait_for` raises until a choice's checkpoint has run."""
        table = self.tables[name]
        needed = table.reported().values() if isinstance(table, Figure) else table.sweeps()
        for choice in (choice for sweep in needed for choice in sweep.after.values()):
            wait_for(name=choice.name, key=layout.table_file(choice, self.config).stem)
        sweeps.require_fit(table, self._grid)
        files = sorted({file for sweep in needed for file in self._run_files(sweep)})
        files += (layout.table_file(parent, self.config) for parent in table.parents())
        return [file.as_posix() for file in files]

    def study(self, name: str) -> str:
        return CLAIMS if name == CLAIMS else self.tables[name].study.name

    # Figures

    @_plainly()
    def table_file(self, name: str) -> str:
        self._wanted.add(self.figures[name])
        return layout.table_file(self.figures[name], self.config).as_posix()

    def report_caption(self, name: str) -> str:
        """As reStructuredText that shows these very words."""
        record = provenance.of_figure(self.figures[name], self.config)
        words = " ".join(f"{record['source']}. {record['caption']}".split())
        escaped = re.sub(r"([\\*`_|<>:\[\]])", r"\\\1", words)
        return f"{escaped} Remake it with ``{record['command']} --cores all {name}``."

    def report_provenance(self, name: str) -> str:
        """The report would show each quotation mark with a backslash."""
        record = provenance.of_figure(self.figures[name], self.config)
        keys = ("settings", "code", "data", "versions")
        return json.dumps({key: record[key] for key in keys}).replace('"', "")

    def pattern(self, kind: str) -> str:
        """A regular expression for the names of one kind of figure."""
        names = (n for n, f in self.figures.items() if f.kind == kind)
        return "|".join(names) or "(?!)"

    def file_names(self, name: str) -> list[str]:
        return layout.file_names(name, self.figures[name].kind, self.config)

    def published(self, name: str, kind: str) -> list[str]:
        names = layout.file_names(name, kind, self.config)
        return [(self.folder / file).as_posix() for file in names]

    def target_files(self, figures: Iterable[Figure]) -> list[str]:
        return [file for f in figures for file in self.published(f.name, f.kind)]

    @_plainly()
    def drawn(self, name: str) -> str:
        return layout.drawn_folder(self.figures[name], self.config).as_posix()

    @_plainly()
    def is_published(self, name: str) -> bool:
        """Whether the output folder holds the figure as it is drawn now, and shows it so."""
        names = publish.differing(Path(self.drawn(name)), self.folder, self.file_names(name))
        publish.require_ours(self.folder, name, names)
        return not names and gallery.is_current(self.folder)

    def unknown_pattern(self) -> str:
        """Any bare word, and any file in the output folder that is not a figure's."""
        files = "|".join(map(re.escape, [*self.target_files(self.figures.values()), self.gallery]))
        return rf"[^/]+|(?!(?:{files})$){re.escape(self.folder.as_posix())}/.+"

    @_plainly()
    def refuse(self, target: str) -> None:
        files = self.target_files(self.figures.values())
        known = files if "/" in target else [*self.targets, "all", *COMMANDS]
        hint = suggestion(target, known)
        raise Refusal(f"There is no target {target}.{hint} `swiftgq list` names them all.")

    # A run's start and end

    def start(self) -> None:
        outputs = (self.folder / name for name in ("", "runs", "provenance"))
        publish.clear_unfinished(*outputs, *RESULTS.glob("*/*/"), *RESULTS.glob("runs/*/*/"))
        for console in logger.handlers:
            if console.name == "DefaultStreamHandler":  # absent if the user chose a logger plugin
                left = partial(estimate.seconds, self._wanted, self.config)
                self._progress.append(Progress(console.stream, left))
                console.addFilter(self._progress[-1])

    def end(self) -> None:
        for progress in self._progress:
            progress.close()


def _order(wildcards: Any) -> dict[str, Any]:
    folder = RESULTS / "runs" / wildcards.experiment / wildcards.code
    with _plainly():
        return read_order(folder / f"{wildcards.job}.json")


def job_summary(wildcards: Any) -> str:
    order = _order(wildcards)
    runs = sum(len(task["runs"]) for task in order["tasks"].values())
    kind = "tuning run" if order["tuning"] else "run"
    return f"{order['study']}: simulate {runs:,} {kind}{'' if runs == 1 else 's'}"


def job_megabytes(wildcards: Any, attempt: int) -> int:
    order = _order(wildcards)
    results = 3e-6 * order["result_bytes"]  # as rows, as arrays, and on their way to the disk
    return math.ceil(BASE_MEGABYTES + order["megabytes"] + results) * attempt


def job_minutes(wildcards: Any, attempt: int) -> int:
    return math.ceil(2 + SLOW_MACHINE * _order(wildcards)["seconds"] / 60) * attempt
