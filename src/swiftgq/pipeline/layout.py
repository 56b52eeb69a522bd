"""Where tables, figures and their records go."""

import hashlib
import json
from pathlib import Path
from typing import Any

from swiftgq.identity import digest
from swiftgq.pipeline import provenance
from swiftgq.pipeline.config import VERDICTS, settings_of
from swiftgq.pipeline.store import RESULTS, read_result
from swiftgq.study.declarations import Cell, Figure, Sweep, Table


def table_path(table: Table, config: Any) -> Path:
    return RESULTS / "tables" / table.name / f"{digest(provenance.of_table(table, config))}.npz"


def read_table(table: Table, config: Any) -> bytes:
    """The table's text: JSON for a choice, which keeps every digit, and CSV for the others."""
    return read_result(table_path(table, config))["text"].item()


def read_choice(choice: Table, config: Any) -> list[dict[str, Any]]:
    return json.loads(read_table(choice, config))


def planned(sweep: Sweep, config: Any) -> tuple[list[Cell], int]:
    settings = settings_of(sweep.study, config)
    chosen = {key: read_choice(choice, config) for key, choice in sweep.after.items()}
    return sweep.cells(settings, **chosen), sweep.runs(settings)


def file_names(figure: Figure) -> list[str]:
    if figure is VERDICTS:
        return ["claims.html", "README.md", "claims.csv"]
    suffixes = ("html", "md", "tex") if figure.typeset else ("png", "pdf")
    return [f"{figure.name}.{suffix}" for suffix in (*suffixes, "csv")]


def figure_paths(figure: Figure, config: Any) -> list[Path]:
    """The figure's files, and last its provenance."""
    names = [*file_names(figure), f"provenance/{figure.name}.json"]
    return [Path(config.output_dir, name) for name in names]


def receipt_path(figure: Figure, config: Any) -> Path:
    return RESULTS / "receipts" / digest(config.output_dir) / f"{figure.name}.txt"


def receipt(figure: Figure, config: Any, key: str) -> str:
    """Ties the files in the output folder, byte for byte, to the inputs with this digest.

    Receipts are not in git, so a figure that came with a clone is never taken as computed.
    """
    contents = (
        path.read_bytes() if path.is_file() else b"" for path in figure_paths(figure, config)
    )
    return digest([key, *(hashlib.sha256(content).hexdigest() for content in contents)])
