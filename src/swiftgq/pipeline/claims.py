"""The claims' table and pages. As a command, it puts their summary into the project's README:

python -m swiftgq.pipeline.claims
"""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from swiftgq._support import text
from swiftgq.pipeline import layout, verdict_page
from swiftgq.pipeline.catalogue import Catalogue
from swiftgq.pipeline.store import write_bytes

_SUMMARY = re.compile(r"(?<=<!-- verdicts -->\n).*(?=<!-- /verdicts -->)", re.DOTALL)


def pages(table: pd.DataFrame, config: Any) -> dict[str, str]:
    pictures = {
        name: text.best_file(layout.file_names(name, figure.kind, config))
        for name, figure in Catalogue(config.studies).figures.items()
    }
    notices = text.notices(config.preview)
    markdown = "\n\n".join([*notices, verdict_page.page(table, pictures)])
    return {"html": verdict_page.html(table, notices), "md": f"{markdown}\n"}


def with_summary(readme: str, table: pd.DataFrame) -> str:
    if not _SUMMARY.search(readme):
        raise ValueError("README.md needs the lines <!-- verdicts --> and <!-- /verdicts -->")
    summary = verdict_page.summary(table, link="figures/README.md")
    return _SUMMARY.sub(lambda _: f"\n{summary}\n\n", readme)


if __name__ == "__main__":
    readme = Path("README.md")
    updated = with_summary(readme.read_text("utf-8"), pd.read_csv("figures/claims.csv"))
    write_bytes(readme, updated.encode())
