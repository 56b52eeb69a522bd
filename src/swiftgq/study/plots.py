"""The ready figures' plots: a panel for each task, and in it a line for each algorithm."""

import math
from collections.abc import Callable
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from swiftgq import style
from swiftgq.study.view import View

Look = dict[str, Any]  # a line's label, colour and dashes
Lines = list[tuple[pd.DataFrame, Look]]  # those of one panel

_REFERENCE_DASHES = [(0, (1, 2)), (0, (6, 3)), (0, (6, 2, 1, 2)), "-"]


def _literal(words: str) -> str:
    return words.replace("$", r"\$")


def _groups(table: pd.DataFrame, column: str) -> dict[Any, pd.DataFrame]:
    """The rows by a setting's value, which is None where the cells have no such setting."""
    if column not in table:
        return {None: table}
    groups = table.groupby(column, sort=False, dropna=False)
    return {None if pd.isna(value) else value: rows for value, rows in groups}


def _looks(table: pd.DataFrame, view: View) -> dict[Any, Look]:
    colours, lines = dict(view.colours), _groups(table, view.lines)
    if unknown := [line for line in colours if line not in lines]:
        raise ValueError(f"colours names {unknown[0]!r}, which is no {view.lines} of this figure")
    spare = [colour for colour in style.PALETTE if colour not in colours.values()]
    palette, n_dashes = cycle(spare or style.PALETTE), len(style.DASHES)
    return {
        line: {
            "label": _literal(view.label(view.lines, line)) if view.lines in table else "",
            "color": colours.get(line) or next(palette),
            "linestyle": style.DASHES[(i + i // n_dashes) % n_dashes],  # colours come round too
        }
        for i, line in enumerate(lines)
    }


def _references(axes: Axes, panel: Any, view: View, *, upright: bool) -> dict[str, Line2D]:
    labels = dict.fromkeys(label for label, _, _ in view.references)
    dashes = dict(zip(labels, cycle(_REFERENCE_DASHES)))
    draw = axes.axvline if upright else axes.axhline
    return {
        _literal(label): draw(level, color="k", linewidth=0.9, linestyle=dashes[label], zorder=1)
        for label, where, level in view.references
        if where in (None, panel)
    }


def _figure(
    table: pd.DataFrame, view: View, draw: Callable[[Axes, Lines], None], *, sideways: bool = False
) -> Figure:
    """The panels, references and legend. A `sideways` panel names its lines on the left."""
    groups, looks = _groups(table, view.panels), _looks(table, view)
    height = 1.1 + 0.3 * len(looks) if sideways else 2.8
    n_rows = math.ceil(len(groups) / 3)
    n_columns = math.ceil(len(groups) / n_rows)
    figure, grid = style.panels(n_rows, n_columns, 3 + 1.8 / n_columns, height, sharey=sideways)
    keys = {} if sideways else {look["label"]: Line2D([], [], **look) for look in looks.values()}
    for axes, (panel, rows) in zip(grid.flat, groups.items(), strict=False):
        lines = _groups(rows, view.lines)
        draw(axes, [(lines.get(line, rows[:0]), look) for line, look in looks.items()])
        keys |= _references(axes, panel, view, upright=sideways)
        if view.panels in table:
            axes.set_title(_literal(view.label(view.panels, panel)))
        if view.log_y:
            axes.set(**{"xscale" if sideways else "yscale": "log"})
        axes.set_xlabel(_literal(view.heading(view.x or view.y[0])))
    for axes in () if sideways else grid[:, 0]:
        axes.set_ylabel(_literal(view.heading(view.y[0])))
    for axes in grid.flat[len(groups) :]:
        axes.remove()
    if unseen := [label for label, _, _ in view.references if _literal(label) not in keys]:
        raise ValueError(f"the reference {unseen[0]!r} is for none of the panels {list(groups)}")
    keys.pop("", None)
    if keys:
        figure.legend(keys.values(), keys, loc="outside right center", handlelength=3)
    return figure


def _note_diverged(axes: Axes, lines: Lines) -> None:
    notes = [
        style.with_diverged(look["label"], rows)
        for rows, look in lines
        if rows["diverged_runs"].any()
    ]
    corner: dict[str, Any] = {"ha": "right", "va": "bottom", "transform": axes.transAxes}
    axes.text(0.98, 0.02, "\n".join(notes), size="small", color=style.GREY, **corner)


def curves(table: pd.DataFrame, view: dict[str, Any]) -> Figure:
    shown = View(**view)

    def draw(axes: Axes, lines: Lines) -> None:
        for rows, look in lines:
            if len(rows):
                style.curve(axes, rows, str(shown.x), shown.y[0], **look)
        _note_diverged(axes, lines)
        axes.locator_params("x", nbins=4)

    figure = _figure(table, shown, draw)
    style.footnote(figure, shown.method(list(table["runs"]), "bands"))
    return figure


def sensitivity(table: pd.DataFrame, view: dict[str, Any]) -> Figure:
    shown = View(**view)
    x, (y,) = str(shown.x), shown.y
    values = table[x].dropna()
    table = table.assign(**{flag: table.get(flag, False) for flag in ("selected", "at_edge")})
    is_numeric = pd.api.types.is_numeric_dtype(values)

    def draw(axes: Axes, lines: Lines) -> None:
        for rows, look in lines:
            for level in rows.loc[rows[x].isna(), y]:  # an algorithm without that setting
                axes.axhline(level, **look)
            rows = rows.dropna(subset=x)
            if len(rows):
                style.tuned(axes, rows.sort_values(x) if is_numeric else rows, x, y, **look)
            inner = rows[rows["selected"] & ~rows["at_edge"]]
            axes.plot(inner[x], inner[y], "o", color=look["color"], zorder=4)
        if is_numeric and 0 < 20 * values.min() < values.max():
            axes.set_xscale("log")

    figure = _figure(table, shown, draw)
    note = shown.method(list(table["runs"]), "bands")
    selected = "; ● selected" if table["selected"].any() else ""
    style.footnote(figure, note + selected + style.marks_note(table))
    return figure


def scores(table: pd.DataFrame, view: dict[str, Any]) -> Figure:
    shown = View(**view)
    (y,) = shown.y

    def draw(axes: Axes, lines: Lines) -> None:
        for place, (rows, look) in enumerate(lines):
            for _, row in rows.iterrows():
                mark = "^" if row.get("at_edge") else "o"
                axes.plot([row[f"{y}_low"], row[f"{y}_high"]], [place, place], color=look["color"])
                axes.plot(row[y], place, mark, color=look["color"])
                if row["diverged_runs"]:
                    lost = f"{row['diverged_runs']} of {row['runs']} diverged"
                    across = axes.get_yaxis_transform()
                    axes.text(0.02, place - 0.15, lost, size="x-small", transform=across)
        axes.set_yticks(range(len(lines)), [look["label"] for _, look in lines])
        axes.set_ylim(len(lines) - 0.5, -0.5)
        axes.locator_params("x", nbins=5)

    figure = _figure(table, shown, draw, sideways=True)
    edges = style.marks_note(table.filter(["at_edge"]))
    style.footnote(figure, shown.method(list(table["runs"]), "bars") + edges)
    return figure
