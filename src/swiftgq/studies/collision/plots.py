"""The best error against λ."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from swiftgq import style

# Some algorithms coincide on this task, so one of each group is wide and the others lie over it.
LINES: dict[str, dict[str, Any]] = {
    "emphatic_td": {"label": "Emphatic TD", "color": style.RED},
    "td": {"label": "TD", "color": style.SKY, "linewidth": 3.5, "zorder": 1},
    "gtd": {"label": "GTD", "color": style.PURPLE, "linestyle": "--"},
    "tdrc": {"label": "TDRC", "color": style.GREY, "linestyle": (0, (4, 4)), "linewidth": 0.9},
    "v_trace": {"label": "V-trace", "color": "black", "linestyle": ":"},
    "tree_backup": {"label": "Tree Backup", "color": style.ORANGE, "linewidth": 3.5, "zorder": 1},
}


def _line(algorithm: str, sigma: float) -> dict[str, Any]:
    if algorithm in LINES:
        return LINES[algorithm]
    return style.sigma_style(sigma) | {"label": f"GQ(σ,λ), σ = {sigma:g}"}


def collision(table: pd.DataFrame) -> Figure:
    figure, ((axes,),) = style.panels(1, 1, width=6, height=3.8)
    for algorithm, rows in table.groupby("algorithm", sort=False):
        line = _line(str(algorithm), rows["sigma"].iloc[0])
        style.tuned(axes, rows, "lambda", "rmsve", **line)
    start = table["initial_rmsve"].iloc[0]
    axes.axhline(start, color=style.GREY, linewidth=0.8, label="Before learning")
    axes.set(xlabel="λ (trace decay)", ylabel="RMSVE (value error; less is better)")
    axes.set(title="Collision", ylim=(0, 1.1 * start))
    figure.legend(loc="outside right center", handlelength=3)
    method = f"mean of {table['runs'].iloc[0]} runs; bands: 95% interval"
    style.footnote(figure, method + style.marks_note(table))
    return figure
