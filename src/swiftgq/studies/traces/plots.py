"""Figures of the families of traces."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from swiftgq import style
from swiftgq.domains import TITLES
from swiftgq.studies.traces import PAPER_LAMBDA

LAMBDA = "λ (trace decay)"

# Tree Backup and Retrace coincide for a greedy target, so one is wide and the other dotted over it.
LINES: dict[str, dict[str, Any]] = {
    "none": {"label": "GQ(σ,λ)'s trace", "color": style.BLUE},
    "tree_backup": {"label": "Tree Backup", "color": style.ORANGE, "linewidth": 3.5, "zorder": 1},
    "retrace": {"label": "Retrace", "color": "black", "linestyle": ":"},
    "importance": {"label": "Importance sampling", "color": style.PURPLE, "linestyle": "--"},
}


def trace_stability(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 2)
    for axes, (domain, results) in zip(row, table.groupby("domain", sort=False), strict=True):
        for trace, rows in results.groupby("trace", sort=False):
            axes.plot(rows["lambda"], rows["max_eigenvalue"], **LINES[str(trace)])
        top = 1.35 * abs(results["max_eigenvalue"].max())
        axes.axhspan(0, top, color=style.RED, alpha=0.07, linewidth=0)
        axes.axhline(0, color=style.GREY, linewidth=0.8)
        axes.axvline(PAPER_LAMBDA, color=style.GREY, linewidth=0.8, linestyle="-.")
        axes.annotate("unstable", (0.03, 0), (0, 4), textcoords="offset points")
        axes.annotate("stable", (0.03, 0), (0, -4), textcoords="offset points", va="top")
        axes.set(title=TITLES[str(domain)], xlabel=LAMBDA, xlim=(0, 1.01), ylim=(None, top))
    row[0].set_ylabel("Largest real part of an eigenvalue")
    row[0].legend(loc="lower left")
    style.footnote(figure, f"exact, at σ = 0; the vertical line is the paper's λ = {PAPER_LAMBDA}")
    return figure


def _line(trace: str, sigma: float) -> dict[str, Any]:
    if trace != "none":
        return LINES[trace]
    return style.sigma_style(sigma) | {"label": f"{LINES[trace]['label']}, σ = {sigma:g}"}


def off_policy_baselines(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 3, width=2.9, height=3.5)
    for axes, (domain, results) in zip(row, table.groupby("domain", sort=False), strict=True):
        for _, rows in results.groupby(["trace", "sigma"], sort=False):
            line = _line(rows["trace"].iloc[0], rows["sigma"].iloc[0])
            style.tuned(axes, rows, "lambda", "rmsve", **line)
        start = results["initial_rmsve"].iloc[0]
        axes.axhline(start, color=style.GREY, linewidth=0.8, label="Before learning")
        axes.set(title=TITLES[str(domain)], xlabel=LAMBDA, yscale="log")
        if start < 100 * results["rmsve"].min():
            axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    row[0].set_ylabel("RMSVE (value error; less is better)")
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    method = f"geometric mean of {table['runs'].iloc[0]} runs; bands: 95% interval"
    caution = "The first two domains have no rewards, which flatters σ > 0"
    style.footnote(figure, f"{method}{style.marks_note(table)}\n{caution}")
    return figure
