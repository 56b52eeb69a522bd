"""Figures of Swift-Sarsa."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from swiftgq.studies.swift_sarsa.settings import Settings
from swiftgq.studies.swift_sarsa.tables import CLOSE
from swiftgq.style import BLUE, GREEN, GREY, PURPLE, RED, curve, footnote, heatmap, panels, power

_REFERENCES = {"random_reward": "random", "paper_optimum": "paper's optimum", "best_reward": "best"}


def _reward_map(axes: Axes, rows: pd.DataFrame, x: str, y: str, **options: Any) -> None:
    low, high = rows[["random_reward", "best_reward"]].iloc[0]
    heatmap(axes, rows, x, y, "lifetime_reward", 1000, ".1f", vmin=low, vmax=high, **options)
    close = rows.pivot(index=y, columns=x, values="close")[::-1].to_numpy().ravel()
    for text, is_close in zip(axes.texts, close, strict=True):
        text.set_fontweight("bold" if is_close else "normal")


def _reward_scale(figure: Figure, table: pd.DataFrame, note: str) -> None:
    references = table[list(_REFERENCES)].iloc[0]
    bar = figure.colorbar(figure.axes[0].collections[0], ax=figure.axes, pad=0.02)
    labels = [f"{1000 * v:.1f} {_REFERENCES[k]}".replace(" ", "\n") for k, v in references.items()]
    bar.set_ticks(references, labels=labels)
    bar.set_label("Lifetime reward × 1000", labelpad=10)
    bar.ax.axhline(references["paper_optimum"], color="black", linewidth=1)
    diverged = table["diverged_runs"].sum()
    lost = f"† marks the cells of the {diverged} that diverged" if diverged else "none diverged"
    bold = f"Bold: at least {CLOSE}% of the paper's optimum."
    footnote(figure, f"mean of {table['runs'].iloc[0]} runs; {lost}. {bold}\n{note}".strip())


def heatmaps(table: pd.DataFrame) -> Figure:
    groups = list(table.groupby(["n_features", "step_size_decay"]))[::-1]
    figure, (row,) = panels(1, len(groups), width=3.6 + 1.4 / len(groups), height=4)
    for axes, ((n_features, decay), rows) in zip(row, groups, strict=True):
        x, y = (sorted(set(rows[name])) for name in ("meta_step_size", "initial_step_size"))
        labels = {"xticklabels": [*map(power, x)], "yticklabels": [*map(power, y[::-1])]}
        _reward_map(axes, rows, "meta_step_size", "initial_step_size", **labels)
        if above := rows.loc[rows["breaks_bound"], "initial_step_size"].nunique():
            axes.axhline(above, color="white", linewidth=3)
            axes.axhline(above, color="black", linewidth=1.2, linestyle="--")
        panel = "no decay (ε = 1)" if decay == 1 else f"decay ε = {decay:g}"
        axes.set(
            title=f"n = {n_features:,}, {panel}",
            xlabel="θ (meta-step-size)",
            ylabel=r"$\alpha^{\mathrm{init}}$ (initial step size)",
        )
    line = "Above the dashed line the initial step size is too large: it breaks the bound η."
    _reward_scale(figure, table, line if table["breaks_bound"].any() else "")
    return figure


def assumptions(table: pd.DataFrame, settings: Settings) -> Figure:
    figure, ((axes,),) = panels(1, 1, width=6, height=3.4)
    lambdas, gammas = settings.assumptions.lambdas, settings.assumptions.gammas[::-1]
    labels = {"xticklabels": [f"{x:g}" for x in lambdas], "yticklabels": [f"{y:g}" for y in gammas]}
    _reward_map(axes, table, "lambda", "gamma", **labels)
    if framed := settings.lambda_ in lambdas and settings.gamma in gammas:
        corner = lambdas.index(settings.lambda_), gammas.index(settings.gamma)
        axes.add_patch(Rectangle(corner, 1, 1, fill=False, ec="black", lw=1.5, clip_on=False))
    title = (
        f"n = {settings.assumptions.n_features:,}, θ = {power(settings.credit.meta_step_size)}, "
        rf"$\alpha^{{\mathrm{{init}}}}$ = {power(settings.credit.initial_step_size)}"
    )
    axes.set(xlabel="λ (trace decay)", ylabel="γ (discount)", title=title)
    _reward_scale(figure, table, "The frame marks our choice." if framed else "")
    return figure


def credit(table: pd.DataFrame) -> Figure:
    figure, (row,) = panels(1, 3, width=3.4, height=3.7)
    table = table.assign(step=table["step"] / 1000)
    for axes, quantity in zip(row, ("step_sizes", "weights"), strict=False):
        dashes, colours = iter([":", "-"]), cycle([GREEN, PURPLE])
        for series, rows in table[table["quantity"] == quantity].groupby("series", sort=False):
            if series.startswith("cue"):
                curve(axes, rows, "step", "value", series, color=next(colours))
            else:
                curve(axes, rows, "step", "value", series, color=GREY, linestyle=next(dashes))
    row[0].set(title="Step sizes", ylabel="Step size", yscale="log")
    row[1].set(title="Weights", ylabel="Weight (distractors: magnitude)")
    row[1].set_yscale("symlog", linthresh=1e-5)
    rewards = table[table["quantity"] == "reward"].groupby("series", sort=False)
    for (series, rows), colour in zip(rewards, (BLUE, RED), strict=True):
        curve(row[2], rows, "step", "value", series, color=colour)
    for column, name in _REFERENCES.items():
        level, right = table[column].iloc[0], row[2].get_yaxis_transform()
        row[2].axhline(level, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
        words = name.replace(" ", "\n")
        row[2].text(1.01, level, words, transform=right, size="small", color=GREY, va="center")
    row[2].set(title="Reward", ylabel="Reward a step")
    for axes in row:
        axes.set_xlabel("Step (thousands)")
    below = {"loc": "upper left", "bbox_to_anchor": (0, -0.2)}
    row[0].legend(ncols=2, **below).set_in_layout(False)  # two panels'
    row[2].legend(**below)
    runs = f"{table['runs'].iloc[0]} runs ({table['runs'].iloc[-1]} of True Online Sarsa)"
    footnote(figure, f"lines: mean of {runs}; bands: their range")
    return figure
