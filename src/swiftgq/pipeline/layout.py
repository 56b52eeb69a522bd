"""Where runs, tables and figures lie in results/, and a figure's files in the output folder."""

import json
from pathlib import Path
from typing import Any

from swiftgq._support.identity import digest
from swiftgq.pipeline import provenance
from swiftgq.pipeline.store import RESULTS, read_result
from swiftgq.study.declarations import Choice, Figure, Rows, Sweep, Table

TYPESET = ("html", "md", "tex")


def runs_folder(sweep: Sweep, config: Any) -> Path:
    """It is named for the study, or the module, that holds the simulation."""
    module = sweep.simulate.module.removeprefix("swiftgq.").removeprefix("studies.")
    return RESULTS / "runs" / module.partition(".")[0] / digest(provenance.of_sweep(sweep, config))


def table_file(table: Table, config: Any) -> Path:
    kind = "choices" if isinstance(table, Choice) else "tables"
    return RESULTS / kind / table.name / f"{digest(provenance.of_table(table, config))}.npz"


def drawn_folder(figure: Figure, config: Any) -> Path:
    return RESULTS / "figures" / figure.name / digest(provenance.of_figure(figure, config))


def read_text(table: Table, config: Any) -> bytes:
    """CSV for a figure's table, and for any other JSON, which keeps every digit."""
    return read_result(table_file(table, config))[1]["text"].item()


def read_rows(table: Table, config: Any) -> Rows:
    return json.loads(read_text(table, config))


def file_names(name: str, kind: str, config: Any) -> list[str]:
    """A figure's files, within its drawn folder and within the output folder."""
    suffixes = {
        "picture": config.figure_formats,
        "typeset": TYPESET,
        "verdicts": [*sorted({"png", *config.figure_formats}), "html", "md"],
    }
    shown = [f"{name}.{suffix}" for suffix in suffixes[kind]]
    return [*shown, f"{name}.csv", f"runs/{name}.csv.gz", f"provenance/{name}.json"]
