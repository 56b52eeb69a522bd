"""From the table to the figure."""

import pandas as pd
from matplotlib.figure import Figure

from swiftgq.style import INTERVAL, footnote, panels, swept


def errors(table: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, width=5)
    swept(axes, table, "lambda", "error", "SwiftTD", marker="o")
    axes.set(xlabel="λ (trace decay)", ylabel="Root mean squared error")
    axes.legend()
    footnote(figure, f"{INTERVAL}; ×: some runs diverged")
    return figure
