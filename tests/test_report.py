"""The report says only what the runs in its folder show."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from swiftgq.pipeline import Refusal, catalogue, claims, pages
from workflow import NOTHING, ROOT, Toy

TEMPLATE = "studies/report.md.jinja"
(EXAMPLE,) = re.findall(r"```jinja\n(.*?)```", (ROOT / "docs/report.md").read_text("utf-8"), re.S)
PROSE = (
    "Every run scores, the worst 0.20. The higher rate does\nbetter: 0.41 against 0.21, in 3 runs."
)
TESTS = "| The worst run | yes | holds | 0.20 (exact) |"
SCORES = "provenance/toy_scores.json"


@pytest.fixture(scope="module")
def _reported(_drawn_toy, tmp_path_factory):
    project = Toy(tmp_path_factory.mktemp("report"), _drawn_toy.folder)
    project.write(TEMPLATE, EXAMPLE)
    project.run("claims", "toy_shifted")
    return project


@pytest.fixture
def project(_reported, tmp_path):
    return Toy(tmp_path / "toy", _reported.folder)


@pytest.fixture
def render(project, monkeypatch):
    """Its pages, without Snakemake."""
    monkeypatch.chdir(project.folder)
    monkeypatch.syspath_prepend(project.folder)
    monkeypatch.setattr(sys, "path_importer_cache", {})  # it remembers where "studies" was
    catalogue.packages.cache_clear()
    yield lambda page=pages.README: pages.render(project.out, check_code=False)[page].decode()
    catalogue.packages.cache_clear()
    for name in [name for name in sys.modules if name.partition(".")[0] == "studies"]:
        del sys.modules[name]


def test_the_report_has_the_prose_and_the_supplement_has_the_rest(project):
    report, supplement = project.gallery(), (project.out / "supplement.md").read_text("utf-8")
    assert PROSE in report
    assert "| [T1](supplement.md#t1) | Scores are positive | reproduced | In every run. |" in report
    for words in TESTS, "](toy_shifted.png)", "`swiftgq --cores all toy_shifted`":
        assert (words in supplement, words in report) == (True, False)
    assert ("toy_scores.png" in supplement, "toy_scores.png" in report) == (False, True)
    links = re.findall(r"\]\(([^)#]+)", report + supplement)
    assert all((project.out / link).is_file() for link in links)


@pytest.mark.parametrize(
    ("file", "old", "new", "reason"),
    [
        (SCORES, '"preview": false', '"preview": true', "T1 is out of date"),
        (SCORES, '"seed": 0', '"seed": 1', "T1 is out of date"),
        (SCORES, '"default_settings": true', '"default_settings": false', "other settings"),
        (SCORES, '"name"', '"damaged"', "toy_scores has not been made"),
        ("claims.csv", ",True,", ",False,", "T1 has other outcomes"),
        ("claims.csv", "reproduced", "partly", "condition 1 of an assume"),
        ("toy_scores.csv", "1,0.4", "1,0.1", "condition 2 of an assume"),
        ("toy_scores.csv", "1,0.4", "0,0.4", "has 2 values of score"),
        ("toy_scores.csv", "1,0.4", "1,9e9994", "a number is inf"),
        ("toy_scores.csv", "cell,score", "cell,points", "lacks values of score"),
        ("toy_scores.csv", "cell,", "place,", "lacks cell"),
    ],
)
def test_a_passage_gives_way_to_the_tests(project, render, file, old, new, reason):
    project.edit(f"out/{file}", old, new)
    assert "Every run scores" not in (report := render())
    assert reason in report
    assert TESTS in report


def test_any_one_seed_will_do_but_not_two(project, render):
    project.write(TEMPLATE, '{% call passage("toy_scores", "toy_shifted") %}Both.{% endcall %}')
    project.edit(f"out/{SCORES}", '"seed": 0', '"seed": 1')
    assert "different seeds" in render()
    project.edit("out/provenance/toy_shifted.json", '"seed": 0', '"seed": 1')
    assert "Both." in render()


def test_a_figure_in_a_withheld_passage_goes_to_the_supplement(project, render):
    project.write(
        TEMPLATE, '{% call passage() %}{{ figure("toy_scores") }}{{ assume(false) }}{% endcall %}'
    )
    assert "toy_scores.png" not in render()
    assert "toy_scores.png" in render(pages.SUPPLEMENT)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{{ value("toy_scores", "score", cell=0) }}', "only inside a passage"),
        ('{{ figure("toy_score") }}', "Did you mean toy_scores"),
        ("{{ typo }}", "'typo' is undefined"),
        ("{% call passage() %}", "end of template"),
    ],
)
def test_a_faulty_template_is_refused_by_its_line(project, render, line, message):
    project.write(TEMPLATE, f"# Title\n{line}")
    with pytest.raises(Refusal, match=f"{TEMPLATE}, line 2: .*{message}"):
        render()


def test_a_report_that_leaves_nothing_out_has_no_supplement(project, render):
    (project.out / "provenance/claims.json").unlink()
    project.write(TEMPLATE, '{{ figure("toy_scores") }}\n\n{{ figure("toy_shifted") }}')
    pages.write(project.out)
    assert "supplement" not in render()
    assert not (project.out / "supplement.md").exists()


def test_without_a_template_there_is_a_gallery(project, render):
    Path(TEMPLATE).unlink()
    pages.write(project.out)
    assert not (project.out / "supplement.md").exists()
    assert all(words in render() for words in (TESTS, "](toy_scores.png)", "](toy_shifted.png)"))


def test_a_figure_that_no_study_makes_is_not_shown(project, render):
    record = json.loads((project.out / SCORES).read_bytes()) | {"name": "gone"}
    project.write("out/provenance/gone.json", json.dumps(record))
    assert re.search(r"Out of date.*: gone\.", render(pages.SUPPLEMENT))
    assert "cores all gone" not in render() + render(pages.SUPPLEMENT)


def test_an_edit_to_the_template_only_writes_the_page(project):
    project.edit(TEMPLATE, "Does the rate matter?", "The rate")
    output = project.run("claims", "toy_shifted")
    assert re.findall(r"%\] (.*) \(", output) == ["pages: write out/README.md"]
    shutil.rmtree(project.folder / "results")  # as in a clone
    project.edit(TEMPLATE, "The rate", "Rates")
    project.run("out/README.md")
    assert "# Rates" in project.gallery()
    assert PROSE in project.gallery()
    assert not project.results()


def test_an_edit_to_the_code_withholds_the_prose_until_the_figures_are_made_again(project):
    project.edit("myalgo.py", "2", "-2")
    project.run("out/README.md")
    assert "Out of date: T1." in project.gallery()
    assert not re.search("Every run scores|In every run", project.gallery())
    project.run("claims")
    assert "| not reproduced | The worst run: fails |" in project.gallery()
    assert not re.search("Every run scores|Out of date", project.gallery())


def test_a_claims_sentence_reruns_no_simulation_and_a_removed_claim_leaves_no_runs(project):
    results = project.results()
    project.edit("studies/toy/__init__.py", "In every run.", "=Always | *so*.")
    project.edit("studies/toy/__init__.py", '"T1"', '"T2"')
    project.edit(TEMPLATE, '"T1"', '"T2"')
    project.run("claims")
    assert r"| =Always \| \*so\*. |" in project.gallery()
    assert project.results() == results
    assert [path.name for path in project.out.glob("runs/T*")] == ["T2.csv.gz"]


def test_other_settings_show_no_sentence_and_the_linked_settings_remake_the_files(project):
    project.run("claims", toy={"runs": 4}, seed=5)
    ((verdict,), _), first = claims.read(project.out), project.outputs()
    assert (verdict["verdict"], verdict["evidence"]) == ("reproduced", "The worst run: holds")
    assert "Every run scores" not in project.gallery()
    assert "`swiftgq --cores all claims --config 'studies=[toy]'`" in project.gallery()
    remake = [*project.start(), "claims", "--configfile", "out/provenance/claims.json"]
    assert NOTHING in project.call([*remake, "--config", "output_dir=out"])
    assert project.outputs() == first
