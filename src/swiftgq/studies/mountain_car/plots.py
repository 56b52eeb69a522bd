"""The Mountain Car figures."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swiftgq.style import (
    GREY,
    INTERVAL,
    PURPLE,
    SIGMA,
    curve,
    footnote,
    panels,
    power,
    sigma_style,
    swept,
)

_LEGEND: dict[str, Any] = {"loc": "outside lower center", "ncols": 5}


def _groups(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(name): rows for name, rows in table.groupby("group")}


def _setting(rows: pd.DataFrame, edge: str = " (grid's edge)") -> str:
    alpha, ratio, at_edge = rows[["alpha", "step_size_ratio", "ratio_at_edge"]].iloc[0]
    return f"α = {alpha:g}, η = {power(ratio)}{edge if at_edge else ''}"


def _paper_above_ours(number: int, n_alphas: int) -> tuple[Figure, list[Axes], list[Axes]]:
    """A panel for each α above; and below, those and two more."""
    figure = Figure((2.5 * (n_alphas + 2), 6.4), layout="constrained")
    upper, lower = figure.subfigures(2, 1, squeeze=False, hspace=0.06)[:, 0]
    upper.suptitle(f"As in the paper's Figure {number}", weight="bold", x=0.01, ha="left")
    lower.suptitle("Our additions: means over all episodes", weight="bold", x=0.01, ha="left")
    first = upper.subplots(1, n_alphas, squeeze=False, sharey=True)[0]
    return figure, list(first), list(lower.subplots(1, n_alphas + 2, squeeze=False)[0])


def _by_episode(axes: Axes, rows: pd.DataFrame, column: str) -> None:
    for sigma, of_sigma in rows.groupby("sigma"):
        curve(axes, of_sigma, "episode", column, **sigma_style(sigma))


def _by_sigma(axes: Axes, rows: pd.DataFrame, column: str) -> None:
    """Means with their intervals, each in the colour of its σ."""
    for _, row in rows.iterrows():
        colour, mark = sigma_style(row["sigma"])["color"], "x" if row["diverged_runs"] else "o"
        axes.vlines(row["sigma"], row[f"{column}_low"], row[f"{column}_high"], colour, zorder=3)
        axes.plot(row["sigma"], row[column], mark, color=colour, markeredgewidth=1, zorder=3)
    title = f"{_setting(rows, edge='')}\n{rows['runs'].max():,} runs"
    axes.set(xlabel=SIGMA, xlim=(-0.08, 1.08), xticks=[0, 0.5, 1], title=title)


def _without_sigma_0(axes: Axes, rows: pd.DataFrame, column: str) -> None:
    """σ = 0 is given in words, since it would flatten the difference between the others."""
    zero = rows[rows["sigma"] == 0].iloc[0]
    _by_sigma(axes, rows[rows["sigma"] > 0], column)
    words = f"σ = 0, not drawn:\n{zero[column]:,.0f} ({zero['runs']} runs)".replace("-", "−")
    colour = sigma_style(0)["color"]
    axes.text(0.04, 0.5, words, transform=axes.transAxes, size="small", color=colour)


def _few_runs(axes: Axes, grid: pd.DataFrame) -> None:
    """Every σ on the paper's number of runs, and the best of the dynamic ones."""
    dynamic = grid[grid["sigma"].between(0, 1, inclusive="neither")]
    best, label = dynamic.nlargest(1, "return"), f"each σ on {grid['runs'].iloc[0]} runs"
    axes.plot(grid["sigma"], grid["return"], ".", color=GREY, alpha=0.5, mew=0, label=label)
    ends = grid.drop(dynamic.index)
    axes.plot(ends["sigma"], ends["return"], "_", color="black", ms=12, mew=1, label="the two ends")
    ring: dict[str, Any] = {"mfc": "none", "mec": "black", "mew": 0.8, "markersize": 7}
    axes.plot(
        best["sigma"], best["return"], "o", label=f"best of the {len(dynamic)} between", **ring
    )


