"""The verdicts for people: a plot, a short table and a few sentences for each claim.

Each is a function of the claims' table, whose rows are `Claim.row` and the name of a `figure`.
"""

from collections.abc import Iterable, Mapping
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from swiftgq._support import text
from swiftgq._support.text import listing
from swiftgq.style import BLUE, GREY, RED, footnote, panels
from swiftgq.verdicts import INCONCLUSIVE, NOT_REPRODUCED, REPRODUCED, format_number

TITLE = "Which claims hold"
_COLOURS = {REPRODUCED: BLUE, NOT_REPRODUCED: RED, INCONCLUSIVE: GREY}
_SHADE = "#DDDDDD"
_KEY = (
    "A positive effect favours the claim, and brackets hold its 95% interval. "
    "† Another setting or reading that we ran gives a different verdict."
)
_SCOPE = (
    "S claims are from Swift-Sarsa (arXiv:2507.19539), and G claims from GQ(σ,λ) "
    "(arXiv:1909.02877). We have the papers' text, but not their code or images, and had to choose "
    "the settings that they leave out. Each verdict is about those settings, and docs/claims.md "
    "states the rules."
)
_PARTS = {"paper": "The paper", "found": "We found", "where": "Where it holds, and where not"}


def _verdict(row: Any) -> str:
    return f"{row.verdict} †" if row.depends_on_settings else row.verdict


def _parts(row: Any) -> dict[str, str]:
    """The claim's sentences, by heading. An empty cell comes back from a CSV file as NaN."""
    parts = {heading: getattr(row, column) for column, heading in _PARTS.items()}
    return {heading: words for heading, words in parts.items() if words and pd.notna(words)}


def _tally(table: pd.DataFrame) -> str:
    ids = {verdict: table.loc[table["verdict"] == verdict, "id"] for verdict in _COLOURS}
    return " ".join(
        f"{verdict.capitalize()}: {listing(found)}." for verdict, found in ids.items() if len(found)
    )


def _scope(table: pd.DataFrame) -> list[str]:
    """Only where the papers' claims are among them."""
    return [_SCOPE] if table["id"].str.fullmatch(r"[SG]\d").any() else []


def _draw_effect(axes: Axes, row: Any) -> None:
    """The effect on an axis of its own, with 0 in the middle so that all rows share that line."""
    marks = np.array([row.effect, row.low, row.high, row.margin])
    reach = 1.15 * abs(marks[np.isfinite(marks)]).max(initial=0) or 1
    colour = _COLOURS[row.verdict]
    axes.axvspan(0, row.margin, color=_SHADE, linewidth=0)
    axes.axvline(0, color="black", linewidth=0.8)
    if np.isfinite(row.high - row.low):
        axes.plot([row.low, row.high], [0, 0], color=colour, linewidth=2, solid_capstyle="butt")
    face = colour if np.isfinite(row.high - row.low) else "white"
    axes.plot(row.effect, 0, "o" if row.runs else "D", color=colour, mfc=face, mec=colour, ms=5)
    axes.set(xlim=(-reach, reach), ylim=(-1, 1), yticks=[])
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], symmetric=True))
    axes.xaxis.set_major_formatter(lambda x, _: format_number(x, 1))
    axes.tick_params(length=2, pad=1, labelsize="x-small", colors=GREY)
    axes.spines["left"].set_visible(False)
    axes.spines["bottom"].set(color=GREY, linewidth=0.5)


def _label(axes: Axes, first: str, second: str, **style: Any) -> None:
    shared: dict[str, Any] = {"transform": axes.transAxes, "parse_math": False, "in_layout": False}
    axes.text(0, 0.3, first, va="bottom", size="medium", **shared, **style)
    axes.text(0, 0.1, second, va="top", size="small", color=GREY, **shared)
    axes.set_axis_off()


def plot(table: pd.DataFrame) -> Figure:
    """Every effect and its interval."""
    height = 0.56 + 0.8 / len(table)
    figure, rows = panels(len(table), 3, width=3.4, height=height, width_ratios=[4.4, 2.6, 3])
    for (left, middle, right), row in zip(rows, table.itertuples(), strict=True):
        _label(left, fill(f"{row.id}  {row.claim}", 64), fill(str(row.unit), 72))
        _draw_effect(middle, row)
        colour = _COLOURS[str(row.verdict)]
        _label(right, _verdict(row), fill(str(row.summary), 50), color=colour, weight="bold")
    rows[0, 1].set_title("← against the claim     for the claim →", size="medium")
    key = {
        "95% interval": Line2D([], [], color=GREY, marker="o", linewidth=2),
        "exact": Line2D([], [], color=GREY, marker="D", linestyle=""),
        "margin: too small to matter": Patch(color=_SHADE),
    }
    rows[0, 0].legend(key.values(), key, loc="lower left", bbox_to_anchor=(0, 1), ncols=len(key))
    marks = "A hollow point has no interval. † Another setting or reading changes the verdict."
    footnote(figure, f"each row has its own scale. {marks}")
    return figure


def _short(table: pd.DataFrame) -> pd.DataFrame:
    cells = [(row.id, row.claim, _verdict(row), row.summary) for row in table.itertuples()]
    return pd.DataFrame(cells, columns=["", "Claim", "Verdict", "Effect"])


def summary(table: pd.DataFrame, link: str = "") -> str:
    """The short table in Markdown. Each claim links to its sentences in the page at `link`."""
    cells = _short(table).map(text.plain)
    cells[""] = [f"[{name}]({link}#{name.lower()})" for name in cells[""]]
    return f"{text.markdown(cells)}\n\n{_KEY}"


def _section(row: Any, pictures: Mapping[str, str]) -> list[str]:
    basis = f"{row.runs:,} runs" if row.runs else "exact algebra"
    blocks = [
        f"### {text.plain(row.id)}",
        f"**{text.plain(row.claim)}: {row.verdict}** ({basis}).",
        "\n".join(f"- *{heading}:* {text.plain(words)}" for heading, words in _parts(row).items()),
    ]
    if file := pictures.get(row.figure):
        link = f"[{text.plain(row.figure)}]({file})"
        blocks.append(f"!{link}" if file.endswith(".png") else f"See {link}.")
    return blocks


def page(table: pd.DataFrame, pictures: Mapping[str, str]) -> str:
    """The opening of the gallery, in Markdown. `pictures` has the file of each figure."""
    blocks = [
        "![Each claim's effect and its interval](claims.png)",
        text.plain(_tally(table)),
        summary(table),
        *_scope(table),
        "## Claim by claim",
        *(block for row in table.itertuples() for block in _section(row, pictures)),
    ]
    return "\n\n".join(blocks)


def html(table: pd.DataFrame, notices: Iterable[str] = ()) -> str:
    """The table with each claim's sentences, as a page that needs no other file."""
    sentences = pd.DataFrame(map(_parts, table.itertuples())).fillna("")
    return text.html(
        TITLE, [*notices, _tally(table), _KEY, *_scope(table)], _short(table).join(sentences)
    )
