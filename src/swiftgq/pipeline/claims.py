"""The claims' verdicts and tests as tables. As a command, it puts them into the project's README:

python -m swiftgq.pipeline.claims
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swiftgq._support import text
from swiftgq.pipeline.config import Config
from swiftgq.pipeline.output import read_table
from swiftgq.pipeline.store import write_bytes
from swiftgq.study.declarations import ClaimTable, Rows

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[Any, Any]

_SUMMARY = re.compile(r"(?<=<!-- verdicts -->\n).*(?=<!-- /verdicts -->)", re.DOTALL)
_COLUMNS = {"id": "", "claim": "Claim", "verdict": "Verdict", "evidence": "Where it holds"}


def outcomes(tests: Sequence[Row]) -> str:
    """What stands in for the claim's sentence: each test in scope, and its outcome."""
    return "; ".join(f"{test['setting']}: {test['outcome']}" for test in tests if test["in_scope"])


def rows(claims: Iterable[ClaimTable], all_tests: Sequence[Row], config: Config) -> Rows:
    """The rows of claims.csv."""
    from swiftgq.verdicts import verdict_of

    found = []
    for claim in claims:
        tests = [test for test in all_tests if test["id"] == claim.name]
        usual = not config.preview and all(config.has_defaults(t.study) for t in claim.lineage())
        as_written = usual and claim.is_as_written(tests)
        found.append(
            {
                "id": claim.name,
                "claim": claim.statement,
                "verdict": verdict_of(tests),
                "evidence": claim.where if as_written else outcomes(tests),
                "as_written": as_written,
                "figure": claim.figure.name if claim.figure else "",
            }
        )
    return found


def verdict_table(verdicts: Iterable[Row], tests_page: str | None = None) -> str:
    """In Markdown. Each id links to the claim's tests, if they are on some page."""
    lines = [[text.plain(row[column]) for column in _COLUMNS] for row in verdicts]
    if tests_page is not None:
        for line in lines:
            anchor = line[0].lower().replace("\\", "")
            line[0] = f"[{line[0]}]({tests_page}#{anchor})"
    return text.markdown_rows(list(_COLUMNS.values()), lines)


def effect(test: Row, digits: int = 2) -> str:
    """The effect and its interval."""
    centre, low, high = (float(test[key]) for key in ("effect", "low", "high"))
    if low < high and math.isfinite(high - low):
        return text.format_interval(centre, low, high, digits)
    return f"{text.format_number(centre, digits)} ({'exact' if low == high else 'no interval'})"


def tests_table(tests: Iterable[Row]) -> str:
    """In Markdown."""
    header = ["Test", "In scope", "Outcome", "Effect (95% interval)", "Margin", "Unit", "Runs"]
    lines = (
        [
            text.plain(test["setting"]),
            "yes" if test["in_scope"] else "no",
            test["outcome"],
            effect(test),
            text.format_number(max(test["margin"], test["least"])),
            text.plain(test["unit"]),
            f"{test['runs']:,}",
        ]
        for test in tests
    )
    return text.markdown_rows(header, lines)


def typeset(verdicts: "pd.DataFrame", preview: bool) -> tuple[str, str]:
    """claims.html and claims.md."""
    notices = text.notices(preview)
    html = text.html("Which claims hold", notices, verdicts[[*_COLUMNS]].rename(columns=_COLUMNS))
    return html, "\n\n".join([*notices, verdict_table(verdicts.to_dict("records"))]) + "\n"


def read(folder: Path) -> tuple[Rows, Rows]:
    """The verdicts and the tests in an output folder."""
    words = ["id", "claim", "evidence", "figure", "test", "setting", "unit"]
    return read_table(folder / "claims.csv", words), read_table(folder / "claim_tests.csv", words)


def with_summary(readme: str, verdicts: Iterable[Row]) -> str:
    if not _SUMMARY.search(readme):
        raise ValueError("README.md needs the lines <!-- verdicts --> and <!-- /verdicts -->")
    return _SUMMARY.sub(
        lambda _: f"\n{verdict_table(verdicts, 'figures/supplement.md')}\n\n", readme
    )


if __name__ == "__main__":
    readme = Path("README.md")
    write_bytes(readme, with_summary(readme.read_text("utf-8"), read(Path("figures"))[0]).encode())
