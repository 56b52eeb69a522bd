"""Shared by the outputs that are text."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # the gallery is written often, and needs no pandas
    import pandas as pd

PREVIEW = "PREVIEW at a small scale: not the papers' experiment"
_STYLE = (
    "body{font-family:sans-serif;max-width:75em;margin:2em auto}table{border-collapse:collapse}"
    "td,th{border:0;border-bottom:1px solid #ccc;padding:.4em .8em;"
    "text-align:left;vertical-align:top}"
)


def plain(words: str) -> str:
    """Markdown that shows these very words, on one line."""
    return re.sub(r"([\\`*_\[\]<>&$~])", r"\\\1", " ".join(words.split()))


def listing(words: Iterable[str]) -> str:
    """a, b and c; or "none"."""
    *others, last = list(words) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def markdown(table: "pd.DataFrame") -> str:
    cells = table.astype(str).map(lambda text: text.replace("|", r"\|"))
    rows = [cells.columns, ["---"] * cells.shape[1], *cells.to_numpy()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def notices(preview: bool) -> list[str]:
    return [f"{PREVIEW}."] if preview else []


def html(title: str, paragraphs: list[str], table: "pd.DataFrame") -> str:
    head = f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>'
    prose = "".join(f"<p>{escape(paragraph)}</p>\n" for paragraph in paragraphs)
    body = f"<h1>{escape(title)}</h1>\n{prose}{table.to_html(index=False)}"
    return f"{head}<style>{_STYLE}</style>\n{body}\n"


def best_file(files: Sequence[str]) -> str:
    """Which of a figure's files a Markdown page should show, or else link."""
    return next(file for end in ("png", "svg", "md", "pdf") for file in files if file.endswith(end))
