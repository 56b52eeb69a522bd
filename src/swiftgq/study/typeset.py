"""A table of words and numbers as HTML, Markdown and LaTeX, in which all text stays text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import pandas as pd

from swiftgq._support import text
from swiftgq.study.tables import tuned_keys
from swiftgq.study.view import View, written
from swiftgq.verdicts import format_number

_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_LIFTED = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    **{sign: f"${sign}$" for sign in "<>|"},
    **{opener: f"{{{opener}}}" for opener in "[]*"},  # which the end of the row before would take
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "–": "--",
    "−": "$-$",
    "×": r"$\times$",
    "±": r"$\pm$",
    "≈": r"$\approx$",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "→": r"$\to$",
    "∞": r"$\infty$",
    "‖": r"$\|$",
    "√": r"$\surd$",
    "ϵ": r"$\epsilon$",
    "ϕ": r"$\phi$",
    "′": "$'$",
}
for _letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _LATEX[_letter] = f"$\\{_name.lower() if _letter.islower() else _name.title()}$"


def _latex(words: str) -> str:
    escaped = " ".join(words.split()).translate(str.maketrans(_LATEX))
    escaped = re.sub("[₀-₉]+", lambda down: f"$_{{{down[0].translate(_LIFTED)}}}$", escaped)
    return re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda up: f"$^{{{up[0].translate(_LOWERED)}}}$", escaped)


def _latex_table(cells: pd.DataFrame, caption: str) -> str:
    rows = [list(cells.columns), *cells.to_numpy()]
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    is_numeric = (column.str.match(r"[-−+<]?[\d∞]|$").all() for _, column in cells.items())
    alignment = "".join("r" if numeric else "l" for numeric in is_numeric)
    lines = [
        r"\begin{table}",
        r"\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_latex(caption)}}}",
        r"\makebox[\linewidth]{",  # centred even where the text is narrower than the table
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def texts(
    cells: pd.DataFrame, title: str, notes: Sequence[str] = (), preview: bool = False
) -> list[str]:
    """What a figure with `typeset=True` returns. The LaTeX needs the package booktabs."""
    cells = cells.astype(object).where(cells.notna(), "").map(written).rename(columns=str)
    notes = [*text.notices(preview), *notes]
    table = text.markdown(cells.map(text.plain).rename(columns=text.plain))
    return [
        text.html(title, notes, cells),
        "\n\n".join([*map(text.plain, notes), table]) + "\n",
        _latex_table(cells, " ".join([f"{title}.", *notes])),
    ]


def _with_interval(row: pd.Series, name: str) -> str:
    centre, low, high = row[name], row[f"{name}_low"], row[f"{name}_high"]
    if not math.isfinite(high - low):
        return format_number(centre, 3)
    return text.format_interval(centre, low, high, 3)


def score_table(table: pd.DataFrame, view: dict[str, Any], preview: bool) -> list[str]:
    shown, tuned = View(**view), tuned_keys(table)
    labels = [key for key in (shown.panels, shown.lines) if key in table]
    if shown.panels in table:
        table = pd.concat(rows for _, rows in table.groupby(shown.panels, sort=False, dropna=False))

    def setting(row: pd.Series, key: str) -> str:
        words = "" if pd.isna(row[key]) is True else written(row[key])
        return shown.names.get(words, words) + ("*" if row.get(f"{key}_at_edge") else "")

    cells = [
        [setting(row, key) for key in labels + tuned]
        + [_with_interval(row, y) for y in shown.y]
        + [f"{row['diverged_runs']} of {row['runs']}"]
        for _, row in table.astype(object).iterrows()
    ]
    headings = [*map(shown.heading, labels + tuned + shown.y), "Diverged"]
    notes = [f"{shown.method(list(table['runs']), 'in brackets')}."]
    if tuned:
        edge = " * marks one at the edge of its grid." if table["at_edge"].any() else ""
        notes.append(f"Settings were selected on other runs.{edge}")
    return texts(pd.DataFrame(cells, columns=headings), shown.title, notes, preview)
