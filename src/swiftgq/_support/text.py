"""Shared by the outputs that are text."""

import math
import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # Snakemake's own process writes pages, and needs no pandas
    import pandas as pd

PREVIEW = "PREVIEW at a small scale: not the full experiment"
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FORMULA = re.compile(r"\s*[=+@-].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[+-]([\d.]+(e[+-]?\d+)?|inf)")
_STYLE = (
    "body{font-family:sans-serif;max-width:75em;margin:2em auto}table{border-collapse:collapse}"
    "td,th{border:0;border-bottom:1px solid #ccc;padding:.4em .8em;"
    "text-align:left;vertical-align:top}"
)


def plain(words: str) -> str:
    """Markdown that shows these very words, on one line."""
    escaped = re.sub(r"([\\`*_\[\]<>&$~#])", r"\\\1", " ".join(words.split()))
    return re.sub(r"^(\d+(?=[.)]( |$))|(?=[-+]( |$)|--))", r"\1\\", escaped)  # a list or a rule


def no_formula(value: object) -> object:
    """An apostrophe makes a spreadsheet show as text what it would otherwise run."""
    if isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"
    return value


def format_number(value: float, digits: int = 2, *, signed: bool = False) -> str:
    """For a sentence: 0.0032, −12, 4,371 or 2.2×10²⁰, with at least `digits` significant digits."""
    if math.isnan(value):
        return "unknown"
    sign = "−" if value < 0 else "+" if signed and value > 0 else ""
    if math.isinf(value):
        return f"{sign}∞"
    if value == 0:
        return "0"
    mantissa, _, power = f"{abs(value):.{digits - 1}e}".partition("e")
    exponent = int(power)
    if -6 <= exponent < 6:
        return f"{sign}{abs(value):,.{max(digits - 1 - exponent, 0)}f}"
    return f"{sign}{mantissa}×10{str(exponent).translate(_RAISED)}"


def format_interval(centre: float, low: float, high: float, digits: int = 2) -> str:
    """−131 (−134 to −128), with the digits that it takes to tell the three apart."""
    values = centre, low, high
    while digits < 6 and len({format_number(x, digits) for x in values}) < len(set(values)):
        digits += 1
    return "{} ({} to {})".format(*(format_number(x, digits) for x in values))


def listing(words: Iterable[str]) -> str:
    """a, b and c; or "none"."""
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def markdown_rows(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    lines = (
        " | ".join(str(cell).replace("|", r"\|") for cell in row)
        for row in [header, ["---"] * len(header), *rows]
    )
    return "\n".join(f"| {line} |" for line in lines)


def markdown(table: "pd.DataFrame") -> str:
    return markdown_rows(list(table.columns), table.astype(str).to_numpy())


def notices(preview: bool) -> list[str]:
    return [f"{PREVIEW}."] if preview else []


def html(title: str, paragraphs: list[str], table: "pd.DataFrame") -> str:
    head = f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>'
    prose = "".join(f"<p>{escape(paragraph)}</p>\n" for paragraph in paragraphs)
    body = f"<h1>{escape(title)}</h1>\n{prose}{table.to_html(index=False)}"
    return f"{head}<style>{_STYLE}</style>\n{body}\n"
