"""Figures of divergence and stability."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from swiftgq import style
from swiftgq.domains import TITLES
from swiftgq.studies.divergence import DOMAINS, PAPER_LAMBDA, PAPER_RATIOS, Settings

SEMI_GRADIENT, GQ = style.PURPLE, "black"
RATIO = "η = β/α (ratio of the step sizes)"
LIMIT = 8  # the powers of ten that `gq_convergence` shows, each way
REGIONS = {  # each lies on those before it
    "max_symmetric_eigenvalue": ("semi-gradient: stable, but not negative definite", "#F3E1EB"),
    "max_eigenvalue": ("semi-gradient unstable", SEMI_GRADIENT),
    "gq_max_eigenvalue_1024th": ("GQ unstable too, at η = $2^{-10}$", "#7D4A68"),
    "gq_max_eigenvalue_32nd": ("GQ unstable even at η = $2^{-5}$", "#2B1B25"),
}


def _steps(axes: Axes, ylabel: str, title: str) -> None:
    axes.set(xlabel="Step", ylabel=ylabel, title=title)
    axes.locator_params("x", nbins=4, steps=[1, 2, 2.5, 5, 10])
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _with_expected(axes: Axes, rows: pd.DataFrame, label: str, colour: str) -> None:
    style.curve(axes, rows, "step", "value", label, color=colour)
    axes.plot(rows["step"], rows["expected"], ":", color=colour)


def _method(table: pd.DataFrame) -> str:
    return f"median of {table['runs'].iloc[0]} runs; bands: the middle half"


def two_state_divergence(table: pd.DataFrame, settings: Settings) -> Figure:
    figure = Figure((10.8, 3.6), layout="constrained")
    ((paper, ours),) = figure.subfigures(1, 2, squeeze=False, width_ratios=[1, 2], wspace=0.03)
    paper.suptitle("As in the paper", weight="bold")
    ours.suptitle("Our additions", weight="bold")
    ours.set_facecolor("0.95")
    weights, (norms, shares) = paper.subplots(), ours.subplots(1, 2)
    of, alpha = dict(list(table.groupby("quantity"))), settings.paper.alpha

    for i, colour, dashes in (1, "black", "-"), (2, style.ORANGE, "--"):
        rows = of[f"weight_{i}"]
        weights.plot(rows["step"], rows["first_run"], dashes, color=colour, label=rf"$\theta_{i}$")
    _steps(weights, "Weight", f"Our first run: σ = {settings.paper.sigma:g}, α = {alpha:g}")

    for sigma, rows in of["forward_norm"].groupby("sigma"):
        _with_expected(norms, rows, f"σ = {sigma:g}", style.sigma_style(sigma)["color"])
    norms.plot([], [], ":", color=style.GREY, label="path of the expected update")
    norms.set_yscale("log")
    _steps(norms, "‖θ‖ (norm of the weights)", f"α = {alpha:g}")

    by_alpha = of["percent_grown"].groupby("alpha")
    for shade, (alpha, rows) in zip(np.linspace(0.75, 0, len(by_alpha)), by_alpha, strict=True):
        look = {"color": colormaps["magma"](shade), "marker": "o", "markersize": 4}
        style.curve(
            shares, rows.assign(diverged_runs=0), "sigma", "value", f"α = {alpha:g}", **look
        )
    shares.set(xlabel=style.SIGMA, ylabel="Runs whose weights grew (%)", ylim=(-5, 105))
    shares.set_title(f"After {settings.steps:,} steps")

    for axes in weights, norms, shares:
        axes.legend()
    notes = f"γ = λ = {PAPER_LAMBDA}. Middle: {_method(table)}. Right: bands are 95% intervals"
    style.footnote(figure, f"Eq. 10 at {notes}")
    return figure


def _over_time(axes: Axes, table: pd.DataFrame, settings: Settings, domain: str) -> None:
    for cell in settings.demonstrations():
        if cell["domain"] == domain:
            rows = table[(table["lambda"] == cell["lambda_"]) & (table["alpha"] == cell["alpha"])]
            rows = rows[rows["sigma"] == cell["sigma"]]
            rows = rows[rows["step_size_ratio"] == cell["step_size_ratio"]]
            name, colour = (
                ("GQ", GQ) if cell["step_size_ratio"] else ("semi-gradient", SEMI_GRADIENT)
            )
            label = f"{name}, σ = {cell['sigma']:g}"
            style.curve(axes, rows, "step", "log10_rmsve_change", label, color=colour)
            axes.plot(rows["step"], rows["log10_mspbe_change"], "--", color=colour)
    axes.plot([], [], "--", color=style.GREY, label="MSPBE (solid: value error)")
    title = f"{TITLES[domain]}: λ = {settings.lambda_:g}, α = β = {settings.alpha:g}"
    _steps(axes, "Error ÷ the first", title)
    axes.legend(loc=(0.34, 0.52) if domain == "two_state" else "upper left")


def _by_ratio(axes: Axes, table: pd.DataFrame) -> None:
    y, ratios = "log10_rmsve_change", sorted(table["step_size_ratio"].unique())
    last = table[table["step"] == table["step"].max()].drop_duplicates().copy()
    last["place"] = last["step_size_ratio"].map(ratios.index)
    last[y] = last[y].clip(-LIMIT, LIMIT)
    lines = last.sort_values("place").groupby(["lambda", "alpha", "sigma"])
    for i, ((lambda_, alpha, sigma), rows) in enumerate(lines):
        colour = [GQ, style.SKY, style.ORANGE, style.GREEN, style.BLUE, style.RED][i % 6]
        label = f"λ = {lambda_:g}, α = {alpha:g}, σ = {sigma:g}"
        style.swept(axes, rows, "place", y, label, color=colour, marker="o", markersize=2.5)
    axes.set_xticks(range(len(ratios)), map(style.power, ratios))
    axes.set(xlabel=RATIO, ylabel="Last value error ÷ the first")


def gq_convergence(table: pd.DataFrame, settings: Settings) -> Figure:
    figure, grid = style.panels(2, 2, width=4.6, height=3.1, sharey=True)
    for (above, below), domain in zip(grid.T, DOMAINS, strict=True):
        _over_time(above, table[table["domain"] == domain], settings, domain)
        _by_ratio(below, table[table["domain"] == domain])
    grid[1, 1].legend(loc="lower left")
    for axes in grid.flat:
        axes.axhline(0, color=style.GREY, linewidth=0.6, zorder=0)
        ticks = np.linspace(-LIMIT, LIMIT, 5)
        axes.set_yticks(ticks, map(style.power, 10**ticks))
        axes.set_ylim(-1.06 * LIMIT, 1.06 * LIMIT)
    notes = "× some runs diverged; points beyond the axis lie on its edge"
    style.footnote(figure, f"{_method(table)}; {notes}")
    return figure


def gq_step_size_order(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, table["sigma"].nunique(), width=4.2, height=3.3)
    for axes, (sigma, results) in zip(row, table.groupby("sigma"), strict=True):
        of = dict(list(results.groupby("method")))
        _with_expected(axes, of["β/α → 0"], "β/α → 0, as in Theorem 1", style.ORANGE)
        _with_expected(axes, of["α/β → 0"], "α/β → 0", GQ)
        axes.plot([], [], ":", color=style.GREY, label="path of the expected update")
        title = f"λ = {results['lambda'].iloc[0]:g}, σ = {sigma:g}"
        _steps(axes, "‖θ‖ (distance to the solution)", title)
        if results["value"].max() > 10 * results["value"].min():
            axes.set_yscale("log")
        else:
            axes.set_ylim(bottom=0)
        axes.legend()
    style.footnote(figure, _method(table))
    return figure


def stability_map(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 2, width=4.2, height=3.9)
    for axes, domain in zip(row, DOMAINS, strict=True):
        grid = table[table["domain"] == domain].pivot(index="lambda", columns="sigma")
        for column, (_, colour) in REGIONS.items():
            values = grid[column].astype(float)
            axes.contourf(values.columns, values.index, values, [0, np.inf], colors=colour)
        axes.plot(0, PAPER_LAMBDA, ">", color="black", clip_on=False, zorder=5)
        axes.set(xlabel=style.SIGMA, ylabel="λ (trace decay)", xlim=(0, 1), ylim=(0, 1))
        axes.set_title(TITLES[domain])
    keys: list[Artist] = [
        Patch(facecolor="white", edgecolor=style.GREY, label="semi-gradient: negative definite"),
        *(Patch(color=colour, label=label) for label, colour in REGIONS.values()),
        Line2D([], [], color="black", ls="", marker=">", label=f"the paper's λ = {PAPER_LAMBDA}"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    return figure


def gq_stability(table: pd.DataFrame) -> Figure:
    figure, (row,) = style.panels(1, 2, width=4.2, height=3.7, sharey=True)
    floor, ceiling = table["step_size_ratio"].min(), table["step_size_ratio"].max()
    for axes, domain in zip(row, DOMAINS, strict=True):
        edges = table[table["domain"] == domain].drop_duplicates(["lambda", "sigma"])
        for i, (lambda_, rows) in enumerate(edges.groupby("lambda")):
            least = rows["least_step_size_ratio"].clip(floor / 2, 2 * ceiling)
            colour, label = colormaps["magma"](0.8 - 0.2 * i), f"unstable at λ = {lambda_:g}"
            axes.fill_between(rows["sigma"], floor / 2, least, color=colour, lw=0, label=label)
        places = [1] * len(PAPER_RATIOS)
        axes.plot(places, PAPER_RATIOS, "k<", markersize=4, clip_on=False, label="the paper's η")
        axes.set_yscale("log", base=2)
        axes.set(xlabel=style.SIGMA, xlim=(0, 1), ylim=(floor, ceiling), title=TITLES[domain])
    row[0].set_ylabel(RATIO)
    title = "Each area reaches down to η = 0; a λ without one is stable throughout"
    keys = row[0].get_legend_handles_labels()
    figure.legend(*keys, title=title, loc="outside lower center", ncols=5)
    return figure
