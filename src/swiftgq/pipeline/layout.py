"""Where runs, tables and figures lie in results/, and a figure's files in the output folder."""

import json
from functools import cache, partial
from pathlib import Path

from swiftgq._support.identity import digest
from swiftgq.pipeline import RESULTS, provenance, sweeps
from swiftgq.pipeline.config import Config
from swiftgq.pipeline.store import read_result
from swiftgq.study.declarations import Choice, Figure, Rows, Sweep, Table

TYPESET = ("html", "md", "tex")


class Undecided(Exception):
    """A name covers cells that follow from this choice, which has not been made yet."""

    def __init__(self, choice: Choice) -> None:
        self.choice = choice


class Layout:
    """The names of one config's results. Those that wait for a choice raise `Undecided`."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.extent = cache(partial(sweeps.extent, config=config, rows_of=self.rows))
        cells_of = cache(self._cells_digest)
        self.of_table = cache(partial(provenance.of_table, config=config, cells_of=cells_of))
        self.of_figure = cache(partial(provenance.of_figure, config=config, cells_of=cells_of))

    def _cells_digest(self, sweep: Sweep) -> str:
        """It leaves out their order, which for cells made from a set differs between processes."""
        cells, runs = self.extent(sweep)
        return digest([sorted(json.dumps(cell) for cell in cells), runs, sweep.tuning])

    def rows(self, choice: Choice) -> Rows:
        try:
            return json.loads(read_result(self.table_file(choice))[1]["text"].item())
        except FileNotFoundError:
            raise Undecided(choice) from None

    def runs_folder(self, sweep: Sweep) -> Path:
        """It is named for the study, or the module, that holds the simulation."""
        module = sweep.simulate.module.removeprefix("swiftgq.").removeprefix("studies.")
        record = provenance.of_runs(str(sweep.simulate), sweep.study.files(sweep.data, self.config))
        return RESULTS / "runs" / module.partition(".")[0] / digest(record)

    def table_file(self, table: Table) -> Path:
        kind = "choices" if isinstance(table, Choice) else "tables"
        return RESULTS / kind / table.name / f"{digest(self.of_table(table))}.npz"

    def drawn_folder(self, figure: Figure) -> Path:
        return RESULTS / "figures" / figure.name / digest(self.of_figure(figure))

    def is_tabulated(self, table: Table) -> bool:
        try:
            return self.table_file(table).exists()
        except Undecided:
            return False

    def is_drawn(self, figure: Figure) -> bool:
        try:
            return self.drawn_folder(figure).exists()
        except Undecided:
            return False

    def file_names(self, figure: Figure) -> list[str]:
        """A figure's files, within its drawn folder and within the output folder."""
        if figure.kind == "verdicts":
            runs = (f"runs/{claim}.csv.gz" for claim in figure.inputs)
            shown = ["claims.md", "claims.html", "claims.csv", "claim_tests.csv"]
            return [*shown, *runs, "provenance/claims.json"]
        return self.files_of_kind(figure.kind, figure.name)

    def files_of_kind(self, kind: str, name: str) -> list[str]:
        """The files of a picture, or of a typeset table, of this name."""
        suffixes = self.config.figure_formats if kind == "picture" else TYPESET
        shown = [f"{name}.{suffix}" for suffix in suffixes]
        return [*shown, f"{name}.csv", f"runs/{name}.csv.gz", f"provenance/{name}.json"]
