"""The one style of all the figures, and the marks that they share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
)
FONT = "DejaVu Sans"
GREY = "#555555"
PALETTE = [BLUE, RED, GREEN, PURPLE, ORANGE, SKY]
DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (9, 2))]  # apart in grey too
SIGMA = "σ (sampling degree)"
INTERVAL = "bands: 95% interval of the mean"

_RC = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "swiftgq",  # the same ids every time
}
_SIZES = sns.plotting_context("paper") | {  # in points
    "axes.labelpad": 4,
    "axes.titlepad": 6,
    "figure.labelsize": 8,
    "figure.titlesize": 10,
    "legend.fontsize": 7.5,
    "xtick.major.pad": 3.5,
    "ytick.major.pad": 3.5,
}


@contextmanager
def applied(font: str = FONT, scale: float = 1) -> Iterator[None]:
    """The style, for figures made and saved in this block. `scale` multiplies text and lines."""
    fonts: dict[str, Any] = {"font.family": list(dict.fromkeys([font, FONT]))}
    if font != FONT:
        faces = {"rm": font, "it": f"{font}:italic", "bf": f"{font}:bold", "cal": font}
        fonts |= {"mathtext.fontset": "custom"} | {f"mathtext.{k}": v for k, v in faces.items()}
    sizes = {name: size * scale for name, size in _SIZES.items()}
    with matplotlib.style.context(["default", sns.axes_style("ticks"), _RC, fonts, sizes]):
        yield


def panels(
    rows: int, columns: int, width: float = 3.6, height: float = 3, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) array of axes; the sizes are of one panel, in inches."""
    figure = Figure((width * columns, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def footnote(figure: Figure, text: str) -> None:
    figure.supxlabel(text[0].upper() + text[1:], color=GREY)


def power(value: float) -> str:
    """10⁻³ or 2⁻⁶ where that is exact."""
    for base in 10, 2:
        exponent = np.log(value) / np.log(base) if value > 0 else 0.5
        if abs(exponent - round(exponent)) < 1e-6 and round(exponent):
            return f"${base}^{{{round(exponent)}}}$"
    return f"{value:g}"


def with_diverged(label: str, rows: pd.DataFrame) -> str:
    """The rows are of the same runs or, if their counts differ, of one setting each."""
    counts = rows[["runs", "diverged_runs"]].astype(int)
    runs, diverged = counts.iloc[0] if len(counts.drop_duplicates()) == 1 else counts.sum()
    return f"{label} ({diverged} of {runs} diverged)" if diverged else label


def curve(axes: Axes, rows: pd.DataFrame, x: str, y: str, label: str, **style: Any) -> None:
    """A line, with the band of the columns `y_low` and `y_high` where there is one."""
    style.setdefault("marker", "o" if len(rows) == 1 else None)
    (line,) = axes.plot(rows[x], rows[y], label=with_diverged(label, rows), **style)
    if f"{y}_low" in rows:
        band = rows[f"{y}_low"], rows[f"{y}_high"]
        axes.fill_between(rows[x], *band, color=line.get_color(), alpha=0.2, linewidth=0)


def swept(axes: Axes, rows: pd.DataFrame, x: str, y: str, label: str, **style: Any) -> None:
    """A `curve` whose points are different settings, crossed where some of their runs diverged."""
    curve(axes, rows.assign(diverged_runs=0), x, y, label, **style)
    crossed, colour = rows[rows["diverged_runs"] > 0], axes.lines[-1].get_color()
    marks: dict[str, Any] = {"color": colour, "marker": "x", "markeredgewidth": 1, "linestyle": ""}
    axes.plot(crossed[x], crossed[y], **marks)
    if len(lost := crossed.loc[crossed[y].isna(), x]):  # with no value, the cross lies on the axis
        axes.plot(lost, 0 * lost, transform=axes.get_xaxis_transform(), clip_on=False, **marks)


def tuned(axes: Axes, rows: pd.DataFrame, x: str, y: str, label: str, **style: Any) -> None:
    """A `swept` curve of tuned points, with a triangle on those that are `at_edge` of a grid."""
    swept(axes, rows, x, y, label, **style)
    edge, colour = rows[rows["at_edge"]], axes.lines[-1].get_color()
    axes.plot(edge[x], edge[y], "^", color=colour, markersize=5, zorder=4)


def marks_note(table: pd.DataFrame) -> str:
    """The end of a footnote, which explains the marks that `tuned` made."""
    notes = {"at_edge": "▲ tuned to the edge of its grid", "diverged_runs": "× some runs diverged"}
    return "".join(f"; {note}" for column, note in notes.items() if np.any(table.get(column)))


def sigma_style(sigma: float) -> dict[str, Any]:
    """σ = 0, σ = 1 and dynamic σ look the same in every figure."""
    if sigma in (0, 1):
        ends = {"color": RED, "linestyle": "--", "zorder": 3} if sigma else {"color": BLUE}
        return {"label": f"σ = {sigma:g}"} | ends
    return {"label": f"dynamic σ ≈ {sigma:g}", "color": GREEN, "linestyle": "-."}


def heatmap(
    axes: Axes,
    rows: pd.DataFrame,
    x: str,
    y: str,
    value: str,
    scale: float,
    spec: str,
    **options: Any,
) -> None:
    """Annotated cells, with y rising upwards. A dagger marks cells in which runs diverged."""
    values, diverged = (
        rows.pivot(index=y, columns=x, values=v)[::-1] for v in (value, "diverged_runs")
    )
    text = values.map(lambda v: format(v * scale, spec).replace("-", "−")) + diverged.map(
        lambda n: "†" if n else ""
    )
    options = {"cmap": "viridis", "cbar": False, "annot_kws": {"size": "small"}} | options
    sns.heatmap(values, ax=axes, annot=text, fmt="", **options)
    axes.tick_params(length=0, labelrotation=0)
