"""Learning curves and the error against σ, on the prediction domains."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swiftgq import style
from swiftgq.domains import TITLES
from swiftgq.studies.prediction import CRITERIA, SOLVED, Settings

LOWEST, HIGHEST = 0.8, 1.5  # the ratios that `mspbe_by_sigma` shows


def _label(row: pd.Series) -> str:
    star = {name: "*" if row[f"{name}_at_edge"] else "" for name in ("alpha", "step_size_ratio")}
    label = f"{style.sigma_style(row['sigma'])['label']}: α = {row['alpha']:g}{star['alpha']}"
    if row["step_size_ratio"]:
        label += f", η = {style.power(row['step_size_ratio'])}{star['step_size_ratio']}"
    return label


def _curves(row: Iterable[Axes], table: pd.DataFrame, y: str, name: str) -> None:
    """A panel for each domain. The dynamic σ can lie on an end's curve, so it has markers."""
    for axes, (domain, lines) in zip(row, table.groupby("domain"), strict=True):
        for sigma, rows in lines.groupby("sigma"):
            look = style.sigma_style(sigma) | {"label": _label(rows.iloc[0])}
            if 0 < sigma < 1:
                marked = rows["step"].searchsorted(np.geomspace(5, 0.8 * rows["step"].max(), 12))
                look |= {"marker": "o", "markevery": list(marked), "markersize": 4, "zorder": 4}
            style.curve(axes, rows, "step", y, **look)
        axes.set_xscale("symlog", linthresh=10, linscale=0.5)
        axes.set(xlabel="Step", ylabel=name, xlim=(0, lines["step"].max()))
        if y == "geometric_rmsve":
            axes.set_ylim(bottom=0)
        else:
            axes.set_yscale("log")
            title = f"{TITLES[str(domain)]}, λ = {lines['lambda'].iloc[0]:g}"
            axes.legend(title=title, loc="lower center", bbox_to_anchor=(0.5, 1))


def _method(table: pd.DataFrame) -> str:
    at_edge = table[["alpha_at_edge", "step_size_ratio_at_edge"]].any(axis=None)
    note = f"geometric mean of {table['runs'].iloc[0]} runs; bands: 95% interval"
    return f"{note}; * selected at the edge of its grid" if at_edge else note


def mspbe_curves(table: pd.DataFrame) -> Figure:
    figure = Figure((10.5, 6.4), layout="constrained")
    (paper,), (ours,) = figure.subfigures(2, 1, squeeze=False, height_ratios=[1.4, 1], hspace=0.03)
    paper.suptitle("As in the paper", weight="bold")
    ours.suptitle("Our addition: the value error of the same runs", weight="bold")
    ours.set_facecolor("0.95")
    _curves(paper.subplots(1, 3), table, "geometric_mspbe", "MSPBE")
    _curves(ours.subplots(1, 3), table, "geometric_rmsve", "RMSVE (value error)")
    style.footnote(figure, f"{_method(table)}; η = β/α")
    return figure


def mspbe_semi_gradient(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 3, width=3.5, height=3.6)
    _curves(row, table, "geometric_mspbe", "MSPBE")
    style.footnote(figure, _method(table))
    return figure


def _ratios(axes: Axes, rows: pd.DataFrame, colour: str, size: float) -> None:
    label = f"λ = {rows['lambda'].iloc[0]:g}"
    if rows.loc[rows["sigma"].isin([0, 1]), "mspbe"].min() < SOLVED:
        label += f" (MSPBE < {style.power(SOLVED)})"
    style.swept(axes, rows, "sigma", "ratio", label, color=colour, marker="o", markersize=3)
    for beyond, level, mark in (
        (rows["ratio"] > HIGHEST, HIGHEST, "^"),
        (rows["ratio"] < LOWEST, LOWEST, "v"),
    ):
        sigmas = rows.loc[beyond, "sigma"]
        if len(sigmas):
            axes.plot(sigmas, [level] * len(sigmas), mark, color=colour, ms=size, clip_on=False)
    selected = rows.query("compared and 0 < sigma < 1")
    shown = selected["ratio"].clip(LOWEST, HIGHEST)
    axes.scatter(selected["sigma"], shown, 80, facecolors="none", edgecolors=colour, clip_on=False)


def mspbe_by_sigma(table: pd.DataFrame, settings: Settings) -> Figure:
    figure, grid = style.panels(2, 3, width=3.5, height=2.8, sharex=True, sharey=True)
    for column, (domain, results) in zip(grid.T, table.groupby("domain"), strict=True):
        for axes, (criterion, name) in zip(column, CRITERIA.items(), strict=True):
            axes.axhline(1, color=style.GREY, linewidth=0.6)
            for lambda_, rows in results[results["criterion"] == criterion].groupby("lambda"):
                look = (style.ORANGE, 3.5) if lambda_ == settings.second_lambda else ("black", 7)
                _ratios(axes, rows, *look)
            axes.set_ylim(LOWEST, HIGHEST)
            axes.set_title(f"{TITLES[str(domain)]}: {name}", pad=10)
            axes.legend(loc="lower center")
        column[1].set_xlabel(style.SIGMA)
    for axes in grid[:, 0]:
        axes.set_ylabel("MSPBE ÷ the better end's")
    style.footnote(
        figure,
        f"geometric mean of {table['runs'].min()} paired runs, and of {settings.runs} at the ends "
        "and the selected σ (○); bands: 95% interval; ▲ off the scale; × some runs diverged",
    )
    return figure
