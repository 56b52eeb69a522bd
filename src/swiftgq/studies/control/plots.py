"""The control study's figure."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from swiftgq.studies.control.names import ALGORITHMS, PARTS, SWIFT, TASKS
from swiftgq.style import (
    BLUE,
    GREEN,
    GREY,
    INTERVAL,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    curve,
    footnote,
    panels,
    swept,
)

_STYLES: dict[str, dict[str, Any]] = {
    SWIFT: {"color": BLUE, "linewidth": 2},
    "true_online_sarsa": {"color": ORANGE, "linestyle": "--"},
    "sarsa": {"color": PURPLE, "linestyle": ":"},
    "gq": {"color": GREEN, "linestyle": "-."},
    "no_meta_step_size": {"color": SKY, "linestyle": "--"},
    "no_bound": {"color": RED, "linestyle": "-."},
    "no_decay": {"color": GREY, "linestyle": ":"},
}
_ABLATED = {SWIFT: ALGORITHMS[SWIFT]} | {name: f"no {part}" for name, part in PARTS.items()}
_STEP_SIZE = "Step size × active features"


def sensitivity(table: pd.DataFrame) -> Figure:
    figure, grid = panels(3, len(TASKS), width=3.3, height=2.8, sharey="col")
    for (rivals, ablations, learning), task in zip(grid.T, TASKS, strict=True):
        rows = dict(list(table[table["task"] == task].groupby(["part", "algorithm"])))
        for axes, names in (rivals, ALGORITHMS), (ablations, _ABLATED):
            for name, label in names.items():
                swept(axes, rows["step_size", name], "step_size", "return", label, **_STYLES[name])
            axes.set(xscale="log", xlabel=_STEP_SIZE)
        for name, label in ALGORITHMS.items():
            tuned, style = rows["tuned", name], _STYLES[name]
            mark = "^" if tuned["at_edge"].item() else "o"
            rivals.plot(tuned["step_size"], tuned["return"], mark, color=style["color"], zorder=4)
            curve(learning, rows["curve", name], "step", "return", label, **style)
        rivals.set_title(f"{TASKS[task]}: by step size")
        ablations.set_title("Swift-Sarsa without one part")
        learning.set(title="At the tuned step sizes", xlabel="Step")
        learning.locator_params("x", nbins=4)
    for axes in grid[:, -1]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    for axes, label in zip(grid[:, 0], ("Mean return", "Mean return", "Return"), strict=True):
        axes.set_ylabel(label)
    edge = " (▲ at the grid's edge)" if table["at_edge"].any() else ""
    footnote(
        figure,
        f"{INTERVAL} over {table['runs'].iloc[0]} runs; ● tuned on other runs{edge}; × some "
        "runs diverged, and score the worst return from then on",
    )
    return figure
