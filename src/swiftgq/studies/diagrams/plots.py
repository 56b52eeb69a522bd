"""Diagrams of the models."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from swiftgq.style import BLUE, RED, footnote, panels

Point = tuple[float, float]
_RADIUS = 0.22


def _states(axes: Axes, places: Iterable[float], terminal: bool = False) -> None:
    places = list(places)
    for number, x in enumerate(places, 1):
        fill = "0.8" if terminal and number == len(places) else "white"
        axes.add_patch(Circle((x, 0), _RADIUS, facecolor=fill, edgecolor="black", zorder=3))
        axes.text(x, 0, str(number), ha="center", va="center", size="large")
    axes.set_aspect("equal")
    axes.set_axis_off()


def _arrow(
    axes: Axes, ends: tuple[Point, Point], bend: float, label: str, at: Point, **style: Any
) -> None:
    head = 1.25 * rcParams["font.size"]
    arrow: Any = {"arrowstyle": "-|>", "mutation_scale": head, "shrinkA": 0, "shrinkB": 0}
    axes.add_patch(
        FancyArrowPatch(ends[0], ends[1], connectionstyle=f"arc3,rad={bend}", **arrow, **style)
    )
    axes.text(*at, label, ha="center", va="center", size="small", color=style["color"])


def two_state_diagram(table: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, width=7.5, height=2.7)
    place, corner = {1: -0.7, 2: 0.7}, _RADIUS * 0.5**0.5
    _states(axes, place.values())
    for edge in table.itertuples():
        name, side, style = [
            ("right", 1, {"color": BLUE}),
            ("left", -1, {"color": RED, "linestyle": "--"}),
        ][edge.action - 1]
        label = f"{name}: φ = {edge.features}\nμ = {edge.behaviour:g}, π = {edge.target:g}"
        start, end = place[edge.state], place[edge.next_state]
        if start == end:
            ends = (start + side * corner, side * corner), (start + side * corner, -side * corner)
            _arrow(axes, ends, -2.2, label, (start + side * 1.02, 0), **style)
        else:
            ends = (start + side * corner, side * corner), (end - side * corner, side * corner)
            _arrow(axes, ends, -0.35, label, (0, side * 0.55), **style)
    axes.set(xlim=(-2.3, 2.3), ylim=(-0.75, 0.75))
    rewards = ", ".join(f"{reward:g}" for reward in table["reward"].unique())
    footnote(figure, f"every reward is {rewards}; μ is the behaviour policy, and π the target")
    return figure


def boyan_chain(table: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, width=13.5, height=2.3)
    last = table["next_state"].max()
    _states(axes, range(1, last + 1), terminal=True)
    for edge in table.itertuples():
        start, end = edge.state, edge.next_state
        label = f"{edge.probability:g}, {edge.reward:g}".replace("-", "−")
        if end == start + 1:
            _arrow(
                axes,
                ((start + _RADIUS, 0), (end - _RADIUS, 0)),
                0,
                label,
                (start + 0.5, 0.14),
                color=BLUE,
            )
        else:
            side = 1 if start % 2 else -1
            ends = (start + 0.05, side * _RADIUS), (end - 0.05, side * _RADIUS)
            _arrow(axes, ends, -0.4 * side, label, (start + 1, side * 0.74), color=RED)
    axes.set(xlim=(0.6, last + 0.4), ylim=(-0.95, 0.95))
    footnote(
        figure, "labels: probability, reward; episodes start in state 1 and end in the grey state"
    )
    return figure


def boyan_features(table: pd.DataFrame) -> Figure:
    figure, ((axes,),) = panels(1, 1, width=6)
    for (feature, rows), marker in zip(table.groupby("feature"), "osD^", strict=True):
        axes.plot(rows["state"], rows["value"], marker=marker, label=f"feature {feature}")
    axes.set(xlabel="State", ylabel="Activation", xticks=table["state"].unique())
    axes.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure
