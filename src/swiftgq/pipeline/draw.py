"""The plotting job: python -m swiftgq.pipeline.draw CONFIG.json NAME KEY"""

import io
import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from swiftgq import style
from swiftgq.files import replacing
from swiftgq.pipeline import layout, provenance
from swiftgq.pipeline.config import FIGURES, check, settings_of
from swiftgq.pipeline.store import write_text
from swiftgq.text import PREVIEW

DPI = 150


def _render(picture: Any, record: str, preview: bool) -> list[bytes]:
    """PNG and PDF, carrying their provenance and no date."""
    if preview:
        title = "\n".join(filter(None, [PREVIEW, picture.get_suptitle()]))
        picture.suptitle(title, color="firebrick")
    png, pdf = io.BytesIO(), io.BytesIO()
    picture.savefig(png, format="png", dpi=DPI, metadata={"Description": record})
    picture.set_layout_engine("none")  # the same layout, not worked out again
    picture.savefig(
        pdf, format="pdf", dpi=2 * DPI, metadata={"CreationDate": None, "Subject": record}
    )
    return [png.getvalue(), pdf.getvalue()]


def main(config_file: str, name: str, key: str) -> None:
    config = check(json.loads(Path(config_file).read_bytes()))
    (figure,) = (figure for figure in FIGURES if figure.name == name)
    record = provenance.of_figure(figure, config, FIGURES)
    provenance.require_unchanged(key, record)

    table = layout.read_table(figure, config)
    offered = {
        "settings": settings_of(figure.study, config),
        "preview": config.preview,
        "config": config,
    }
    drawn = figure.plot.call(pd.read_csv(io.BytesIO(table)), offered=offered)
    if isinstance(drawn, list):  # a text for each file
        contents = [text.encode() for text in drawn]
    else:
        contents = _render(drawn, json.dumps(record), config.preview)
    contents += [table, f"{json.dumps(record, indent=1)}\n".encode()]
    for path, content in zip(layout.figure_paths(figure, config), contents, strict=True):
        with replacing(path) as file:
            file.write(content)
    write_text(layout.receipt_path(figure, config), layout.receipt(figure, config, key))


if __name__ == "__main__":
    with style.applied():
        main(*sys.argv[1:])
