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


def test_a_new_study_works_as_it_is_written(command, tmp_path):
    project = Project(tmp_path)
    project.call([command, "new", "walk"])
    project.call([command, "walk", "--cores", "2"])
    table = pd.read_csv(tmp_path / "figures/walk.csv")
    assert table["error"].between(0, 0.5).all()  # untrained, it is 0.56
    assert "](walk.png)" in (tmp_path / "figures/README.md").read_text("utf-8")
    assert NOTHING in project.call([command, "--cores", "2", "--config", "studies=walk"])
    assert project.results() == project.results("walk")


def test_the_page_on_adding_a_study_works_as_written(command, tmp_path):
    project = Project(tmp_path)
    project.call([command, "new", "compare"])
    page = (ROOT / "docs/add-a-study.md").read_text("utf-8")
    files = re.findall(r"```python\n# (\S+\.py)\n(.*?)```", page, re.DOTALL)
    assert len(files) == 6
    for name, code in files:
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
