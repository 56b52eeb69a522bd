"""What the rules ask: which files a table needs, whether a figure is current, what a job costs."""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from swiftgq.identity import digest
from swiftgq.pipeline import layout, provenance
from swiftgq.pipeline.config import FIGURES, TABLES, VERDICTS, ConfigError, check, settings_of
from swiftgq.pipeline.store import RESULTS, Store, experiment_name, write_text
from swiftgq.study.declarations import Choice, Figure, Sweep, Table

BASE_MEGABYTES = 600  # Python, numba and a compilation
SLOW_MACHINE = 5  # a cluster job asks for this many times its estimate
_REPORTING = any(argument.partition("=")[0] == "--report" for argument in sys.argv)


class Plan:
    figures = FIGURES
    tables = TABLES.values()
    experiments = sorted(
        {experiment_name(str(sweep.simulate)) for table in tables for sweep in table.sweeps()}
    )

    def __init__(self, given: dict[str, Any], wait_for: Callable[[str], object]) -> None:
        """`wait_for` is given a choice's name, and raises until its checkpoint has run."""
        try:
            self.config = check(given)
        except ConfigError as error:
            raise SystemExit(str(error)) from None
        self._wait_for = wait_for
        self._store = cache(Store)
        self._sweep_files = cache(self._plan_sweep)
        self.request = cache(self._request)

    def caption(self, figure: Figure) -> str:
        return f"{figure.source}. {figure.caption(settings_of(figure.study, self.config))}"

    def config_file(self) -> str:
        """The checked config, where jobs can read it."""
        path = RESULTS / "configs" / f"{digest(self.config.model_dump())}.json"
        write_text(path, self.config.model_dump_json(indent=2))
        return path.as_posix()

    def table_path(self, table: Table) -> str:
        return layout.table_path(table, self.config).as_posix()

    def _plan_sweep(self, sweep: Sweep) -> list[str]:
        store, config = self._store(str(sweep.simulate)), self.config
        return store.files(sweep, *layout.planned(sweep, config), config.seed, config.job_seconds)

    def table_inputs(self, table: Table) -> Callable[[Any], list[str]]:
        """An input function, so that only the tables that a target needs are planned."""

        def inputs(wildcards: Any) -> list[str]:
            for parent in table.parents():
                if isinstance(parent, Choice):
                    self._wait_for(parent.name)
            runs = {file for sweep in table.sweeps() for file in self._sweep_files(sweep)}
            return [*sorted(runs), *map(self.table_path, table.parents())]

        return inputs

    def figure_paths(self, figure: Figure) -> list[str]:
        return [path.as_posix() for path in layout.figure_paths(figure, self.config)]

    def figure_key(self, figure: Figure) -> str:
        return digest(provenance.of_figure(figure, self.config, FIGURES))

    def provenance(self, figure: Figure) -> str:
        """For the report, which would show each quotation mark with a backslash."""
        return json.dumps(provenance.of_figure(figure, self.config, FIGURES)).replace('"', "")

    def shown_in(self, figure: Figure) -> list[str]:
        others = (other for other in FIGURES if figure is VERDICTS and other is not VERDICTS)
        return [path for other in others for path in self.figure_paths(other)]

    def _request(self, figure: Figure) -> tuple[str, bool]:
        """A file for the figure's rule to depend on, and whether it has been renewed.

        It is renewed unless a receipt shows that these very files came from these very inputs.
        """
        receipt = layout.receipt_path(figure, self.config)
        path = receipt.with_suffix(".request")
        wanted = layout.receipt(figure, self.config, self.figure_key(figure))
        if path.is_file() and receipt.is_file() and receipt.read_bytes() == wanted.encode():
            return path.as_posix(), False
        if _REPORTING:  # it would show old figures under new captions
            raise SystemExit(
                f"{figure.name} is not up to date in {self.config.output_dir}: run Snakemake "
                "first, and give the report the same targets and config."
            )
        write_text(path, str(time.time_ns()))
        renewed = path.stat().st_mtime
        for output in filter(Path.is_file, layout.figure_paths(figure, self.config)):
            if output.stat().st_mtime >= renewed:  # dated by a clock that runs ahead
                os.utime(output, (renewed - 1, renewed - 1))
        return path.as_posix(), True


def _estimate(order: str, name: str) -> float:
    return json.loads(Path(order).read_bytes())[name]


def job_megabytes(wildcards: Any, input: Any, attempt: int) -> int:
    return math.ceil(BASE_MEGABYTES + _estimate(input.order, "megabytes")) * attempt


def job_minutes(wildcards: Any, input: Any, attempt: int) -> int:
    return math.ceil(2 + SLOW_MACHINE * _estimate(input.order, "seconds") / 60) * attempt
