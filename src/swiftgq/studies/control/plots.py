"""Return against the step size, with each algorithm's tuned step size marked."""

import pandas as pd
from matplotlib.figure import Figure

from swiftgq.studies.control import ALGORITHMS, AXES, TASKS
from swiftgq.style import DASHES, INTERVAL, PALETTE, footnote, panels, swept


def control_sensitivity(table: pd.DataFrame) -> Figure:
    figure, (row,) = panels(1, len(TASKS), height=2.8)
    parts = dict(list(table.groupby(["part", "task", "algorithm"])))
    for axes, (task, title) in zip(row, TASKS.items(), strict=True):
        for (name, label), colour, dashes in zip(ALGORITHMS.items(), PALETTE, DASHES, strict=False):
            rows, tuned = parts["step_size", task, name], parts["tuned", task, name]
            swept(axes, rows, "step_size", "return", label, color=colour, linestyle=dashes)
            mark = "^" if tuned["at_edge"].item() else "o"
            axes.plot(tuned["step_size"], tuned["return"], mark, color=colour, ms=6, zorder=4)
        axes.set(title=title, xscale="log", xlabel=AXES["step_size"])
    row[0].set_ylabel(AXES["score"])
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside right center", handlelength=3)
    edge = " (▲ at the grid's edge)" if table["at_edge"].any() else ""
    footnote(
        figure,
        f"{INTERVAL} over {table['runs'].iloc[0]} runs; ● tuned on other runs{edge}; × some "
        "runs diverged, and score the worst return from then on",
    )
    return figure
