"""Exactly the right work reruns."""

import os
import re
import shutil
import sys
import time

import pytest

from workflow import ROOT, Project, runs_in

SWIFT, GQ = "swift_sarsa_sensitivity", "baird_divergence"


def test_edits_rerun_what_they_change_and_nothing_else(tmp_path):
    project = Project(tmp_path, editable=True)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    project.run(SWIFT, GQ)
    results, first = project.results(), project.outputs()
    (tmp_path / ".gitignore").write_text("results\nnumba\n.snakemake\n__pycache__\n")
    for step in (
        ["init", "-b", "main"],
        ["add", "."],
        ["commit", "-m", "first"],
        ["switch", "-c", "away"],
    ):
        project.call([*git, *step])

    project.edit("algorithms/gq.py", "import numpy as np\n", "import numpy as np  # a comment\n\n")
    project.edit("algorithms/gq.py", "One transition", "A single transition")
    for path in [
        *tmp_path.glob("src/**/*.py"),
        *tmp_path.glob("workflow/rules/*"),
        tmp_path / "Snakefile",
    ]:
        path.touch()
    assert "Nothing to be done" in project.run(SWIFT, GQ)

    project.edit("plots/style.py", '"figure.labelsize": 8', '"figure.labelsize": 12')
    project.run(SWIFT, GQ)
    assert project.results() == results
    assert project.outputs()[f"{GQ}.png"] != first[f"{GQ}.png"]

    # A function that the cached kernel calls, in another file, with Snakemake's memory gone.
    project.edit("algorithms/gq.py", "s.theta_gain += s.alpha *", "s.theta_gain += 0.5 * s.alpha *")
    shutil.rmtree(tmp_path / ".snakemake")
    project.run(SWIFT, GQ)
    assert project.outputs()[f"{GQ}.csv"] != first[f"{GQ}.csv"]
    assert project.results("operant").items() <= results.items()

    predictions = project.results("prediction")
    project.edit(
        "algorithms/swift_sarsa.py", "z_delta = alpha * phi", "z_delta = 0.1 * alpha * phi"
    )
    project.run(SWIFT, GQ)
    assert project.outputs()[f"{SWIFT}.csv"] != first[f"{SWIFT}.csv"]
    assert project.results("prediction") == predictions

    results = project.results()
    for step in ["commit", "-am", "away"], ["switch", "main"], ["switch", "away"]:
        project.call([*git, *step])
    assert "Nothing to be done" in project.run(SWIFT, GQ)
    project.call([*git, "switch", "main"])
    project.run(SWIFT, GQ)
    assert (project.results(), project.outputs()) == (results, first)


def test_a_job_refuses_code_that_changed_after_it_was_planned(tmp_path):
    project = Project(tmp_path, editable=True)
    project.run(GQ, "-n")
    (order,) = tmp_path.glob("results/runs/prediction/*/*.json")
    project.edit("algorithms/gq.py", "SMALLEST_SCALE = 1e-4", "SMALLEST_SCALE = 1e-3")
    assert "changed" in project.call(
        [sys.executable, "-m", "swiftgq.pipeline.simulate", order], fails=True
    )
    assert not project.results()


@pytest.mark.parametrize(
    "code",
    [
        "import swiftgq",
        "from swiftgq import *",
        "from swiftgq import SwiftSarsa",
        "from ..library import swift_sarsa",
    ],
)
def test_a_module_depends_on_the_kernel_however_it_imports_it(tmp_path, code):
    project = Project(tmp_path, editable=True)
    (tmp_path / "src/swiftgq/experiments/new.py").write_text(code)
    show = [
        sys.executable,
        "-c",
        "from swiftgq.identity import *; print(code_identity('swiftgq.experiments.new'))",
    ]
    before = project.call(show)
    project.edit("algorithms/swift_ledger.py", "SERIES_LIMIT = ", "SERIES_LIMIT = 2 * ")
    assert project.call(show) != before


def test_only_new_runs_are_computed_and_old_configs_come_back(tmp_path):
    project = Project(tmp_path)
    project.run(SWIFT)
    old, first = project.results(), project.outputs()
    assert runs_in(old) == 8 * 3

    project.run(SWIFT, swift_sarsa={"runs": 4})
    assert runs_in(project.results()) == 8 * 4
    larger = {"runs": 4, "meta_step_sizes": [0.1, 0.01, 0.001]}
    project.run(SWIFT, swift_sarsa=larger)
    results = project.results()
    assert runs_in(results) == 12 * 4
    assert old.items() <= results.items()

    at_once = Project(tmp_path / "at once")
    at_once.run(SWIFT, swift_sarsa=larger)
    assert at_once.outputs() == project.outputs() != first

    project.run(SWIFT)
    assert (project.results(), project.outputs()) == (results, first)

    typed = "swift_sarsa={steps: 3e3, meta_step_sizes: ['0.1', 1e-3], decay: {n_features: 5.0e1}}"
    assert "Nothing to be done" in project.run(SWIFT, "--config", typed)

    (project.out / f"{SWIFT}.csv").write_text("edited by hand")
    for path in project.out.rglob("*.*"):
        os.utime(path, (time.time() + 3600,) * 2)
    project.run(SWIFT)
    assert project.outputs() == first

    project.run(SWIFT, seed=1)
    assert project.outputs()[f"{SWIFT}.csv"] != first[f"{SWIFT}.csv"]


@pytest.mark.parametrize("target", ["mountain_car_variance", "out/mountain_car_variance.pdf"])
def test_one_committed_figure_is_really_computed_and_alone(tmp_path, target):
    project = Project(tmp_path)
    shutil.copytree(ROOT / "figures", project.out)
    before = project.outputs()
    project.run(target)
    changed = {name for name, content in project.outputs().items() if content != before[name]}
    assert changed == {f"mountain_car_variance.{suffix}" for suffix in ("csv", "pdf", "png")}
    assert project.results() == project.results("mountain_car")
    assert (
        runs_in(project.results()) == 2 * 3 * 2 + 2 * 2 + 4 * 4
    )  # choosing η, choosing σ, the figure


def test_the_page_on_adding_a_study_works_as_written(tmp_path):
    project = Project(tmp_path, editable=True)
    page = (ROOT / "docs/add-a-study.md").read_text("utf-8")
    files = re.findall(r"```python\n# (src/\S+)\n(.*?)```", page, re.DOTALL)
    assert len(files) == 4
    for name, code in files:
        (tmp_path / name).write_text(code, "utf-8")
    project.run("chain_error")
    header, *rows = (project.out / "chain_error.csv").read_text().splitlines()
    assert header.startswith("lambda_,error")
    assert len(rows) == 3
    assert "chain_error" in project.run("-n")
