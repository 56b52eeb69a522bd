"""What a new user does with only the wheel and the docs, in an empty folder."""

import re
import site
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
import uv

from workflow import NOTHING, ROOT, Project


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    build = Project(tmp_path_factory.mktemp("wheel"))
    environment = build.folder / "environment"
    build.call([uv.find_uv_bin(), "build", "--wheel", "-o", ".", ROOT])
    venv.create(environment, symlinks=True)
    python, (wheel,) = environment / "bin/python", build.folder.glob("*.whl")
    build.call([uv.find_uv_bin(), "pip", "install", "--no-deps", "-p", python, wheel])
    # Borrow the dependencies. Their folders come after the wheel's, and bring no editable install.
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    borrowed = (path for path in sys.path if path in site.getsitepackages())
    (packages / "borrowed.pth").write_text("\n".join(borrowed))
    assert str(packages) in build.call([python, "-c", "import swiftgq; print(swiftgq.__file__)"])
    yield environment / "bin/swiftgq"
    assert not list(packages.rglob("results"))


def test_the_wheel_runs_our_workflow(command, tmp_path):
    project = Project(tmp_path)
    output = project.call([command, "-c2", "boyan_features", "--configfile", "config/quick.yaml"])
    assert "profiles/default" in output
    assert b'"preview": true' in (tmp_path / "preview/provenance/boyan_features.json").read_bytes()
    assert "swift_sarsa: simulate" in project.call([command, "swift_sarsa_decay", "--dry-run"])


def files_of(page):
    """The blocks of Python that start with a file's name: (name, whether at its end, code)."""
    text = (ROOT / page).read_text("utf-8")
    return re.findall(r"```python\n# (\S+\.py)(, at its end)?\n(.*?)```", text, re.DOTALL)


def test_a_new_study_and_the_docs_additions_to_it_work_as_written(command, tmp_path):
    project = Project(tmp_path)
    project.call([command, "new", "compare"])
    for name, _, code in files_of("docs/add-a-study.md") + files_of("docs/claims.md"):
        path = tmp_path / name
        if name.endswith("simulate.py") or "class Settings" in code:
            assert path.read_text("utf-8").endswith(code)
        else:
            with path.open("a", encoding="utf-8") as file:
                file.write(code)
    config = ["--config", "studies=compare", "compare={runs: 10, tuning_runs: 2}", "seed=1001"]
    run = [command, "--cores", "2", *config, "output_dir=out"]
    project.call(run)

    tried, runs = project.runs("compare_sensitivity"), project.runs("compare_scores")
    keys = ["task", "algorithm", "step_size"]
    means = tried[~tried.groupby(keys)["diverged"].transform("any")].groupby(keys)["score"].mean()
    scores = pd.read_csv(project.out / "compare_scores.csv", index_col=keys)["final_score"]
    assert set(scores.index) == set(means.groupby(keys[:2]).idxmax())
    assert scores.to_dict() == pytest.approx(runs.groupby(keys)["final_score"].mean().to_dict())
    assert tried["tuning"].all() and not runs["tuning"].any()
    assert scores["CartPole"].min() > 50  # a random policy earns 22
    assert r"Sarsa($\lambda$)" in (project.out / "compare_table.tex").read_text("utf-8")
    assert all((project.out / f"{name}.png").exists() for name in ("compare", "balanced"))
    assert list(pd.read_csv(project.out / "claim_tests.csv")["test"]) == ["car", "pole"]
    assert NOTHING in project.call(run)
    assert project.results() == project.results("compare")


def test_the_study_of_version_0_2s_tutorial_still_works(command, tmp_path):
    project = Project(tmp_path)
    project.call([command, "new", "compare"])
    files = files_of("tests/data/study-0.2.md")
    assert len(files) == 6
    for name, _, code in files:
        (tmp_path / name).write_text(code, "utf-8")
    run = [command, "compare", "--cores", "2", "--config", "compare={steps: 500}", "output_dir=out"]
    project.call(run)
    table, runs = pd.read_csv(project.out / "compare.csv"), project.runs("compare")
    assert list(table["runs"]) == [30] * 6
    means = runs["returns"].map(lambda returns: returns.mean())
    by_cell = means.groupby([runs["sweep"], runs["step_size"]]).mean()
    assert list(table["score"]) == pytest.approx([*by_cell["swift"], *by_cell["mine"]])
    assert '"gymnasium": ' in (project.out / "provenance/compare.json").read_text("utf-8")
    project.edit("qlearning.py", "gamma=0.99", "gamma=0.9")
    assert "simulate 90 runs" in (planned := project.call([*run, "--dry-run"]))
    assert planned.count("compare: simulate") == 1
