"""The docs' examples run, their links hold, and their verdicts are the pipeline's."""

import json
import re
import tomllib
from importlib import metadata

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import swiftgq
from swiftgq.pipeline import claims, pages
from swiftgq.pipeline.catalogue import Catalogue
from swiftgq.pipeline.config import check
from workflow import ROOT

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted((ROOT / "docs").glob("*.md"))]
README = PAGES[0].read_text("utf-8")
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
    if not code.startswith("# studies/")  # test_installed.py runs a study's files
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(EXAMPLES[name], {"__name__": "example"})


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def holds(file, anchor):
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)
    links = re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose)
    assert [link for link in links if not holds(*link)] == []


def test_the_readme_has_the_committed_verdicts():
    """After a default run, `python -m swiftgq.pipeline.claims` makes this so."""
    verdicts, _ = claims.read(ROOT / "figures")
    assert claims.with_summary(README, verdicts) == README
    assert claims.with_summary(README, verdicts[1:]) != README
    assert [row["id"] for row in verdicts if not row["as_written"]] == []


def test_the_readme_has_the_command_that_ci_runs():
    (command,) = (x for x in README.splitlines() if x.startswith("python3") and "pytest" in x)
    assert command in (ROOT / ".ci/run").read_text("utf-8")


def test_the_committed_figures_are_all_there_and_of_the_default_config():
    default, folder = check({}).values(), ROOT / "figures"
    records = [json.loads(path.read_bytes()) for path in folder.glob("provenance/*.json")]
    assert {record["name"] for record in records} == set(Catalogue().figures)
    assert [r["name"] for r in records if not r["settings"].items() <= default.items()] == []
    assert all((folder / name).is_file() for record in records for name in record["files"])
    rendered = pages.render(folder, check_code=False)
    assert pages.outdated(folder, rendered) == []
    assert not re.search(rb"Out of date|withheld:|Not made yet", b"".join(rendered.values()))


def test_every_library_is_pinned():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    pins = {Requirement(pin).name for pin in project["tool"]["uv"]["constraint-dependencies"]}
    needed, pending = set(), [Requirement("swiftgq[test]")]
    while pending:
        wanted = pending.pop()
        for library in map(Requirement, metadata.requires(wanted.name) or []):
            extras = ({"extra": extra} for extra in ("", *wanted.extras))
            applies = not library.marker or any(map(library.marker.evaluate, extras))
            if applies and (name := canonicalize_name(library.name)) not in needed:
                needed.add(name)
                pending.append(library)
    assert {"numba", "pillow"} <= needed <= pins


def test_the_citation_has_this_version_and_both_papers():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())
    assert citation["version"] == swiftgq.__version__
    assert all(reference["url"] in README for reference in citation["references"])
    assert len(citation["references"]) == 2
