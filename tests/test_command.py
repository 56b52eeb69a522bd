"""The `swiftgq` command, and what a run shows."""

import io
import logging
import os
import pty
import re
import subprocess
import termios
from contextlib import suppress
from importlib.metadata import version

import pytest
import yaml
from snakemake_interface_logger_plugins.common import LogEvent

from swiftgq.pipeline.catalogue import Catalogue, packages
from swiftgq.pipeline.cli import split
from swiftgq.pipeline.progress import Progress
from swiftgq.pipeline.store import write_order
from workflow import ROOT, SWIFTGQ, Project

TOY = "--config", "studies=toy", "output_dir=out"


def test_help_is_one_screen_and_the_version_is_ours(tmp_path):
    project = Project(tmp_path)
    lines = project.call([SWIFTGQ, "--help"]).splitlines()
    assert lines[0].startswith("swiftgq ")
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    assert project.call([SWIFTGQ, "--version"]) == f"swiftgq {version('swiftgq')}\n"
    assert not list(tmp_path.iterdir())


def test_list_gives_each_figures_time_and_state(toy):
    def rows(*more):
        lines = toy.call([SWIFTGQ, "list", *TOY, *more]).splitlines()
        return {cells[0]: cells[1:] for cells in (re.split(r"  +", line) for line in lines[1:5])}

    # A run costs 1 s, and so does a drawing; a simulation job's start or a table costs half that.
    assert rows() == {
        "toy_scores": ["8 s", "current", "Scores [by] <rate>"],
        "toy_selected": ["10 s", "missing, 10 s", "Scores [by] <rate>"],
        "toy_shifted": ["5 s", "missing, 5 s", "Scores [by] <rate>"],
        "claims": ["8 s", "missing, 2 s", "Which claims hold"],
    }
    assert rows("toy={runs: 4}")["toy_scores"][:2] == ["10 s", "stale, 4 s"]


def test_config_prints_every_overlay_applied_and_can_be_read_back(toy):
    (toy.folder / "a.yaml").write_text("toy: {size: 7}")
    overlays = "--configfile", "config/quick.yaml", "--configfile", "a.yaml"
    printed = toy.call([SWIFTGQ, "config", *overlays, "--config", "seed=5", "-C", "studies=toy"])
    config = yaml.safe_load(printed)
    assert (config["seed"], config["preview"], config["output_dir"]) == (5, True, "preview")
    assert config["toy"] == {"runs": 2, "rates": [0.1, 0.2], "pause": 0, "size": 7, "title": ""}
    (toy.folder / "whole.yaml").write_text(printed)
    assert toy.call([SWIFTGQ, "config", "--configfile=whole.yaml"]) == printed


def test_snakemake_gets_every_overlay_and_folders_as_typed(toy):
    (toy.folder / "a.yaml").write_text("toy: {rates: [0.5]}")
    overlays = "--configfile", "config/quick.yaml", "--configfile", "a.yaml"
    folder = "--config", "output_dir=2027_01_04"
    output = toy.call([SWIFTGQ, "toy_scores", *overlays, "-n", *folder])
    assert "toy: simulate 2 runs" in output
    assert "publish 2027_01_04/toy_scores.pdf" in output


def test_a_clusters_names_stay_text():
    typed = [
        "--default-resources",
        "slurm_partition=all",
        "slurm_account=2024_01",
        "mem_mb=5",
        "-n",
    ]
    quoted = ['slurm_partition="all"', 'slurm_account="2024_01"', "mem_mb=5"]
    assert split(typed) == (["-n"], {"--default-resources": quoted})


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("toy_scroes", "toy_scores"), ("out/toy_score.png", "out/toy_scores.png"), ("lsit", "list")],
)
def test_a_misspelt_name_gets_a_suggestion(toy, typed, meant):
    output = toy.call([SWIFTGQ, typed, *TOY], fails=True)
    assert f"There is no target {typed}. Did you mean {meant}" in output


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("toy", "studies/toy already exists"),
        ("../up", "cannot name a study: use two or more letters"),
        ("seed", "already uses that name"),
        ("stability_map", "a study or a figure already has that name"),
    ],
)
def test_new_refuses_a_name_that_would_not_work(toy, name, message):
    before = set(toy.folder.rglob("*"))
    assert message in toy.call([SWIFTGQ, "new", name], fails=True)
    assert set(toy.folder.rglob("*")) == before


