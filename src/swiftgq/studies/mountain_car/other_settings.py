"""The figures of Mountain Car beyond the paper's setting."""

from typing import Any

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swiftgq.style import GREEN, INTERVAL, SIGMA, footnote, panels, power, sigma_style, swept

_SYMBOLS = {"alpha": "α", "step_size_ratio": "η", "exploration_rate": "ε"}
_GROWS = {"alpha": "step size α", "step_size_ratio": "ratio η", "exploration_rate": "exploration ε"}
_TILES = {
    "n_features": "Tiles sized to fit p",
    "hashed": "8×8 tiles, hashed anew in each run",
    "collision_table": "8×8 tiles, collision table",
}
_LINES = ["-", "--", ":", "-."]
_COMPACT: dict[str, Any] = {"columnspacing": 0.8, "handlelength": 1.6, "handletextpad": 0.3}


def _named(rows: pd.DataFrame, *keys: str) -> str:
    first = rows.iloc[0]
    values = (power(first[key]) if key == "step_size_ratio" else f"{first[key]:g}" for key in keys)
    return ", ".join(f"{_SYMBOLS[key]} = {value}" for key, value in zip(keys, values, strict=True))


def _over_sigma(column: Any, rows: pd.DataFrame, label: str, **style: Any) -> None:
    for axes, measure in zip(column, ("return", "diverged_percent"), strict=True):
        swept(axes, rows.assign(diverged_runs=0), "sigma", measure, label, marker=".", **style)
    column[-1].set_xlabel(SIGMA)


def robustness(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, len(_GROWS) + 1, width=2.8, height=2.7, sharex=True, sharey="row")
    for column, (key, words) in zip(grid.T, _GROWS.items(), strict=False):
        rows = table[table["group"] == key]
        colours = sns.color_palette("flare", rows[key].nunique())
        for i, (_, level) in enumerate(rows.groupby(key)):
            line = _LINES[i % len(_LINES)]
            _over_sigma(column, level, _named(level, key), color=colours[i], linestyle=line)
        column[0].set_title(
            f"As the {words} grows\n{_named(rows, *(k for k in _GROWS if k != key))}"
        )
        column[1].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, **_COMPACT)
    near = table[table["group"] == "near_instability"]
    _over_sigma(grid[:, -1], near, "", color="black")
    grid[0, -1].set_title(f"Near instability, {near['runs'].iloc[0]} runs\n{_named(near, *_GROWS)}")
    grid[0, 0].set_ylabel("Mean return")
    grid[1, 0].set_ylabel("Runs that diverged (%)")
    footnote(
        figure,
        f"bands: 95% intervals, from {table['runs'].iloc[0]} runs unless stated; a diverged run's "
        "remaining episodes count as the step limit",
    )
    return figure


def _each_sigma(axes: Axes, rows: pd.DataFrame, x: str, label: str, title: str, base: int) -> None:
    by_sigma = rows.groupby("sigma")
    greens = sns.blend_palette(["#7FCF9A", GREEN, "#00402E"], max(len(by_sigma) - 2, 2))
    for i, (sigma, of_sigma) in enumerate(by_sigma):
        style = sigma_style(sigma) | ({"color": greens[i - 1]} if 0 < sigma < 1 else {})
        swept(axes, of_sigma, x, "return", **style)
    if rows[x].min() > 0:
        axes.set_xscale("log", base=base)
    axes.set(xlabel=label, title=title)


def assumptions(table: pd.DataFrame) -> Figure:
    groups = {str(name): group for name, group in table.groupby("group")}
    by_alpha = groups["step_sizes"].groupby("alpha")
    figure, grid = panels(
        2, max(len(by_alpha), len(_TILES) + 1), width=3.1, height=2.7, sharey=True
    )
    for axes, (_, rows) in zip(grid[0], by_alpha, strict=False):
        _each_sigma(axes, rows, "step_size_ratio", "η (β/α)", _named(rows, "alpha"), 2)
    for axes, (group, title) in zip(grid[1], _TILES.items(), strict=False):
        _each_sigma(axes, groups[group], "n_features", "p (features)", title, 2)
    rows, last = groups["exploration"], grid[1, len(_TILES)]
    _each_sigma(last, rows, "exploration_rate", "ε (exploration rate)", "Exploration", 10)
    for axes in grid.flat:
        axes.set_visible(axes.has_data())
    for axes in grid[:, 0]:
        axes.set_ylabel("Mean return")
    figure.legend(*last.get_legend_handles_labels(), loc="outside right center")
    usual = f"{_named(rows, 'alpha', 'step_size_ratio')}, p = {rows['n_features'].iloc[0]}"
    footnote(
        figure,
        f"{INTERVAL} over {table['runs'].iloc[0]} runs; × some runs diverged; unless varied, "
        f"{usual}, {_named(groups['step_sizes'], 'exploration_rate')}",
    )
    return figure
