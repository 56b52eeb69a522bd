"""The docs' examples run, their links hold, and their verdicts are the pipeline's."""

import json
import re

import pandas as pd
import pytest
import yaml

from swiftgq.pipeline.config import FIGURES, check
from workflow import ROOT

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.DOTALL
)


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(code):
    assert "assert" in code
    assert len(code.splitlines()) < 30
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_has_the_committed_verdicts_and_the_command_that_ci_runs():
    readme = (ROOT / "README.md").read_text("utf-8")
    for claim in pd.read_csv(ROOT / "figures/claims.csv").itertuples():
        assert f"| {claim.id} | {claim.claim} | {claim.verdict}" in readme
    (command,) = (
        line for line in readme.splitlines() if line.startswith("python3") and "pytest" in line
    )
    assert command in (ROOT / ".ci/run").read_text("utf-8")


@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure.name)
def test_the_committed_figures_are_of_the_default_config(figure):
    default = check(yaml.safe_load((ROOT / "config/config.yaml").read_bytes())).model_dump()
    record = json.loads((ROOT / f"figures/provenance/{figure.name}.json").read_bytes())
    assert record["settings"].items() <= default.items()
