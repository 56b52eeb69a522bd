"""Figures of the families of traces."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from swiftgq import style
from swiftgq.studies.prediction import PAPER_LAMBDA
from swiftgq.studies.traces import DOMAINS, TRACES

# Tree Backup and Retrace coincide for a greedy target, so one is wide and the other dotted over it.
_LINES: dict[str, dict[str, Any]] = {
    "none": {"color": style.BLUE, "label": "the paper's trace: κ = 1"},
    "tree_backup": {
        "color": style.ORANGE,
        "linewidth": 4,
        "label": "Tree Backup: κ = π",
        "zorder": 1,
    },
    "retrace": {"color": "black", "linestyle": ":", "label": "Retrace: κ = min(1, π/μ)"},
    "importance": {
        "color": style.GREEN,
        "linestyle": "--",
        "label": "importance sampling: κ = π/μ",
    },
}
_STRETCHED = lambda x: -np.log(np.maximum(1.02 - x, 1e-9)), lambda y: 1.02 - np.exp(-y)
_FORMS = {
    False: ("semi-gradient", style.PURPLE, "s", -0.15),
    True: ("gradient", "black", "o", 0.15),
}


def stability(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 2, width=4.2, height=3.5)
    for axes, (domain, results) in zip(row, table.groupby("domain", sort=False), strict=True):
        for trace, rows in results.groupby("trace", sort=False):
            axes.plot(rows["lambda"], rows["max_eigenvalue"], **_LINES[str(trace)])
        top = 1.35 * abs(results["max_eigenvalue"].max())
        axes.axhspan(0, top, color=style.RED, alpha=0.07, linewidth=0)
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.axvline(PAPER_LAMBDA, color=style.GREY, linewidth=0.8, linestyle="-.")
        axes.annotate("unstable", (0.1, 0), (0, 4), textcoords="offset points")
        axes.annotate("stable", (0.1, 0), (0, -4), textcoords="offset points", va="top")
        axes.set_xscale("function", functions=_STRETCHED)
        axes.set(xlabel="λ (trace decay; stretched near 1)", xlim=(0, 1), ylim=(None, top))
        axes.set_xticks([0, 0.5, 0.8, 0.9, 0.95, 0.99, 1])
        axes.xaxis.set_major_formatter("{x:g}")
        axes.set_title(style.DOMAINS[str(domain)])
    row[0].set_ylabel("Largest real part of an eigenvalue")
    row[0].legend(loc="lower left")
    style.footnote(figure, f"exact, at σ = 0; the vertical line is the paper's λ = {PAPER_LAMBDA}")
    return figure


def _point(axes: Axes, row: pd.Series, y: float) -> None:
    _, colour, marker, shift = _FORMS[row["gradient"]]
    hollow = row["gradient"] and row["step_size_ratio"] == 0
    face = "white" if hollow else colour
    axes.hlines(y + shift, row["rmsve_low"], row["rmsve_high"], color=colour)
    axes.plot(row["rmsve"], y + shift, marker, color=colour, mfc=face, mec=colour, mew=1, ms=5)
    marks = {"*": row["at_edge"], "†": row["diverged_runs"] > 0}
    text = "".join(mark for mark, shown in marks.items() if shown)
    axes.annotate(text, (row["rmsve_high"], y + shift), (4, -3), textcoords="offset points")


def baselines(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 3, width=3.4, height=3.7, sharey=True)
    methods = sorted(
        set(zip(table["trace"], table["sigma"], strict=True)),
        key=lambda method: (list(TRACES).index(method[0]), method[1]),
    )
    for axes, domain in zip(row, DOMAINS, strict=True):
        results = table[table["domain"] == domain]
        for y in range(0, len(methods), 2):
            axes.axhspan(y - 0.5, y + 0.5, color="0.95", linewidth=0, zorder=0)
        axes.axvline(
            results["initial_rmsve"].iloc[0], color=style.GREY, linestyle="--", linewidth=1
        )
        for _, result in results.iterrows():
            _point(axes, result, methods.index((result["trace"], result["sigma"])))
        axes.set(xscale="log", xlabel="RMSVE (value error; less is better)")
        axes.set_title(style.DOMAINS[domain])
        if results["initial_rmsve"].max() < 100 * results["rmsve"].min():
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    names = [
        f"The paper's trace, σ = {sigma:g}"
        if trace == "none"
        else TRACES[trace].replace("imp", "Imp")
        for trace, sigma in methods
    ]
    row[0].set_yticks(range(len(methods)), names)
    row[0].set_ylim(len(methods) - 0.5, -0.5)
    keys = [
        Line2D([], [], ls="", color=c, marker=m, label=f"{n} form")
        for n, c, m, _ in _FORMS.values()
    ]
    keys += [
        Line2D(
            [],
            [],
            ls="",
            marker="o",
            mfc="white",
            mec="black",
            mew=1,
            label="gradient form, best at η = 0",
        ),
        Line2D([], [], color=style.GREY, linestyle="--", label="before learning"),
    ]
    notes = ["GQ(σ,λ) is the gradient form of the paper's trace"]
    notes += [f"geometric mean of {table['runs'].iloc[0]} runs", "bars: 95% interval"]
    if table["at_edge"].any():
        notes.append("* selected at the edge of a grid")
    if table["diverged_runs"].any():
        notes.append("† some runs diverged")
    below: dict[str, Any] = {"loc": "outside lower center", "title_fontsize": "small"}
    figure.legend(handles=keys, title="; ".join(notes), ncols=len(keys), **below)
    return figure
