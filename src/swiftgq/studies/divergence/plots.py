"""Figures of divergence and stability."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator
from seaborn import color_palette

from swiftgq import style
from swiftgq.studies.divergence import PAPER_LAMBDA, PAPER_RATIOS, Settings

_METHODS = {
    "semi-gradient": style.PURPLE,
    "GQ": "black",
    "β/α → 0": style.ORANGE,
    "α/β → 0": "black",
}
_NORM = "‖θ‖ (norm of the weights)"
_RATIO = "η = β/α (ratio of the step sizes)"
_EXPECTED: dict[str, Any] = {"linestyle": (0, (3, 1.5)), "linewidth": 1.3, "zorder": 4}
_LIMIT = 10  # powers of ten that `gq_convergence` shows, each way


def _settings(rows: pd.DataFrame) -> str:
    first = rows.iloc[0]
    return f"λ = {first['lambda']:g}, σ = {first['sigma']:g}, α = {first['alpha']:g}"


def _steps(axes: Axes, **labels: Any) -> None:
    axes.set(xlabel="Step", **labels)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _sigma_colour(sigma: float) -> str:
    return str(style.sigma_style(sigma)["color"])


def _with_expected(axes: Axes, lines: list[tuple[str, str, pd.DataFrame]]) -> None:
    """For each label, colour and table: the sampled runs, and the expected path dashed."""
    for label, colour, rows in lines:
        style.curve(axes, rows, "step", "value", label, color=colour)
        axes.plot(rows["step"], rows["expected"], color=colour, **_EXPECTED)
    axes.plot([], [], color=style.GREY, label="expected path (exact)", **_EXPECTED)
    axes.legend()


def _compare(axes: Axes, table: pd.DataFrame, label: str) -> None:
    for method, rows in table.groupby("method", sort=False):
        style.curve(axes, rows, "step", "value", str(method), color=_METHODS[str(method)])
    _steps(axes, yscale="log", ylabel=label, title=_settings(table))
    axes.legend()


def _bands(figure: Figure, table: pd.DataFrame) -> None:
    notes = f"solid lines: median of {table['runs'].iloc[0]} runs; bands: the middle half"
    if table["diverged_runs"].any():
        notes += "; diverged: |δ|, or ‖θ‖ under Eq. 10, passed $10^6$"
    style.footnote(figure, notes)


def two_state_divergence(table: pd.DataFrame, settings: Settings) -> Figure:
    figure, ((weights, norms), (shares, compared)) = style.panels(2, 2, width=4.2, height=3.1)
    of = dict(list(table.groupby("quantity")))
    colours = {1: style.ORANGE, 2: style.SKY}
    _with_expected(weights, [(rf"$\theta_{i}$", c, of[f"weight_{i}"]) for i, c in colours.items()])
    for line in weights.lines[:2]:  # θ₁ and θ₂ nearly coincide, so the first is the wider
        line.set_linewidth(2.6)
    _steps(weights, ylabel="Weight", title=f"(a) Eq. 10: {_settings(of['weight_1'])}")

    by_sigma = of["forward_norm"].groupby("sigma")
    _with_expected(norms, [(f"σ = {s:g}", _sigma_colour(s), rows) for s, rows in by_sigma])
    title = f"(b) Eq. 10: λ = {PAPER_LAMBDA}, α = {settings.paper.alpha:g}"
    _steps(norms, yscale="log", ylabel=_NORM, title=title)

    by_alpha = of["percent_grown"].groupby("alpha")
    for i, (colour, (alpha, rows)) in enumerate(
        zip(color_palette("plasma", len(by_alpha)), by_alpha, strict=True)
    ):
        line = {"color": colour, "marker": "osD^v"[i % 5], "markersize": max(8 - 1.3 * i, 3)}
        shares.plot(rows["sigma"], rows["value"], label=f"α = {alpha:g}", **line)
    shares.set(xlabel=style.SIGMA, ylabel="Runs whose weights grew (%)", ylim=(-5, 105))
    shares.set_title(f"(c) Eq. 10: λ = {PAPER_LAMBDA}, after {settings.steps:,} steps")
    shares.legend()

    _compare(compared, of["norm"], _NORM)
    compared.set_title(f"(d) {compared.get_title()}")
    _bands(figure, table)
    return figure


def baird_divergence(table: pd.DataFrame) -> Figure:
    figure, grid = style.panels(table["sigma"].nunique(), 3, width=3.5)
    actions = ("dashed", style.SKY), ("solid", style.ORANGE)
    for (*row, errors), (sigma, demo) in zip(grid, table.groupby("sigma"), strict=True):
        is_error = demo["quantity"] == "mspbe"
        methods = demo[~is_error].groupby("method", sort=False)
        for axes, (method, weights) in zip(row, methods, strict=True):
            components = weights.groupby("quantity", sort=False)
            for i, (_, rows) in enumerate(components):
                action, colour = actions[2 * i // len(components)]
                axes.plot(rows["step"], rows["value"], linestyle=action, color=colour)
            _steps(
                axes,
                ylabel="Weight",
                title=f"{str(method)[0].upper()}{str(method)[1:]}, σ = {sigma:g}",
            )
        _compare(errors, demo[is_error], "MSPBE")
    keys = [Line2D([], [], ls=a, color=c, label=f"the {a} action's weights") for a, c in actions]
    grid[0, 0].legend(handles=keys)
    _bands(figure, table)
    return figure


def stability_map(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 2, width=4.4, height=3.9)
    for axes, (domain, rows) in zip(row, table.groupby("domain", sort=False), strict=True):
        values, symmetric = (
            rows.pivot(index="lambda", columns="sigma", values=name)
            for name in ("max_eigenvalue", "max_symmetric_eigenvalue")
        )
        grid = values.columns, values.index
        mesh = axes.pcolormesh(*grid, values, cmap="RdBu_r", norm=CenteredNorm(), rasterized=True)
        axes.contour(*grid, values, levels=[0], colors="black", linewidths=1.2)
        axes.contour(*grid, symmetric, levels=[0], colors="black", linestyles=":", linewidths=1.4)
        axes.plot(0, PAPER_LAMBDA, ">", color="black", clip_on=False, zorder=5)
        axes.set(xlabel=style.SIGMA, ylabel="λ (trace decay)", xlim=(0, 1), ylim=(0, 1))
        axes.set_title(style.DOMAINS[str(domain)])
        figure.colorbar(mesh, ax=axes, label=r"Largest real part of an eigenvalue of $A_\sigma$")
    keys = [
        Line2D([], [], color="black", label="unstable (red) to the left"),
        Line2D([], [], color="black", ls=":", label="negative definite to the right"),
        Line2D([], [], color="black", ls="", marker=">", label=f"the paper's λ = {PAPER_LAMBDA}"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return figure


def gq_stability(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 2, width=4.2, height=3.7, sharey=True)
    floor, ceiling = table["step_size_ratio"].min(), table["step_size_ratio"].max()
    lambdas = sorted(table["lambda"].unique())
    colours = dict(zip(lambdas, color_palette("flare", len(lambdas)), strict=True))
    for axes, (domain, results) in zip(row, table.groupby("domain", sort=False), strict=True):
        for lambda_, rows in results.drop_duplicates(["lambda", "sigma"]).groupby("lambda"):
            least = rows["least_step_size_ratio"].clip(floor / 2, 2 * ceiling)
            axes.fill_between(rows["sigma"], floor / 2, least, color=colours[lambda_], linewidth=0)
        axes.plot([0.97] * len(PAPER_RATIOS), PAPER_RATIOS, "<", color="black", markersize=4)
        axes.text(0.7, 0.85, "stable", transform=axes.transAxes, ha="center")
        axes.set_yscale("log", base=2)
        axes.set(xlabel=style.SIGMA, xlim=(0, 1), ylim=(floor, ceiling))
        axes.set_title(style.DOMAINS[str(domain)])
    row[0].set_ylabel(_RATIO)
    keys: list[Any] = [Patch(color=c, label=f"λ = {x:g}") for x, c in colours.items()]
    keys.append(Line2D([], [], color="black", ls="", marker="<", ms=4, label="the paper's η"))
    title = "Unstable below the edge of each area (a λ without an area is stable throughout)"
    figure.legend(handles=keys, title=title, loc="outside lower center", ncols=len(keys))
    return figure


def _by_ratio(axes: Axes, rows: pd.DataFrame, ratios: list[float], sigma: float) -> None:
    y, colour = "log10_mspbe_change", _sigma_colour(sigma)
    rows = rows.assign(x=rows["step_size_ratio"].map(ratios.index))
    middle, low, high = (rows[y + end].clip(-_LIMIT, _LIMIT) for end in ("", "_low", "_high"))
    rows["x"] += 0.3 * sigma - 0.075  # so that the bars do not overlap
    axes.plot(rows["x"][1:], middle[1:], color=colour)
    axes.vlines(rows["x"], low, high, color=colour, linewidth=1)
    diverged = rows["diverged_runs"] > rows["runs"] / 2
    axes.plot(rows["x"][~diverged], middle[~diverged], "o", color=colour, markersize=4)
    axes.plot(rows["x"][diverged], middle[diverged], "X", color=colour, markersize=7)


def gq_convergence(table: pd.DataFrame) -> Figure:
    columns = table.groupby(["lambda", "alpha"])
    figure, grid = style.panels(2, len(columns), width=3.5, height=2.9, sharex=True, sharey=True)
    ratios = sorted(table["step_size_ratio"].unique())
    for column, ((lambda_, alpha), results) in zip(grid.T, columns, strict=True):
        for axes, (domain, lines) in zip(
            column, results.groupby("domain", sort=False), strict=True
        ):
            axes.axhline(0, color=style.GREY, linewidth=0.8)
            for sigma, rows in lines.groupby("sigma"):
                _by_ratio(axes, rows, ratios, sigma)
            axes.set_title(f"{style.DOMAINS[str(domain)]}: λ = {lambda_:g}, α = {alpha:g}")
        column[1].set_xticks(range(len(ratios)), map(style.power, ratios))
        column[1].set_xlabel(_RATIO)
    ends = {_LIMIT: "≥ ", -_LIMIT: "≤ "}
    for axes in grid[:, 0]:
        axes.set(ylabel="Last MSPBE ÷ first", yticks=np.linspace(-_LIMIT, _LIMIT, 5))
        axes.yaxis.set_major_formatter(
            FuncFormatter(lambda y, _: ends.get(y, "") + style.power(10.0**y))
        )
    keys = [
        Line2D([], [], color=_sigma_colour(s), marker="o", ms=4, label=f"σ = {s:g}")
        for s in table["sigma"].unique()
    ]
    keys.append(
        Line2D([], [], color=style.GREY, ls="", marker="X", ms=7, label="most runs diverged")
    )
    notes = (
        f"Median of {table['runs'].iloc[0]} runs; bars: the middle half; "
        "η = 0 is the semi-gradient method; diverged: |δ| passed $10^6$"
    )
    below: dict[str, Any] = {"loc": "outside lower center", "title_fontsize": "small"}
    figure.legend(handles=keys, title=notes, ncols=len(keys), **below)
    return figure


def gq_step_size_order(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, table["sigma"].nunique(), width=4.2, height=3.3)
    labels = {"β/α → 0": "β/α → 0, as in Theorem 1", "α/β → 0": "α/β → 0"}
    for axes, (sigma, results) in zip(row, table.groupby("sigma"), strict=True):
        lines = [
            (label, _METHODS[m], results[results["method"] == m]) for m, label in labels.items()
        ]
        _with_expected(axes, lines)
        _steps(axes, title=f"λ = {results['lambda'].iloc[0]:g}, σ = {sigma:g}")
        if results["value"].max() > 10 * results["value"].min():
            axes.set_yscale("log")
        else:
            axes.set_ylim(bottom=0)
    row[0].set_ylabel("‖θ‖ (distance to the solution)")
    _bands(figure, table)
    return figure
