"""Interrupted runs, full disks, damaged files, faulty studies and bad configs."""

import os
import resource
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

from workflow import Toy, runs_in

FIGURE = "toy_scores"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_a_stopped_run_keeps_its_finished_jobs_and_resumes(toy, tmp_path, how):
    project, three_jobs = Toy(tmp_path / "stopped"), {"job_seconds": 2, "toy": {"pause": 0.3}}
    with subprocess.Popen(
        project.command(FIGURE, cores=1, **three_jobs),
        cwd=project.folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "toy: simulate" in line)
        finished = project.results()
        while len(jobs := psutil.Process(process.pid).children(recursive=True)) < 2:
            time.sleep(0.05)
        os.killpg(process.pid, how)
        process.communicate()
    psutil.wait_procs(jobs, timeout=5)
    assert process.returncode
    assert finished
    assert not project.outputs()
    project.out.mkdir(exist_ok=True)
    kept = project.out / ".notes.partial"
    for path in project.out / f"{FIGURE}.pdf", min(finished):  # as if killed while writing these
        path.with_name(f".{path.name}.0123abcd.partial").touch()
    kept.touch()
    if how == signal.SIGKILL:
        project.run("--unlock")
    project.run(FIGURE, **three_jobs)
    assert finished.items() <= project.results().items()
    assert project.outputs("*.csv") == toy.outputs("*.csv")
    assert list(project.folder.rglob("*.partial")) == [kept]


def test_a_write_that_fails_leaves_no_result(toy):
    def fill_the_disk():  # for files as large as a result
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    results, outputs = toy.results(), toy.outputs()
    command = toy.command(FIGURE, toy={"size": 10_000})
    assert "File too large" in toy.call(command, fails=True, preexec_fn=fill_the_disk)
    assert (toy.results(), toy.outputs()) == (results, outputs)
    assert not list(toy.folder.rglob("*.partial"))
    toy.call(command)
    assert len(toy.runs(FIGURE)["noise"][0]) == 10_000


def test_a_damaged_file_is_named_and_deleting_it_mends_the_run(toy):
    (table,), (result,), first = toy.folder.glob("results/tables/*/*"), toy.results(), toy.outputs()
    dates = result.stat()
    for path in result, table:
        content = bytearray(path.read_bytes())
        content[content.index(b"NUMPY") + 200] ^= 1
        path.write_bytes(content)
    os.utime(result, ns=(dates.st_atime_ns, dates.st_mtime_ns))
    order = result.with_suffix(".json")
    order.write_text("{}")
    for path in order, table, result:
        output = toy.run(FIGURE, "--forcerun", "draw", fails=True)
        assert f"{path.relative_to(toy.folder)} is damaged" in output
        assert "Traceback" not in output
        path.unlink()
    toy.run(FIGURE)
    assert toy.outputs() == first


def test_a_run_that_diverges_is_flagged_and_the_others_are_kept(toy):
    toy.run(FIGURE, toy={"rates": [0.1, 0.9]})
    table, runs = pd.read_csv(toy.out / f"{FIGURE}.csv"), toy.runs(FIGURE).query("rate == 0.9")
    assert (list(table["runs"]), list(table["diverged_runs"])) == ([3, 3], [0, 1])
    assert list(runs["diverged"]) == list(runs["score"].isna()) == [False, True, False]
    assert len(runs["noise"].iloc[1]) == 0  # the others differ in length


def test_another_error_names_its_cell_and_run_and_keeps_the_finished_runs(toy):
    output = toy.run(FIGURE, fails=True, toy={"rates": [0.8]})
    assert "ZeroDivisionError: a fault of the user's" in output
    assert "run 2 of the cell {'pause': 0.0, 'size': 3, 'rate': 0.8}" in output
    assert runs_in(toy.results()) == 6 + 2
    assert "simulate 1 run\n" in toy.run(FIGURE, "--dry-run", toy={"rates": [0.8]})


def test_a_job_that_crashes_fails_alone(toy):
    toy.edit("studies/toy/shifted.py", "    return", "    import os; os.abort()\n    return")
    output = toy.run("toy_shifted", "toy_selected", "--keep-going", fails=True)
    assert "Fatal Python error: Aborted" in output
    assert toy.scores("toy_selected") == [0.4]


