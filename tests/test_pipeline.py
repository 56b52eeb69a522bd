"""All our studies, through Snakemake."""

import json
import re
import shutil
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from swiftgq.pipeline.catalogue import Catalogue
from swiftgq.pipeline.config import check
from swiftgq.seeds import Seed
from swiftgq.studies.swift_sarsa import simulate
from workflow import NOTHING, ROOT, Project

FIGURES = Catalogue().figures
HEATMAP = "n_features step_size_decay initial_step_size meta_step_size runs lifetime_reward"
COLUMNS = {
    "swift_sarsa_sensitivity": HEATMAP,
    "swift_sarsa_decay": HEATMAP,
    "swift_sarsa_scale": "n_features lifetime_reward",
    "mspbe_curves": "domain sigma step mspbe rmsve",
    "case_statistics": "alpha n_features case_i case_ii case_iii",
    "stability_map": "domain sigma lambda max_eigenvalue",
    "gq_stability": "domain sigma lambda step_size_ratio max_eigenvalue",
    "trace_stability": "domain trace lambda max_eigenvalue",
    "control_sensitivity": "task algorithm runs",
    "claims": "id claim verdict evidence",
}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    """The default target in what looks like a fresh clone, at an awkward path."""
    project = Project(tmp_path_factory.mktemp("whole") / "données d'été")
    shutil.copytree(ROOT / "figures", project.out)
    project.run()
    return project


def table(project, name):
    return pd.read_csv(project.out / f"{name}.csv")


def test_every_committed_figure_is_computed_afresh_and_once(done):
    assert {path.name for path in done.folder.glob("results/figures/*")} == set(FIGURES)
    for drawn in done.folder.glob("results/figures/*/*/*.csv"):
        assert (done.out / drawn.name).read_bytes() == drawn.read_bytes()
    assert NOTHING in done.run()


@pytest.mark.parametrize("name", COLUMNS)
def test_tables_keep_their_public_columns(done, name):
    assert set(COLUMNS[name].split()) <= set(table(done, name))


def test_a_heatmap_is_the_mean_of_the_runs_that_are_committed_with_it(done):
    name, keys = "swift_sarsa_sensitivity", HEATMAP.split()[:4]
    runs = pd.read_csv(done.out / f"runs/{name}.csv.gz")
    means = runs.groupby(keys)["lifetime_reward"].mean()
    np.testing.assert_allclose(table(done, name).sort_values(keys)["lifetime_reward"], means, 1e-7)
    last = done.runs(name).iloc[-1].to_dict()
    settings = list(last)[3 : list(last).index("run")]
    again = simulate.run(Seed(0, False, last["run"]), **{key: last[key] for key in settings})
    assert again["lifetime_reward"] == last["lifetime_reward"]


def test_the_pages_show_every_verdict_once_and_every_figure(done):
    report, ids = done.gallery(), list(table(done, "claims")["id"])
    both = report + (done.out / "supplement.md").read_text("utf-8")
    assert ids == [*(f"S{i + 1}" for i in range(5)), *(f"G{i + 1}" for i in range(8))]
    assert re.findall(r"^\| \[(\w+)\]", report, re.M) == ids
    assert [name for name in FIGURES if both.count(f"`swiftgq --cores all {name}`") != 1] == []
    assert all(
        (done.out / link).is_file() for link in re.findall(r"\]\((?!\.\.|http)([^)#]+)", both)
    )
    assert not re.search(r"\bnan\b|Out of date|PREVIEW", both)


@pytest.mark.parametrize("claim", Catalogue().claims, ids=lambda claim: claim.name)
def test_every_test_can_be_recomputed_from_the_published_runs(done, claim):
    lines = pd.read_csv(done.out / f"runs/{claim.name}.csv.gz", dtype=str, keep_default_na=False)
    inputs = {}
    for key, part in lines.groupby("sweep"):
        written = StringIO(part.loc[:, (part != "").any()].to_csv(index=False))
        arrays = dict.fromkeys(claim.arrays, lambda text: np.array(json.loads(text or "NaN")))
        inputs[key] = pd.read_csv(written, converters=arrays)
    given = json.loads((done.out / "provenance/claims.json").read_bytes())["settings"]
    offered = {"settings": claim.study.settings_in(check(given)), "seed": given["seed"]}
    again = pd.DataFrame(test.row() for test in claim.function.call(offered=offered, **inputs))
    published = table(done, "claim_tests").query("id == @claim.name")
    assert list(again["outcome"]) == list(published["outcome"])
    numbers = ["effect", "low", "high"]
    np.testing.assert_allclose(again[numbers], published[numbers], rtol=1e-7)


def test_results_and_figures_record_their_origin_and_no_date(done):
    record = json.loads((done.out / "provenance/mspbe_curves.json").read_text())
    assert record["settings"]["seed"] == 0
    assert record["settings"]["prediction"]["runs"] == table(done, "mspbe_curves")["runs"][0]
    assert record["versions"]["numpy"] == np.__version__
    png = Image.open(done.out / "mspbe_curves.png").text
    assert json.loads(png["Description"]) == record
    assert set(png) == {"Description", "Software"}
    assert b"CreationDate" not in done.outputs()["mspbe_curves.pdf"]
    about = json.loads(np.load(min(done.results("swift_sarsa")))["about"].item())
    figure = json.loads((done.out / "provenance/claims.json").read_text())
    assert (about["format_version"], about["seed"]) == (2, 0)
    assert about["code"].items() <= figure["code"].items()
    assert about["versions"].items() <= figure["versions"].items()


def test_one_figure_alone_on_one_core_and_in_other_batches_has_the_same_bytes(done, tmp_path):
    alone = Project(tmp_path)
    alone.run("mountain_car_variance", cores=1, job_seconds=0.001)
    assert alone.results() == alone.results("mountain_car")
    assert not {path.name for path in alone.results()} <= {path.name for path in done.results()}
    outputs = alone.outputs("**/mountain_car_variance.*")
    assert len(outputs) == len(alone.outputs()) - len(alone.outputs("*.md"))
    assert outputs.items() <= done.outputs().items()


def test_the_report_is_one_file_with_every_caption(done):
    done.run("--report", "report.html")
    page = (done.folder / "report.html").read_text("utf-8")
    assert all(f"swiftgq --cores all {name}" in re.sub(r"<.*?>", "", page) for name in FIGURES)
    assert not re.search(r'<(script|link|img)[^>]*(src|href)="http', page)


def test_a_preview_of_single_runs_still_plots_and_is_sure_of_nothing(done, tmp_path):
    def single(section):
        nested = {key: single(value) for key, value in section.items() if isinstance(value, dict)}
        return nested | {key: 1 for key in section if key.endswith("runs")}

    project = Project(tmp_path)
    shutil.copytree(done.folder / "results", tmp_path / "results")
    project.run(preview=True, figure_formats="png", **single(check({}).model_dump()))
    sampled = table(project, "claim_tests").query("runs > 0")
    assert set(sampled["outcome"]) == {"inconclusive"}
    assert not table(project, "claims")["as_written"].any()
    assert not re.search(r"\bnan\b", project.gallery())
    assert all(b"PREVIEW" in text for text in project.outputs("*.[mth][det]*").values())
    red, green, _ = np.asarray(Image.open(project.out / "boyan_features.png").convert("RGB"))[:30].T
    assert ((red > 150) & (green < 60)).sum() > 100  # the banner
