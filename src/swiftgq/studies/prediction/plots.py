"""Learning curves and the error against σ, on the prediction domains."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from swiftgq import style
from swiftgq.studies.prediction import CRITERIA, Settings

_MEASURES = {"mspbe": "MSPBE", "rmsve": "RMSVE (value error)"}
_TICKS = [10, 0.1, 2, 0.5, 1.1, 0.9, 1e6, 1e-6, 100, 1.5, 1.2, 1.05, 0.95, 1.02, 1.01, 0.99, 1e30]
_EDGE = "* selected at the edge of its grid"


def _line(rows: pd.DataFrame) -> dict[str, Any]:
    """The dynamic σ can lie on an end's curve, so it has markers, which show through."""
    first, steps = rows.iloc[0], rows["step"].to_numpy()
    star = {name: "*" if first[f"{name}_at_edge"] else "" for name in ("alpha", "step_size_ratio")}
    line = style.sigma_style(first["sigma"])
    line["label"] += (
        f": α = {first['alpha']:g}{star['alpha']}, "
        f"η = {style.power(first['step_size_ratio'])}{star['step_size_ratio']}"
    )
    if 0 < first["sigma"] < 1:
        marked = steps.searchsorted(np.geomspace(5, 0.8 * steps[-1], 13)).tolist()
        line |= {"marker": "o", "markevery": marked, "markersize": 5, "markerfacecolor": "white"}
        line |= {"markeredgecolor": line["color"], "markeredgewidth": 1, "zorder": 4}
    return line


def curves(table: pd.DataFrame) -> Figure:
    figure, grid = style.panels(2, 3, width=3.5, height=3, sharex="col")
    for column, (domain, sigmas) in zip(grid.T, table.groupby("domain"), strict=True):
        for axes, (measure, name) in zip(column, _MEASURES.items(), strict=True):
            y = f"geometric_{measure}"
            for _, rows in sigmas.groupby("sigma"):
                style.curve(axes, rows, "step", y, **_line(rows))
            axes.set_xscale("symlog", linthresh=10, linscale=0.5)
            axes.set(xlim=(0, sigmas["step"].max()), ylabel=name)
            if sigmas[y].max() > 10 * sigmas[y].min():
                low, high = sigmas[y].min(), sigmas[y].max()
                margin = high**0.05 / low**0.05
                axes.set(yscale="log", ylim=(low / margin, high * margin))
        title = f"{style.DOMAINS[str(domain)]}, λ = {sigmas['lambda'].iloc[0]:g}"
        column[0].legend(title=title, loc="lower center", bbox_to_anchor=(0.5, 1))
        column[1].set_xlabel("Step (logarithmic beyond 10)")
    notes = [f"geometric mean of {table['runs'].iloc[0]} runs", "bands: 95% interval", "η = β/α"]
    if table[["alpha_at_edge", "step_size_ratio_at_edge"]].any(axis=None):
        notes.append(_EDGE)
    style.footnote(figure, "; ".join(notes))
    return figure


def _stretched(ratio: Any) -> Any:
    """Linear near 1, where the question is decided, and ever more compressed far from it."""
    return np.arcsinh(10 * np.log(np.maximum(ratio, 1e-300)))


def _unstretched(height: Any) -> Any:
    return np.exp(np.clip(np.sinh(height) / 10, -700, 700))


def _ratio_axis(axes: Axes, ratios: pd.Series) -> None:
    low, high = _stretched(np.array([min(ratios.min(), 0.99), max(ratios.max(), 1.01)]))
    ticks, gap = [1.0], (high - low) / 9
    for tick in _TICKS:
        if abs(_stretched(np.array(ticks)) - _stretched(tick)).min() > gap:
            ticks.append(tick)
    axes.set_yscale("function", functions=(_stretched, _unstretched))
    axes.set_yticks(ticks)
    axes.set_ylim(_unstretched(low - 0.7 * gap), _unstretched(high + 0.7 * gap))
    axes.yaxis.set_major_formatter(
        FuncFormatter(lambda r, _: f"{r:g}" if 0.001 < r < 1000 else style.power(r))
    )
    axes.yaxis.set_minor_formatter(NullFormatter())


def by_sigma(table: pd.DataFrame, settings: Settings) -> Figure:
    figure, grid = style.panels(2, 3, width=3.5, height=3, sharex=True)
    for column, (domain, results) in zip(grid.T, table.groupby("domain"), strict=True):
        for axes, (criterion, name) in zip(column, CRITERIA.items(), strict=True):
            shown = results[results["criterion"] == criterion]
            axes.axhline(1, color=style.GREY, linewidth=0.8)
            for lambda_, rows in shown.groupby("lambda"):
                second = lambda_ == settings.second_lambda
                colour, marker = (style.PURPLE, "s") if second else ("black", "o")
                line = {"color": colour, "marker": marker, "markersize": 3.5}
                unmarked = rows.assign(diverged_runs=0)
                style.curve(axes, unmarked, "sigma", "ratio", f"λ = {lambda_:g}", **line)
            for label, marked, mark in (
                ("selected σ", shown["compared"] & ~shown["sigma"].isin([0, 1]), "o"),
                ("some runs diverged", shown["diverged_runs"] > 0, "X"),
            ):
                if marked.any():
                    colour = style.GREEN if mark == "o" else style.RED
                    points = shown.loc[marked, "sigma"], shown.loc[marked, "ratio"]
                    ring = {"facecolors": "none", "edgecolors": colour, "linewidths": 1.3}
                    axes.scatter(*points, 80, marker=mark, label=label, zorder=4, **ring)
            _ratio_axis(axes, shown["ratio"])
            axes.text(0.5, 1.02, name.capitalize(), transform=axes.transAxes, ha="center")
        keys = {key.get_label(): key for a in column for key in a.get_legend_handles_labels()[0]}
        above = {"loc": "lower center", "bbox_to_anchor": (0.5, 1.08), "columnspacing": 1}
        column[0].legend(handles=keys.values(), title=style.DOMAINS[str(domain)], ncols=3, **above)
        column[1].set_xlabel(style.SIGMA)
    for axes in grid[:, 0]:
        axes.set_ylabel("MSPBE ÷ that of the better end")
    style.footnote(
        figure,
        f"geometric mean of {table['runs'].iloc[0]} paired runs; bands: 95% interval; "
        "the vertical scale is stretched near 1",
    )
    return figure
