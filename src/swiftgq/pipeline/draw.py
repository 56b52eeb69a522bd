"""The job that draws a figure's files into their folder in results/."""

import json
import shutil
from io import BytesIO
from pathlib import Path
from typing import Any

import fontTools.subset  # noqa: F401  (with the backends: named, so that jobs start with them)
import matplotlib.backends.backend_agg
import matplotlib.backends.backend_pdf  # noqa: F401
import pandas as pd
from matplotlib.figure import Figure as Picture
from matplotlib.legend import Legend
from matplotlib.lines import Line2D

from swiftgq import style
from swiftgq._support.text import PREVIEW
from swiftgq.pipeline import Refusal, claims, provenance, tabulate
from swiftgq.pipeline.catalogue import Catalogue
from swiftgq.pipeline.config import Config, read
from swiftgq.pipeline.layout import TYPESET, Layout
from swiftgq.pipeline.store import read_result, write_bytes
from swiftgq.study.declarations import Figure, Table

DPI = 150
SQUEEZE = 0.8  # text keeps its size until a figure is narrower than this share of its own width


def _plot(figure: Figure, table: pd.DataFrame, config: Config) -> Any:
    offered = {"settings": figure.study.settings_in(config), "preview": config.preview}
    drawn = figure.plot.call(table.copy(), offered=offered)
    typeset = figure.kind == "typeset"
    texts = isinstance(drawn, list | tuple) and [type(text) for text in drawn] == [str] * 3
    if not (texts if typeset else isinstance(drawn, Picture)):
        wanted = "three texts: HTML, Markdown and LaTeX" if typeset else "a matplotlib Figure"
        raise Refusal(f"{figure.plot} must return {wanted}, not {drawn!r:.100}.")
    return drawn


def _save(picture: Picture, formats: list[str], dpi: float, record: str) -> dict[str, bytes]:
    """Each format, carrying its provenance and no date."""
    metadata: dict[str, dict[str, Any]] = {
        "png": {"Description": record},
        "pdf": {"CreationDate": None, "Subject": record},
        "svg": {"Date": None, "Description": record},
    }
    files = {}
    for suffix in dict.fromkeys(["png", *formats]):  # the report shows the PNG
        file, resolution = BytesIO(), dpi if suffix == "png" else 2 * dpi
        picture.savefig(file, format=suffix, dpi=resolution, metadata=metadata[suffix])
        picture.set_layout_engine("none")  # the same layout, not worked out again
        files[suffix] = file.getvalue()
    return files


def _lines(picture: Picture) -> list[Line2D]:
    """The plotted lines and their keys, whose sizes a plot may have set in points."""
    keys = [line for legend in picture.findobj(Legend) for line in legend.findobj(Line2D)]
    return [*keys, *(line for axes in picture.axes for line in axes.lines)]


def _pictures(figure: Figure, table: pd.DataFrame, config: Config, record: str) -> dict[str, bytes]:
    with style.applied(config.figure_font):
        picture = _plot(figure, table, config)
    width, height = picture.get_size_inches()
    scale = 1 if config.figure_width == "auto" else config.figure_width / width
    text_scale = min(scale / SQUEEZE, 1)
    with style.applied(config.figure_font, text_scale):
        if text_scale < 1:
            original, picture = picture, _plot(figure, table, config)
            for line, small in zip(_lines(original), _lines(picture), strict=True):
                small.set_linewidth(line.get_linewidth() * text_scale)
                small.set_markersize(line.get_markersize() * text_scale)
        picture.set_size_inches(width * scale, height * max(scale, text_scale))
        if config.preview:
            title = "\n".join(filter(None, [PREVIEW, picture.get_suptitle()]))
            picture.suptitle(title, color="firebrick")
        return _save(picture, config.figure_formats, DPI if scale >= 1 else 2 * DPI, record)


def _runs(table: Table, layout: Layout) -> dict[str, bytes]:
    stored = read_result(layout.table_file(table))[1]
    return {f"runs/{table.name}.csv.gz": stored["runs"].tobytes()}


def _verdict_files(catalogue: Catalogue, tests: pd.DataFrame, layout: Layout) -> dict[str, bytes]:
    verdicts = pd.DataFrame(claims.rows(catalogue.claims, tests.to_dict("records"), layout.config))
    html, markdown = claims.typeset(verdicts, layout.config.preview)
    files = {
        "claims.html": html.encode(),
        "claims.md": markdown.encode(),
        "claims.csv": tabulate.as_csv(verdicts),
        "claim_tests.csv": tabulate.as_csv(tests),
    }
    for claim in catalogue.claims:
        files |= _runs(claim, layout)
    return files


def _figure_files(
    figure: Figure, table: pd.DataFrame, layout: Layout, record: str
) -> dict[str, bytes]:
    if figure.kind == "typeset":
        texts = _plot(figure, table, layout.config)
        shown = {suffix: text.encode() for suffix, text in zip(TYPESET, texts, strict=True)}
    else:
        shown = _pictures(figure, table, layout.config, record)
    shown["csv"] = tabulate.as_csv(table)
    files = {f"{figure.name}.{suffix}": content for suffix, content in shown.items()}
    return files | _runs(figure, layout)


def main(config_file: str, output: str, name: str, *studies: str) -> None:
    catalogue, folder = Catalogue(studies), Path(output)
    figure, layout = catalogue.figures[name], Layout(read(Path(config_file)))
    record = layout.of_figure(figure)
    provenance.require_unchanged(folder.name, record)

    table = tabulate.read(figure, layout)
    shown = record | {"files": layout.file_names(figure)}
    if figure.finding:
        offered = {"settings": figure.study.settings_in(layout.config)}
        shown["finding"] = str(figure.finding.call(table.copy(), offered=offered))
    if figure.kind == "verdicts":
        files = _verdict_files(catalogue, table, layout)
    else:
        files = _figure_files(figure, table, layout, json.dumps(shown))
    files[f"provenance/{name}.json"] = f"{json.dumps(shown, indent=1)}\n".encode()
    tabulate.require_fresh(folder.name, record, figure.plot)

    unfinished = folder.with_suffix(".unfinished")
    shutil.rmtree(unfinished, ignore_errors=True)
    for file, content in files.items():
        write_bytes(unfinished / file, content)
    unfinished.rename(folder)
