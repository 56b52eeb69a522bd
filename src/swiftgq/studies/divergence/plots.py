"""Figures of divergence and stability."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from swiftgq.studies.divergence import PAPER_LAMBDA, Settings
from swiftgq.style import DOMAINS, GREY, ORANGE, PURPLE, SIGMA, SKY, curve, footnote, panels

_METHODS = {"semi-gradient": PURPLE, "GQ": "black"}
_STEP = "Step (thousands)"


def _settings(rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    return f"λ = {first['lambda']:g}, σ = {first['sigma']:g}, α = {first['alpha']:g}"


def _compare(axes: Axes, table: pd.DataFrame, label: str) -> None:
    for method, rows in table.groupby("method", sort=False):
        curve(axes, rows, "step", "value", method, color=_METHODS[method])
    axes.set(yscale="log", xlabel=_STEP, ylabel=label, title=_settings(table))
    axes.legend()


def _bands(figure: Figure, table: pd.DataFrame) -> None:
    runs = table["runs"].iloc[0]
    footnote(
        figure,
        f"lines: median of {runs} runs; bands: 5th to 95th percentile; diverged: |δ| passed $10^6$",
    )


def two_state_divergence(table: pd.DataFrame, settings: Settings) -> Figure:
    figure, ((left, middle, right),) = panels(1, 3, width=3.8, height=3.3)
    table = table.assign(step=table["step"] / 1000)
    weights = table[table["quantity"].str.startswith("weight")]
    styles = {"color": ORANGE}, {"color": SKY, "linestyle": "--"}
    for i, ((_, rows), style) in enumerate(
        zip(weights.groupby("quantity"), styles, strict=True), 1
    ):
        curve(left, rows, "step", "value", rf"$|\theta_{i}|$", **style)
    left.set_yscale("log", nonpositive="mask")
    left.set(xlabel=_STEP, ylabel="Magnitude of the weight")
    left.set_title(f"Semi-gradient: {_settings(weights)}")
    left.legend()
    shares = table[table["quantity"] == "percent_diverged"].groupby("alpha")
    for i, (alpha, rows) in enumerate(shares):
        style = {"marker": "osD^v"[i % 5], "color": str(0.7 * (1 - (i + 1) / len(shares)))}
        middle.plot(
            rows["sigma"],
            rows["value"],
            label=f"α = {alpha:g}",
            markersize=max(8 - 1.5 * i, 3),
            **style,
        )
    middle.set(xlabel=SIGMA, ylabel="Runs that diverged (%)", ylim=(-5, 105))
    middle.set_title(f"Semi-gradient: λ = {PAPER_LAMBDA}, {settings.steps:,} steps")
    middle.legend()
    _compare(right, table[table["quantity"] == "norm"], "‖θ‖ (norm of the weights)")
    _bands(figure, table)
    return figure


def baird_divergence(table: pd.DataFrame) -> Figure:
    figure, grid = panels(table["sigma"].nunique(), 3, width=3.8)
    table = table.assign(step=table["step"] / 1000)
    for row, (sigma, demo) in zip(grid, table.groupby("sigma"), strict=True):
        is_error = demo["quantity"] == "mspbe"
        for axes, (method, weights) in zip(
            row, demo[~is_error].groupby("method", sort=False), strict=False
        ):
            components = weights.groupby("quantity", sort=False)
            for i, (_, rows) in enumerate(components):
                action, first = divmod(i, len(components) // 2)
                label = None if first else ("dashed action's", "solid action's")[action]
                axes.plot(
                    rows["step"],
                    rows["value"],
                    ("--", "-")[action],
                    color=(SKY, ORANGE)[action],
                    label=label,
                )
            axes.set(xlabel=_STEP, ylabel="θ (weights)", title=f"{method}, σ = {sigma:g}")
            axes.legend(loc="upper left" if method != "GQ" else "best")
        _compare(row[2], demo[is_error], "MSPBE")
    _bands(figure, table)
    return figure


def stability_map(table: pd.DataFrame) -> Figure:
    figure, (row,) = panels(1, 2, width=4.6, height=3.8)
    for axes, (domain, rows) in zip(row, table.groupby("domain", sort=False), strict=True):
        values = rows.pivot(index="lambda", columns="sigma", values="max_eigenvalue")
        grid = values.columns, values.index, values
        mesh = axes.pcolormesh(*grid, cmap="RdBu_r", norm=CenteredNorm(), rasterized=True)
        axes.contour(*grid, levels=[0], colors="black", linewidths=1.2)
        axes.axhline(PAPER_LAMBDA, color=GREY, linestyle="--", linewidth=1)
        axes.set(
            xlabel=SIGMA, ylabel="λ (trace decay)", title=DOMAINS[domain], xlim=(0, 1), ylim=(0, 1)
        )
        figure.colorbar(mesh, ax=axes, label=r"Largest real eigenvalue of $A_\sigma$")
    footnote(
        figure,
        f"red: unstable; solid line: the boundary; dashed line: the paper's λ = {PAPER_LAMBDA}",
    )
    return figure
