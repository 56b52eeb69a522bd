"""The case table as HTML, Markdown and LaTeX."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swiftgq._support.text import html, markdown, notices

_CASES = {"I": "case_i", "II": "case_ii", "III": "case_iii"}
_SOURCES = {"paper": "paper_", "ours": "", "our average": "average_"}
_COLUMNS = ["α", "p", "Source", "η", *_CASES, "I by chance", "P", "Diverged"]
_LATEX = {"α": r"$\alpha$", "η": r"$\eta$", "σ": r"$\sigma$", "%": r"\%", "–": "--", "<": "$<$"}


def _span(row: Any, name: str) -> str:
    low, high = row.get(f"{name}_low"), row.get(f"{name}_high")
    return f"{row[name]:.1f}" + ("" if pd.isna(low) else f" ({low:.1f}–{high:.1f})")


def _lines(row: Any) -> Iterator[dict[str, str]]:
    setting, ours = (
        {"α": "all", "p": "all"},
        {"Diverged": f"{row['diverged_runs']} of {row['runs']}"},
    )
    if pd.notna(row["alpha"]):
        setting = {"α": f"{row['alpha']:g}", "p": f"{row['n_features']:g}"}
        ours["η"] = f"{row['step_size_ratio']:.3g}{'*' if row['ratio_at_edge'] else ''}"
    for source, prefix in _SOURCES.items():
        if pd.isna(row[f"{prefix}case_i"]):
            continue
        line = {case: _span(row, prefix + name) for case, name in _CASES.items()}
        if f"{prefix}chance" in row:
            line["I by chance"] = _span(row, f"{prefix}chance")
            line["P"] = _probability(row[f"{prefix}p_value"])
        yield setting | {"Source": source} | line | (ours if source == "ours" else {})


def _probability(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def _latex(notes: list[str], table: pd.DataFrame) -> str:
    header, *rows = (" & ".join(row) + r" \\" for row in [table.columns, *table.to_numpy()])
    lines = [
        r"\begin{table}",
        r"\scriptsize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{' '.join(notes)}}}",
        r"\makebox[\linewidth]{",  # centred even where the text is narrower than the table
        rf"\begin{{tabular}}{{lll{'r' * (table.shape[1] - 3)}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
        "",
    ]
    return "\n".join(lines).translate(str.maketrans(_LATEX))


def typeset(table: pd.DataFrame, preview: bool) -> list[str]:
    lines = pd.DataFrame(line for _, row in table.iterrows() for line in _lines(row))
    lines = lines[_COLUMNS].fillna("")
    notes = [
        *notices(preview),
        "Percent of the dynamic σ that score above both σ = 0 and σ = 1 (I), above one (II) or "
        "above neither (III). One table's shares swing with the luck of its two ends, so "
        "the average repeats those ends on fresh runs, and has a 95% interval over the repeats.",
        "Chance is case I's share when the σ labels are shuffled, with the range of 95% of "
        "shuffles; P is how often it reaches the observed share. * marks an η selected at the "
        "edge of its grid. The paper's first cell is as printed, though it is not in 49ths.",
    ]
    page = "\n\n".join([*notes, markdown(lines)]) + "\n"
    return [html("Mountain Car: cases", notes, lines), page, _latex(notes, lines)]