def test_touch_cannot_stand_in_for_a_run(toy):
    output = toy.run("toy_selected", "--touch", fails=True)
    assert "--touch cannot make toy_selected current" in output
    assert "Traceback" not in output


def job(project, figure, **config):
    """The command of a planned simulation."""
    before = set(project.folder.glob("results/runs/*/*/*.json"))
    project.run(figure, "--dry-run", **config)
    (order,) = set(project.folder.glob("results/runs/*/*/*.json")) - before
    code = "import sys; from swiftgq.pipeline import simulate; simulate.main(sys.argv[1])"
    return [sys.executable, "-c", code, order]


def test_a_job_refuses_code_that_changed_after_it_was_planned(toy):
    command, results = job(toy, FIGURE, seed=1), toy.results()
    toy.edit("myalgo.py", "2", "3")
    assert "changed after this run began" in toy.call(command, fails=True)
    assert toy.results() == results


def test_an_edit_that_comes_and_goes_during_a_job_reaches_no_result(toy):
    """The simulation itself edits myalgo.py just before importing it, and then undoes that."""
    editing = (
        "from pathlib import Path\nPath('myalgo.py').write_text('GAIN = 7')\n"
        "import myalgo\nPath('myalgo.py').write_text('GAIN = 2')\n"
    )
    toy.edit("studies/toy/simulate.py", "import myalgo\n", editing)
    toy.run(FIGURE)
    assert list(toy.runs(FIGURE)["score"].round(1).unique()) == [0.2, 0.4]


def test_a_data_file_that_is_rewritten_during_a_job_stops_it(toy):
    rewriting = (
        "    import time; time.sleep(0.02); Path('offset.txt').write_text('10\\n')\n    return"
    )
    toy.edit("studies/toy/shifted.py", "    return", rewriting)
    assert "changed after this run began" in toy.call(job(toy, "toy_shifted"), fails=True)


@pytest.mark.parametrize("option", ["--force", "--delete-all-output"])
def test_files_that_we_did_not_write_are_neither_replaced_nor_deleted(tmp_path, option):
    project = Toy(tmp_path)
    project.out.mkdir()
    for name in "README.md", "claims.csv":
        (project.out / name).write_text("my notes")
    output = project.run("claims", option, fails=True)
    assert "README.md, which swiftgq did not write" in output
    (project.out / "README.md").unlink()
    assert "holds claims.csv, which" in project.run(option, fails=True)
    assert (project.outputs(), project.results()) == ({"claims.csv": b"my notes"}, {})


def test_plots_are_drawn_from_a_notebook(toy):
    toy.env["MPLBACKEND"] = "module://absent_inline.backend_inline"
    toy.edit("studies/toy/plots.py", "    return", "    __import__('pylab').figure()\n    return")
    assert "draw toy_scores" in toy.run(FIGURE)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("studies/toy/simulate.py", "import time", "import", "simulate.py, line 1: "),
        ("studies/toy/__init__.py", "offset.txt", "absent.txt", "data file absent.txt cannot be"),
        ("studies/toy/__init__.py", ".plots:", ".plot:", "studies.toy.plot has no source file"),
        ("studies/toy/__init__.py", "toy_shifted", "toy_scores", "name toy_scores: it is taken"),
    ],
)
def test_a_faulty_study_is_refused_before_any_job(tmp_path, file, old, new, message):
    project = Toy(tmp_path)
    project.edit(file, old, new)
    output = project.run(fails=True)
    assert message in output
    assert "Traceback" not in output
    assert not project.results()


def test_a_bad_config_fails_in_a_few_lines_before_any_job(tmp_path):
    project = Toy(tmp_path)
    output = project.run("--config", "toy={run: 4}", "output_dir=2027_01_04", fails=True)
    assert "toy: unknown key 'run'; the keys are runs, rates," in output
    assert "output_dir: must be text, but was read as 20270104: start the name with ./" in output
    assert len(output.splitlines()) < 8
    assert not (tmp_path / "results").exists()