def test_a_log_has_one_short_line_for_each_job(toy):
    lines = toy.run("toy_selected", cores=1).partition("\ntotal")[2].splitlines()[2:-2]
    jobs = [re.fullmatch(r"\[ *(\d+)%\] toy: (.*) \(\d+ s\)(, about .* left)?", x) for x in lines]
    assert [(int(job[1]), job[2]) for job in jobs] == [
        (45, "simulate 4 tuning runs"),  # of 10 s as estimated, with the 3 runs that were guessed
        (77, "select by toy_rate"),  # of 6.5 s: those runs turn out to be there
        (85, "tabulate toy_selected"),
        (100, "draw toy_selected"),
        (100, "publish out/toy_selected.pdf"),
    ]


def test_the_time_left_follows_the_cost_that_is_left(tmp_path, monkeypatch):
    stream, result = io.StringIO(), write_order(tmp_path, {"tasks": {}, "seconds": 99.5})
    monkeypatch.setattr("time.monotonic", lambda: 0)
    progress = Progress(stream, lambda: 1000)
    job = {"jobid": 1, "rule_name": "simulate", "rule_msg": "a: simulate", "output": [result]}
    assert not progress.filter(logging.makeLogRecord(job | {"event": LogEvent.JOB_INFO}))
    progress.compiling(str(result), True)
    monkeypatch.setattr("time.monotonic", lambda: 20)
    progress.compiling(str(result), False)
    monkeypatch.setattr("time.monotonic", lambda: 60)
    assert not progress.filter(logging.makeLogRecord({"event": LogEvent.JOB_FINISHED, "job_id": 1}))
    assert (
        stream.getvalue() == "[ 10%] a: simulate (60 s, 20 s of it compiling), about 9 min left\n"
    )
    assert progress.filter(logging.makeLogRecord({"msg": "A warning"}))


def test_quiet_rules_leaves_snakemakes_count(toy):
    (toy.out / "toy_scores.csv").unlink()
    assert "2 of 2 steps (100%) done" in toy.run("toy_scores", "--quiet", "rules")


def test_a_folder_may_have_a_config_of_its_own(toy):
    toy.write("config/config.yaml", "studies: [toy]\noutput_dir: mine\ntoy: {runs: 2, size: 5}")
    toy.write("config/quick.yaml", "quick: true\noutput_dir: small")
    config = yaml.safe_load(toy.call([SWIFTGQ, "config", "--config", "toy={size: 6}"]))
    assert (config["output_dir"], config["toy"]["runs"], config["toy"]["size"]) == ("mine", 2, 6)
    planned = toy.call([SWIFTGQ, "--dry-run", "--configfile", "config/quick.yaml"])
    assert "publish small/toy_scores.pdf" in planned
    assert set(re.findall(r"(\w+): simulate", planned)) == {"toy"}


def test_the_workflow_passes_snakemakes_lint(tmp_path):
    project = Project(tmp_path)
    assert "good condition" in project.call([*project.start(), "--lint"])


def test_the_pipeline_knows_nothing_of_our_studies():
    ours = Catalogue()
    names = [name for name in [*ours.tables, *packages()] if "_" in name or name[-1].isdigit()]
    words = re.compile(rf"\b({'|'.join(names)})\b|Sarsa|GQ|arXiv|[Pp]aper|\[SG\]")
    files = [
        ROOT / "Snakefile",
        *ROOT.glob("workflow/*/*"),
        *ROOT.glob("src/swiftgq/pipeline/*.py"),
    ]
    assert [(f.name, m[0]) for f in files if (m := words.search(f.read_text("utf-8")))] == []


def test_a_terminal_has_one_bar(toy):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    shown = b""
    with subprocess.Popen(toy.command("toy_shifted"), cwd=toy.folder, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):  # how a terminal ends
            while text := os.read(screen, 4096):
                shown += text
    os.close(screen)
    (bar,) = (line for line in shown.decode().split("\n") if "%|" in line)
    assert re.search(r"\r 70%\|.*\| \d\d:\d\d, about \d+ s left  toy", bar)
    assert "100%" in bar
