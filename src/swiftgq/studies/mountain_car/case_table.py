"""The case table as HTML, Markdown and LaTeX."""

from typing import Any

import pandas as pd

from swiftgq.text import html, markdown, notices

_CASES = {"I": "case_i", "II": "case_ii", "III": "case_iii"}
_LATEX = {"α": r"$\alpha$", "η": r"$\eta$", "σ": r"$\sigma$", "%": r"\%", "–": "--", "<": "$<$"}


def _span(row: Any, name: str) -> str:
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return f"{row[name]:.1f}" + ("" if pd.isna(low) else f" ({low:.1f}–{high:.1f})")


def _lines(row: Any) -> list[dict[str, str]]:
    overall = pd.isna(row["alpha"])
    cell = {
        "α": "all" if overall else f"{row['alpha']:g}",
        "p": "all" if overall else f"{row['n_features']:g}",
    }
    ratio = "" if overall else f"{row['step_size_ratio']:.3g}" + "*" * bool(row["ratio_at_edge"])
    ours = {"Source": "ours", "η": ratio} | {
        case: _span(row, name) for case, name in _CASES.items()
    }
    sources = [("", ours, f"{row['diverged_runs']} of {row['runs']}")]
    if pd.notna(row["paper_case_i"]):
        shares = {case: f"{row[f'paper_{name}']:.1f}" for case, name in _CASES.items()}
        sources.append(("paper_", {"Source": "paper", "η": ""} | shares, ""))
    return [
        cell
        | line
        | {
            "I by chance": _span(row, f"{prefix}chance"),
            "P": _probability(row[f"{prefix}p_value"]),
            "Diverged": diverged,
        }
        for prefix, line, diverged in sources
    ]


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


def case_statistics(table: pd.DataFrame, preview: bool) -> list[str]:
    lines = pd.DataFrame(line for _, row in table.iterrows() for line in _lines(row))
    notes = [
        *notices(preview),
        "Percent of the dynamic σ that score above both σ = 0 and σ = 1 (I), above one (II) or "
        "above neither (III), with 95% bootstrap intervals over runs.",
        "Chance is case I's share when the σ labels are shuffled, with the range of 95% of "
        "shuffles; P is how often it reaches the observed share. * marks an η selected at the "
        "edge of its grid.",
    ]
    page = "\n\n".join([*notes, markdown(lines)]) + "\n"
    return [html("Mountain Car: cases", notes, lines), page, _latex(notes, lines)]