def returns(table: pd.DataFrame) -> Figure:
    groups = _groups(table)
    by_alpha = groups["curve"].groupby("alpha")
    figure, above, below = _paper_above_ours(4, len(by_alpha))
    for whole, overall, (alpha, curves) in zip(above, below, by_alpha, strict=False):
        _by_episode(whole, curves, "return")
        whole.set(xlabel="Episode", title=f"{_setting(curves)}, {curves['runs'].iloc[0]} runs")
        late = whole.inset_axes((0.36, 0.14, 0.62, 0.55))
        _by_episode(late, curves[curves["episode"] > curves["episode"].max() / 4], "return")
        late.set_title("Later episodes, enlarged", size="small")
        late.tick_params(labelsize="small")

        here = _groups(table[table["alpha"] == alpha])
        _by_sigma(overall, here["judged"], "return")
        _few_runs(overall, here["grid"])
        schedule = here["schedule"].iloc[0]
        label = f"σ rising within a run ({schedule['runs']} runs)"
        overall.axhline(schedule["return"], color=PURPLE, linestyle=":", label=label)
    _without_sigma_0(below[-2], groups["large_alpha"], "return")
    _by_sigma(below[-1], groups["near_instability"], "return")
    above[0].set_ylabel("Return")
    above[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    below[0].set_ylabel("Mean return")
    below[0].figure.legend(*below[0].get_legend_handles_labels(), **_LEGEND)
    footnote(figure, "bands and bars: 95% intervals; × some runs diverged")
    return figure


def variance(table: pd.DataFrame) -> Figure:
    groups = _groups(table)
    by_alpha = groups["curve"].groupby("alpha")
    figure, above, below = _paper_above_ours(5, len(by_alpha))
    for whole, overall, (alpha, curves) in zip(above, below, by_alpha, strict=False):
        _by_episode(whole, curves, "variance")
        whole.set(xlabel="Episode", title=f"{_setting(curves)}, {curves['runs'].iloc[0]:,} runs")
        _by_sigma(overall, groups["judged"][groups["judged"]["alpha"] == alpha], "variance")
    _without_sigma_0(below[-2], groups["large_alpha"], "variance")
    sizes = groups["sizes"]
    title = f"α = {sizes['alpha'].iloc[0]:g}\n{sizes['runs'].iloc[0]} runs"
    _each_sigma(below[-1], sizes, "n_features", "variance", "p (features)", title)
    # In the first episodes nearly every run reaches the step limit, and hardly varies.
    if len(later := groups["curve"].query("episode > 10 and variance > 0")):
        above[0].set_yscale("log", nonpositive="mask")
        above[0].set_ylim(bottom=later["variance"].min() / 2)
    for axes in above[0], below[0]:
        axes.set_ylabel("Variance of the return")
    above[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    p = groups["curve"]["n_features"].iloc[0]
    footnote(figure, f"bands and bars: 95% intervals; × some runs diverged; p = {p} unless varied")
    return figure


def _each_sigma(axes: Axes, rows: pd.DataFrame, x: str, y: str, label: str, title: str) -> None:
    for sigma, of_sigma in rows.groupby("sigma"):
        shade = {"alpha": min(0.5 + sigma, 1)} if sigma else {}  # to tell dynamic σ apart
        swept(axes, of_sigma, x, y, **sigma_style(sigma) | shade)
    if rows[x].min() > 0:
        axes.set_xscale("log", base=10 if x == "exploration_rate" else 2)
    axes.set(xlabel=label, title=title)


def assumptions(table: pd.DataFrame) -> Figure:
    groups = _groups(table)
    by_alpha = groups["step_sizes"].groupby("alpha")
    others = [
        ("n_features", "n_features", "p (features)", "Tiles sized to fit p"),
        ("hashed", "n_features", "p (features)", "8×8 tiles, hashed into p"),
        ("exploration", "exploration_rate", "ε (exploration rate)", "Exploration"),
    ]
    figure, grid = panels(2, max(len(by_alpha), len(others)), 2.8, 2.5, sharey=True)
    for axes, (alpha, rows) in zip(grid[0], by_alpha, strict=False):
        _each_sigma(axes, rows, "step_size_ratio", "return", "η (β/α)", f"α = {alpha:g}")
    for axes, (group, x, label, title) in zip(grid[1], others, strict=False):
        _each_sigma(axes, groups[group], x, "return", label, title)
    figure.set_layout_engine("constrained", hspace=0.1)
    for axes in grid.flat:
        axes.set_visible(axes.has_data())
    for axes in grid[:, 0]:
        axes.set_ylabel("Mean return")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside right center")
    usual, exploring = groups["exploration"].iloc[0], groups["step_sizes"]["exploration_rate"]
    footnote(
        figure,
        f"{INTERVAL} over {usual['runs']} runs; × some runs diverged; unless varied, "
        f"α = {usual['alpha']:g}, η = {power(usual['step_size_ratio'])}, "
        f"p = {usual['n_features']}, ε = {exploring.iloc[0]:g}",
    )
    return figure
