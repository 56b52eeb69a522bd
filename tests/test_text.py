"""A user's labels, titles and settings arrive as they were given."""

import csv
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swiftgq._support.text import no_formula, plain
from swiftgq.pipeline.output import read_table
from workflow import NOTHING, Toy

LABELS = ["None", "NA", "1.10", "007", "=1+1", "-0.5"]
STUDY = """
import math
from swiftgq.study import Section, Study, vary

class Settings(Section):
    labels: set[str] = {LABELS}
    limit: float = math.inf

study = Study(Settings)
study.figure(
    "odd",
    title="Of {x} and {0}",
    source="{y}",
    caption=lambda s: " ".join(s.labels),
    table=".parts:table",
    plot=".parts:plot",
    finding=".parts:finding",
    inputs={"runs": study.sweep(
        ".parts:run", lambda s: vary({"limit": s.limit}, label=s.labels), runs=lambda s: 1
    )},
)
""".replace("{LABELS}", str(set(LABELS)))
PARTS = f"""
import numpy as np

def run(seed, label, limit):
    many = {{f"a_result_with_the_number_{{i}}": i for i in range(400)}}
    return many | {{"unseeded": np.random.random()}}

def table(runs):
    return runs[["label", "limit", "unseeded"]].astype({{"label": "category"}}).assign(third=1 / 3)

def plot(table):
    from swiftgq.style import panels

    assert list(table["label"].cat.categories) == {sorted(LABELS)}
    assert set(table["third"]) == {{1 / 3}} and set(table["limit"]) == {{np.inf}}
    return panels(1, 1)[0]

def finding(table):
    return "# of runs: 6"
"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Its plot fails unless it gets the table as that was returned."""
    project = Toy(tmp_path_factory.mktemp("odd"))
    project.write("studies/odd/__init__.py", STUDY)
    project.write("studies/odd/parts.py", PARTS)
    project.config |= {"studies": "odd", "job_seconds": 1}
    project.run("--report", "report.html", "--report-after-run")
    return project


def test_a_set_and_infinity_are_settings_like_any_other(odd):
    settings = json.loads((odd.out / "provenance/odd.json").read_bytes())["settings"]["odd"]
    assert settings == {"labels": sorted(LABELS), "limit": float("inf")}
    assert NOTHING in odd.run()


def test_hundreds_of_named_results_come_back(odd):
    assert list(odd.runs("odd")["a_result_with_the_number_399"]) == [399] * 6


def test_jobs_do_not_share_numpys_global_generator(odd):
    assert odd.runs("odd")["unseeded"].nunique() == len(odd.results()) == 6


def test_a_spreadsheet_would_run_no_label(odd):
    with (odd.out / "odd.csv").open() as file:
        labels = [row["label"] for row in csv.DictReader(file)]
    assert labels == ["-0.5", "007", "1.10", "'=1+1", "NA", "None"]
    assert [row["label"] for row in read_table(odd.out / "odd.csv", ["label"])] == sorted(LABELS)


def test_titles_and_findings_stay_text(odd):
    assert "\n\\# of runs: 6\n" in odd.gallery()
    assert "x} and {" in (odd.folder / "report.html").read_text("utf-8")


@pytest.mark.parametrize("start", "=+-@")
def test_every_start_of_a_formula_is_disarmed(start):
    assert no_formula(f"{start}SUM(A1)") == f"'{start}SUM(A1)"


@pytest.mark.parametrize(
    ("words", "written"),
    [("1. a", r"1\. a"), ("- a", r"\- a"), ("---", r"\---"), ("1.5 a", "1.5 a"), ("-1", "-1")],
)
def test_words_start_no_list_or_rule(words, written):
    assert plain(words) == written


@given(st.text("a1 .)#-+*<[\n", max_size=8))
def test_escaping_only_adds_backslashes(words):
    assert plain(words).replace("\\", "") == " ".join(words.split())
