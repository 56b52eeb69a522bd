"""Figures of Mountain Car."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swiftgq.style import (
    GREEN,
    INTERVAL,
    SIGMA,
    curve,
    footnote,
    heatmap,
    panels,
    power,
    sigma_style,
)

_EDGE = " (grid's edge)"
_GROUPS = {
    "n_features": ("n_features", "p (features), no collisions"),
    "hashed": ("n_features", "p (features), hashed tiles"),
    "exploration": ("exploration_rate", "ε (exploration rate)"),
}


def _by_episode(axes: Axes, table: pd.DataFrame, column: str) -> None:
    for sigma, rows in table.groupby("sigma"):
        style = sigma_style(sigma)
        style["label"] += _EDGE * bool(rows["sigma_at_edge"].iloc[0])
        curve(axes, rows, "episode", column, linewidth=0.9, **style)
    first = table.iloc[0]
    edge = _EDGE * bool(first["ratio_at_edge"])
    ratio = f"η = {power(first['step_size_ratio'])}{edge}"
    axes.set(xlabel="Episode", title=f"α = {first['alpha']:g}, p = {first['n_features']}, {ratio}")
    axes.legend()


def mountain_car_returns(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, table["alpha"].nunique(), width=4.6, height=2.8, sharey="row")
    for (whole, late), (_, rows) in zip(grid.T, table.groupby("alpha"), strict=True):
        _by_episode(whole, rows, "return")
        _by_episode(late, rows[rows["episode"] > rows["episode"].max() / 4], "return")
        late.set_title("The last three quarters, enlarged")
        late.get_legend().remove()
    for axes in grid[:, 0]:
        axes.set_ylabel("Return")
    footnote(figure, f"mean of {table['runs'].iloc[0]} runs; {INTERVAL}")
    return figure


def mountain_car_variance(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, table["alpha"].nunique(), width=4.6)
    for (top, bottom), (_, rows) in zip(grid.T, table.groupby("alpha"), strict=True):
        overall, by_episode = rows[rows["episode"].isna()], rows[rows["episode"].notna()]
        _by_episode(top, by_episode, "variance")
        top.set(ylabel="Variance of the return")
        if (by_episode["variance"] > 0).any():
            top.set_yscale("log", nonpositive="mask")
        dynamic = overall.iloc[1:-1]
        total = dynamic[["runs", "diverged_runs"]].sum()
        curve(
            bottom,
            dynamic.assign(**total),
            "sigma",
            "variance",
            "dynamic σ",
            color=GREEN,
            marker=".",
        )
        for _, end in overall.iloc[[0, -1]].iterrows():
            style = sigma_style(end["sigma"]) | {"linestyle": "", "marker": "o"}
            bottom.errorbar(
                end["sigma"], end["variance"], end["variance_high"] - end["variance"], **style
            )
        marked = overall[overall["diverged_runs"] > 0]
        if len(marked):
            bottom.plot(marked["sigma"], marked["variance"], "kx", label="some runs diverged")
        bottom.set(xlabel=SIGMA, ylabel="Variance, averaged over episodes")
        bottom.legend(ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    runs = table["runs"].iloc[0]
    footnote(
        figure,
        f"across {runs} runs; bands and bars: 95% interval"
        if runs > 1
        else "one run has no variance",
    )
    return figure


def mountain_car_assumptions(table: pd.DataFrame) -> Figure:
    step_sizes = table[table["group"] == "step_sizes"].groupby("alpha")
    figure = Figure((max(3.1 * len(step_sizes), 11), 7), layout="constrained")
    upper, lower = figure.subfigures(2, 1, squeeze=False, height_ratios=(3, 2))[:, 0]
    scale = {"vmin": table["return"].min(), "vmax": table["return"].max()}

    def draw(axes: Axes, rows: pd.DataFrame, y: str, label: str, **options: Any) -> None:
        heatmap(axes, rows, "sigma", y, "return", 1, ".0f", **scale, **options)
        axes.set(xlabel=SIGMA, ylabel=label)

    for axes, (alpha, rows) in zip(
        upper.subplots(1, len(step_sizes), squeeze=False)[0], step_sizes, strict=True
    ):
        ratios = [power(ratio) for ratio in sorted(set(rows["step_size_ratio"]), reverse=True)]
        draw(axes, rows, "step_size_ratio", "η (β/α)", yticklabels=ratios)
        axes.set_title(f"α = {alpha:g}, p = {rows['n_features'].iloc[0]}")
    for axes, (group, (column, label)) in zip(lower.subplots(1, 3), _GROUPS.items(), strict=True):
        rows = table[table["group"] == group]
        draw(axes, rows, column, label)
        axes.set_title(
            f"α = {rows['alpha'].iloc[0]:g}, η = {power(rows['step_size_ratio'].iloc[0])}"
        )
    lower.colorbar(lower.axes[0].collections[0], ax=lower.axes, label="Mean return")
    diverged = f"{table['diverged_runs'].sum():,} of {table['runs'].sum():,} in all"
    footnote(
        figure,
        f"mean over all episodes and {table['runs'].iloc[0]} runs; † some diverged ({diverged})",
    )
    return figure
