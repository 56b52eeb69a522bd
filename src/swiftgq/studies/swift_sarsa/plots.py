"""Figures of Swift-Sarsa."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from swiftgq.studies.swift_sarsa import Settings
from swiftgq.style import BLUE, GREY, PALETTE, RED, curve, footnote, heatmap, panels, power

_REFERENCES = {"random_reward": "random", "paper_optimum": "paper's optimum", "best_reward": "best"}


def _reward_map(axes: Axes, rows: pd.DataFrame, x: str, y: str, **options: Any) -> None:
    low, high = rows[["random_reward", "best_reward"]].iloc[0]
    heatmap(axes, rows, x, y, "lifetime_reward", 1000, ".1f", vmin=low, vmax=high, **options)


def _reward_scale(figure: Figure, table: pd.DataFrame) -> None:
    references = table[list(_REFERENCES)].iloc[0]
    bar = figure.colorbar(
        figure.axes[0].collections[0], ax=figure.axes, label="Lifetime reward × 1000"
    )
    bar.set_ticks(
        references,
        labels=[
            f"{1000 * v:.1f} {_REFERENCES[k]}".replace(" ", "\n") for k, v in references.items()
        ],
    )
    bar.ax.axhline(references["paper_optimum"], color="black", linewidth=1)
    diverged = table["diverged_runs"].sum()
    note = (
        f"; † marks the cells of the {diverged} runs that diverged"
        if diverged
        else "; no run diverged"
    )
    footnote(figure, f"mean of {table['runs'].iloc[0]} runs{note}")


def heatmaps(table: pd.DataFrame) -> Figure:
    groups = list(table.groupby(["n_features", "step_size_decay"]))[::-1]
    figure, (row,) = panels(1, len(groups), width=4.4, height=3.9)
    for axes, ((n_features, decay), rows) in zip(row, groups, strict=True):
        x, y = (sorted(set(rows[name])) for name in ("meta_step_size", "initial_step_size"))
        labels = {"xticklabels": [*map(power, x)], "yticklabels": [*map(power, y[::-1])]}
        _reward_map(axes, rows, "meta_step_size", "initial_step_size", **labels)
        axes.set(
            title=f"n = {n_features:,}, "
            + ("no decay (ε = 1)" if decay == 1 else f"decay ε = {decay:g}"),
            xlabel="θ (meta-step-size)",
            ylabel=r"$\alpha^{\mathrm{init}}$ (initial step size)",
        )
    _reward_scale(figure, table)
    return figure


def swift_sarsa_assumptions(table: pd.DataFrame, settings: Settings) -> Figure:
    figure, ((axes,),) = panels(1, 1, width=6, height=3.4)
    _reward_map(axes, table, "lambda", "gamma")
    s = settings
    lambdas, gammas = s.assumptions.lambdas, s.assumptions.gammas[::-1]
    if s.lambda_ in lambdas and s.gamma in gammas:
        corner = lambdas.index(s.lambda_), gammas.index(s.gamma)
        axes.add_patch(
            Rectangle(corner, 1, 1, fill=False, edgecolor=RED, linewidth=2, clip_on=False)
        )
    title = f"n = {s.assumptions.n_features:,}, θ = {s.credit.meta_step_size:g}"
    title += "; the frame marks our choice" * bool(axes.patches)
    axes.set(xlabel="λ (trace decay)", ylabel="γ (discount)", title=title)
    _reward_scale(figure, table)
    return figure


def swift_sarsa_credit(table: pd.DataFrame) -> Figure:
    figure, (row,) = panels(1, 3, width=3.8, height=4.2)
    table = table.assign(step=table["step"] / 1000)
    labels = {"step_sizes": "Step size", "weights": "Weight (distractors: magnitude)"}
    for axes, (quantity, label) in zip(row, labels.items(), strict=False):
        dashes, colours = iter([":", "--", "-"]), iter(PALETTE * 2)
        for series, rows in table[table["quantity"] == quantity].groupby("series", sort=False):
            style = (
                {"color": next(colours)}
                if series.startswith("cue")
                else {"color": GREY, "linestyle": next(dashes)}
            )
            curve(axes, rows, "step", "value", series, **style)
        axes.set_ylabel(label)
    row[0].set_yscale("log")
    row[1].set_yscale("symlog", linthresh=1e-5)
    rewards = table[table["quantity"] == "reward"].groupby("series", sort=False)
    for (series, rows), colour in zip(rewards, (BLUE, RED), strict=True):
        curve(row[2], rows, "step", "value", series, color=colour)
    for (name, label), dash in zip(_REFERENCES.items(), (":", "--", "-"), strict=True):
        row[2].axhline(table[name].iloc[0], color=GREY, linestyle=dash, linewidth=0.8, label=label)
    row[2].set_ylabel("Reward per step")
    for axes in row:
        axes.set_xlabel("Step (thousands)")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1))
    footnote(figure, f"lines: mean of {table['runs'].iloc[0]} runs; bands: their range")
    return figure
