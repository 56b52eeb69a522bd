"""Learning curves on the prediction domains."""

import pandas as pd
from matplotlib.figure import Figure

from swiftgq.style import DOMAINS, INTERVAL, curve, footnote, panels, power, sigma_style

_MEASURES = {"mspbe": "MSPBE", "rmsve": "RMSVE (value error)"}


def curves(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 3, width=3.8, height=3.1, sharex="col")
    table = table.assign(step=table["step"] / 1000)
    for column, (domain, shown) in zip(grid.T, table.groupby("domain"), strict=True):
        for axes, (measure, name) in zip(column, _MEASURES.items(), strict=True):
            for sigma, rows in shown.groupby("sigma"):
                first, style = rows.iloc[0], sigma_style(sigma)
                alpha = f"{first['alpha']:g}" + "*" * bool(first["alpha_at_edge"])
                eta = power(first["step_size_ratio"]) + "*" * bool(first["step_size_ratio_at_edge"])
                style["label"] += "*" * bool(first["sigma_at_edge"]) + f": α = {alpha}, η = {eta}"
                curve(axes, rows, "step", measure, **style)
            low, high = shown[measure].min(), shown[measure].max()
            if high > 10 * low:
                axes.set(yscale="log", ylim=(max(low, 1e-30) / 1.5, high * 1.5))
            axes.set_ylabel(name)
        column[0].legend(title=DOMAINS[domain], loc="lower center", bbox_to_anchor=(0.5, 1))
        column[1].set_xlabel("Step (thousands)")
    runs = table["runs"].iloc[0]
    footnote(
        figure, f"mean of {runs} runs; {INTERVAL}; η = β/α; * selected at the edge of its grid"
    )
    return figure
