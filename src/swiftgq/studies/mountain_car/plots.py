"""The paper's two Mountain Car figures."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swiftgq.style import (
    GREEN,
    GREY,
    PURPLE,
    SIGMA,
    curve,
    footnote,
    panels,
    power,
    sigma_style,
    swept,
)

_MARKERS = "os^Dv"  # by α


def _by_episode(axes: Axes, rows: pd.DataFrame, column: str) -> None:
    for sigma, of_sigma in rows.groupby("sigma"):
        curve(axes, of_sigma, "episode", column, **sigma_style(sigma))


def _describe(axes: Axes, rows: pd.DataFrame) -> None:
    first = rows.iloc[0]
    edge = " (grid's edge)" if first["ratio_at_edge"] else ""
    title = f"α = {first['alpha']:g}, η = {power(first['step_size_ratio'])}{edge}"
    axes.set(xlabel="Episode", title=title)


def _points(axes: Axes, rows: pd.DataFrame, column: str, shift: float = 0, **style: Any) -> None:
    """Means with their intervals, each in the colour of its σ."""
    for _, row in rows.iterrows():
        bars = [[row[column] - row[f"{column}_low"]], [row[f"{column}_high"] - row[column]]]
        marks = {"marker": "x"} if row["diverged_runs"] else {}
        options: dict[str, Any] = (
            {"color": sigma_style(row["sigma"])["color"], "zorder": 3} | style | marks
        )
        axes.errorbar(row["sigma"] + shift, row[column], bars, capsize=2, **options)
    axes.set(xlabel=SIGMA, xlim=(-0.08, 1.08))


def _return_by_sigma(axes: Axes, groups: dict[str, pd.DataFrame]) -> None:
    grid, judged, schedule = groups["grid"], groups["judged"], groups["schedule"].iloc[0]
    label = f"each dynamic σ,\n{grid['runs'].iloc[0]} runs"
    axes.plot(grid["sigma"], grid["return"], ".", color=GREY, alpha=0.4, mew=0, label=label)
    _points(axes, judged, "return", marker="o")
    axes.plot([], "o", color=GREEN, label=f"σ fixed in advance,\n{judged['runs'].iloc[0]:,} runs")
    label = f"σ rising in a run,\n{schedule['runs']} runs"
    axes.axhline(schedule["return"], color=PURPLE, linestyle=":", label=label)
    if pd.notna(schedule["return_low"]):
        axes.axhspan(schedule["return_low"], schedule["return_high"], color=PURPLE, alpha=0.1, lw=0)


def returns(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, table["alpha"].nunique(), width=5, height=3.1)
    for (whole, overall), (_, rows) in zip(grid.T, table.groupby("alpha"), strict=True):
        groups = {str(name): group for name, group in rows.groupby("group")}
        curves = groups["curve"]
        _by_episode(whole, curves, "return")
        _describe(whole, curves)
        late = whole.inset_axes((0.36, 0.14, 0.62, 0.55))
        _by_episode(late, curves[curves["episode"] > curves["episode"].max() / 4], "return")
        late.set_title("Later episodes, enlarged", size="small")
        late.tick_params(labelsize="small")
        _return_by_sigma(overall, groups)
    for axes, label in zip(grid[:, 0], ("Return", "Mean return over all episodes"), strict=True):
        axes.set_ylabel(label)
    for axes in grid[:, -1]:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), labelspacing=1)
    footnote(figure, _note(table, "mean"))
    return figure


def _note(table: pd.DataFrame, what: str) -> str:
    diverged = "; × some runs diverged" if table["diverged_runs"].any() else ""
    return (
        f"curves: {what} of {table['runs'].iloc[0]} runs in bins of episodes, at "
        f"p = {table['n_features'].iloc[0]}; bands and bars: 95% intervals{diverged}"
    )


def _variance_by_sigma(row: list[Axes], judged: pd.DataFrame) -> None:
    measures = {
        "variance": ("All runs and episodes", "Variance of the return"),
        "stalled_percent": ("The chance of a late stall", "Runs that stall (%)"),
        "later_variance": ("Later episodes, without those runs", "Variance of the return"),
    }
    by_alpha = judged.groupby("alpha")
    for axes, (column, (title, label)) in zip(row, measures.items(), strict=True):
        for i, (alpha, rows) in enumerate(by_alpha):
            marks: dict[str, Any] = {"marker": _MARKERS[i % len(_MARKERS)]}
            marks |= {"mfc": "white"} if i % 2 else {}
            _points(axes, rows, column, 0.04 * (i - (len(by_alpha) - 1) / 2), **marks)
            axes.plot([], linestyle="", color=GREY, label=f"α = {alpha:g}", **marks)
        axes.set(title=title, ylabel=label)
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    row[0].legend(title=f"{judged['runs'].iloc[0]:,} runs", loc="lower left")


def variance(table: pd.DataFrame) -> Figure:
    groups = {str(name): group for name, group in table.groupby("group")}
    by_alpha, sizes = groups["curve"].groupby("alpha"), groups["sizes"]
    figure = Figure((3.4 * max(len(by_alpha) + 1, 3), 6), layout="constrained")
    upper, lower = figure.subfigures(2, 1, squeeze=False)[:, 0]
    *by_episode, by_size = upper.subplots(1, len(by_alpha) + 1, sharey=True)
    for axes, (_, rows) in zip(by_episode, by_alpha, strict=True):
        _by_episode(axes, rows, "variance")
        _describe(axes, rows)
    by_episode[0].set_ylabel("Variance of the return")
    by_episode[0].legend()
    for sigma, rows in sizes.groupby("sigma"):
        swept(by_size, rows, "n_features", "variance", **sigma_style(sigma))
    by_size.set_xscale("log", base=2)
    by_size.update_datalim([(p, 1) for p in sizes["n_features"]], updatey=False)  # if all are NaN
    by_size.set(xlabel="p (features)", title=f"Mean over episodes, α = {sizes['alpha'].iloc[0]:g}")
    if (table["variance"] > 0).any():
        by_size.set_yscale("log", nonpositive="mask")
        # In the first episodes nearly every run reaches the step limit, and hardly varies.
        by_size.set_ylim(bottom=table["variance"][table["variance"] > 0].median() / 5)
    _variance_by_sigma(list(lower.subplots(1, 3)), groups["judged"])
    footnote(figure, _note(table, "variance") + ", too narrow where a few stalls make the variance")
    return figure
