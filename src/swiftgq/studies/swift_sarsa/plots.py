"""Figures of Swift-Sarsa."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from swiftgq.studies.swift_sarsa.comparisons import CLOSE, UNITS
from swiftgq.studies.swift_sarsa.settings import Settings
from swiftgq.style import BLUE, GREEN, GREY, PURPLE, RED, curve, footnote, heatmap, panels, power

_REFERENCES = {"random_reward": "random", "paper_optimum": "paper's optimum", "best_reward": "best"}


def reward_lines(table: pd.DataFrame, *row: Axes) -> None:
    """A random policy's reward, the paper's optimum and the best, named at the row's right."""
    for column, name in _REFERENCES.items():
        reward = table[column].iloc[0]
        for axes in row:
            axes.axhline(reward, color=GREY, linestyle=":", linewidth=0.8, zorder=0)
        at, words = row[-1].get_yaxis_transform(), name.replace(" ", "\n")
        row[-1].text(1.01, reward, words, transform=at, size="small", color=GREY, va="center")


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
    bar.set_label("Lifetime reward × 1000")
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
    figure, ((axes,),) = panels(1, 1, width=6, height=3.6)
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
        dashes, colours = iter([":", "--", "-"]), cycle([GREEN, PURPLE])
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
    reward_lines(table, row[2])
    row[2].set(title="Reward", ylabel="Reward a step")
    for axes in row:
        axes.set_xlabel("Step (thousands)")
    below = {"loc": "upper left", "bbox_to_anchor": (0, -0.2)}
    row[0].legend(ncols=len(row[0].lines) // 2 + 1, **below).set_in_layout(False)  # two panels'
    row[2].legend(**below)
    bands = "bands: their range, and for reward the mean's 95% interval"
    footnote(figure, f"lines: mean of {table['runs'].iloc[0]} runs; {bands}")
    return figure


def effects(table: pd.DataFrame) -> Figure:
    claims = table.groupby("claim")
    heights = claims["comparison"].nunique().to_numpy()
    inches = 0.6 + (0.27 * heights.sum() + 0.6) / len(claims)
    figure, column = panels(len(claims), 1, width=6.6, height=inches, height_ratios=heights)
    for (axes,), (claim, rows) in zip(column, claims, strict=True):
        groups = rows.groupby("comparison", sort=False)
        for y, (_, runs) in enumerate(groups):
            first = runs.iloc[0]
            colour = BLUE if first["judged"] else GREY
            spread = y + np.linspace(-0.3, 0.3, len(runs) + 2)[1:-1]
            axes.plot(runs["gain"], spread, ".", color=colour, alpha=0.4, markeredgewidth=0)
            axes.plot(first[["mean_gain_low", "mean_gain_high"]], [y, y], color=colour, linewidth=2)
            axes.plot(first["mean_gain"], y, "|", color=colour, markersize=9, markeredgewidth=2)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.locator_params("x", nbins=6)
        names = [name.replace("α_init", r"$\alpha^{\mathrm{init}}$") for name, _ in groups]
        axes.set_yticks(range(len(names)), names)
        axes.set_ylim(len(names) - 0.5, -0.5)
        diverged = rows["diverged_runs"].iloc[0]
        lost = f" ({diverged} runs diverged)" if diverged else ""
        axes.set_xlabel(f"{claim}: {UNITS[claim]}{lost}")
    footnote(figure, "dots: runs; bars: mean and 95% interval; blue rows make the verdict")
    return figure
