"""The whole workflow, through Snakemake."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from swiftgq.pipeline.config import FIGURES
from swiftgq.pipeline.layout import file_names
from swiftgq.seeds import Seed
from swiftgq.studies.mountain_car import simulate as mountain_car
from swiftgq.studies.swift_sarsa import simulate as operant
from workflow import ROOT, Project

HEATMAP = "n_features step_size_decay initial_step_size meta_step_size runs lifetime_reward"
COLUMNS = {
    "swift_sarsa_sensitivity": HEATMAP,
    "swift_sarsa_decay": HEATMAP,
    "mspbe_curves": "domain sigma step mspbe rmsve",
    "case_statistics": "alpha n_features case_i case_ii case_iii",
    "stability_map": "domain sigma lambda max_eigenvalue",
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


def test_every_committed_output_is_computed_afresh(done):
    committed = {path.name: path.read_bytes() for path in (ROOT / "figures").glob("*.*")}
    assert (
        set(done.outputs())
        == {name for figure in FIGURES for name in file_names(figure)}
        == set(committed)
    )
    same = {name for name, content in done.outputs().items() if content == committed[name]}
    assert all(name.startswith(("boyan_", "two_state_diagram")) for name in same)


def test_a_second_run_does_nothing(done):
    assert "Nothing to be done" in done.run()


@pytest.mark.parametrize("name", COLUMNS)
def test_tables_keep_their_public_columns(done, name):
    assert set(COLUMNS[name].split()) <= set(table(done, name))


def test_a_heatmap_cell_is_the_mean_of_its_runs(done):
    row = table(done, "swift_sarsa_sensitivity").iloc[-1]
    settings = {
        "n_features": 100,
        "initial_step_size": 0.5,
        "meta_step_size": 0.1,
        "step_size_decay": 0.9999,
    }
    assert row[list(settings)].to_dict() == settings
    settings |= {
        "n_cues": 2,
        "n_action_bits": 2,
        "steps": 3000,
        "temperature": 0.1,
        "record_credit": False,
    }
    settings |= {"gamma": 0.98, "lambda_": 0.9, "max_step_size": 1.0, "min_step_size": np.exp(-15)}
    rewards = [operant.run(Seed(0, False, run), **settings)["lifetime_reward"] for run in range(3)]
    assert row["lifetime_reward"] == pytest.approx(np.mean(rewards))


def test_the_variance_figure_is_the_variance_of_its_runs(done):
    rows = table(done, "mountain_car_variance").query("sigma == 1")
    returns = [
        mountain_car.run(
            Seed(0, False, run), n_features=1024, hashed=False, episodes=20, step_limit=1000,
            gamma=0.99, lambda_=0.99, alpha=0.002, step_size_ratio=rows["step_size_ratio"].iloc[0],
            sigma=1.0, sigma_spread=0.0, exploration_rate=0.01,
        )["returns"]
        for run in range(4)
    ]  # fmt: skip
    variance = np.var(returns, axis=0, ddof=1)
    assert variance.any()
    np.testing.assert_allclose(rows["variance"], [variance.mean(), *variance], rtol=1e-6)


def test_tables_have_the_promised_rows(done):
    cases, curves = table(done, "case_statistics"), table(done, "mspbe_curves")
    shares = cases[["case_i", "case_ii", "case_iii"]]
    assert cases.iloc[-1][["alpha", "n_features"]].isna().all()
    np.testing.assert_allclose(shares.sum(axis=1), 100)
    np.testing.assert_allclose(shares.iloc[-1], shares.iloc[:-1].mean())
    assert curves.query("domain == 'baird' and sigma == 0 and step == 0")[
        "mspbe"
    ].item() == pytest.approx(9.8206, 1e-4)
    assert {0, 0.99} <= set(table(done, "stability_map")["lambda"])
    spread = table(done, "mspbe_as_printed").groupby(["domain", "step"])["mspbe"].agg(np.ptp)
    assert spread.max() < 1e-6


def test_diverged_runs_are_counted_and_kept(done):
    rows = table(done, "mountain_car_assumptions").query("alpha == 0.5")
    assert rows["diverged_runs"].sum() > 0
    assert (rows["runs"] == 2).all()


def test_few_runs_give_no_false_certainty(done):
    claims = table(done, "claims").set_index("id")
    assert list(claims.index) == [*(f"S{i}" for i in range(1, 6)), *(f"G{i}" for i in range(1, 7))]
    assert claims.loc["G1", "verdict"] == "not reproduced"
    assert set(claims.loc["G2":, "verdict"]) == {"inconclusive"}
    page = (done.out / "README.md").read_text("utf-8")
    assert all(evidence in page for evidence in claims["evidence"])
    assert all((done.out / link).is_file() for link in re.findall(r"\]\(([^)]+)\)", page))


def test_results_and_figures_record_their_origin_and_no_date(done):
    record = json.loads((done.out / "provenance/mspbe_curves.json").read_text())
    assert (record["settings"]["seed"], record["settings"]["prediction"]["runs"]) == (0, 3)
    assert record["versions"]["numpy"] == np.__version__
    png = Image.open(done.out / "mspbe_curves.png").text
    assert json.loads(png["Description"]) == record
    assert set(png) == {"Description", "Software"}
    assert b"CreationDate" not in done.outputs()["mspbe_curves.pdf"]
    about = json.loads(np.load(next(iter(done.results("prediction"))))["about"].item())
    assert (about["format_version"], about["seed"]) == (1, 0)
    assert about["code"].items() <= record["code"].items()
    assert about["versions"].items() <= record["versions"].items()


def test_one_core_and_other_batches_give_the_same_bytes(done, tmp_path):
    serial = Project(tmp_path)
    serial.run(cores=1, job_seconds=0.05)
    assert len(serial.results()) > len(done.results())
    assert serial.outputs() == done.outputs()


def test_the_report_is_one_file_with_every_caption(done):
    done.run("--report", "report.html")
    page = (done.folder / "report.html").read_text("utf-8")
    assert all(
        f"snakemake --cores all {figure.name}" in re.sub(r"<.*?>", "", page) for figure in FIGURES
    )
    assert not re.search(r'<(script|link|img)[^>]*(src|href)="http', page)


def test_there_is_no_report_of_figures_from_another_config(done):
    output = done.run("--report", "stale.html", fails=True, swift_sarsa={"runs": 4})
    assert "is not up to date" in output
    assert not (done.folder / "stale.html").exists()


def test_a_preview_of_one_cell_and_one_run_still_plots(tmp_path):
    project, one = Project(tmp_path), {"runs": 1, "tuning_runs": 1, "dynamic_sigmas": [0.5]}
    project.run(
        preview=True,
        swift_sarsa={
            "runs": 1,
            "n_features": 50,
            "meta_step_sizes": [0],
            "initial_step_sizes": [0.001],
        },
        divergence={"runs": 1, "map_intervals": 1},
        prediction=one | {"estimate": "empirical", "empirical_steps": 1000},
        mountain_car=one | {"episodes": 1, "n_features": [1024], "assumptions": {"runs": 1}},
    )
    assert len(table(project, "swift_sarsa_sensitivity")) == 1
    for name in "mspbe_curves", "mountain_car_returns":  # a grid of one σ has no edge
        assert not table(project, name)["sigma_at_edge"].any()
    assert set(table(project, "claims").query("id != 'G1'")["verdict"]) == {"inconclusive"}
    assert all(b"PREVIEW" in text for text in project.outputs("*.[mth][det]*").values())
    red, green, _ = np.asarray(Image.open(project.out / "boyan_features.png").convert("RGB"))[:30].T
    assert ((red > 150) & (green < 60)).sum() > 100  # the banner
