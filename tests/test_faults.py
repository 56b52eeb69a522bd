"""Interrupted runs, full disks, damaged files and bad configs, through Snakemake."""

import os
import resource
import signal
import subprocess
import time

import psutil
import pytest

from workflow import Project

FIGURE = "baird_divergence"
FOUR_JOBS = {"job_seconds": 0.1, "divergence": {"runs": 8, "steps": 200_000}}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undisturbed"))
    project.run(FIGURE, cores=1, **FOUR_JOBS | {"job_seconds": 100})
    return project.outputs()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_a_stopped_run_keeps_its_finished_jobs_and_resumes(tmp_path, expected, how):
    project = Project(tmp_path)
    with subprocess.Popen(
        project.command(FIGURE, cores=1, **FOUR_JOBS),
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "steps (" in line)
        finished = project.results()
        while not (jobs := psutil.Process(process.pid).children(recursive=True)):
            time.sleep(0.05)
        os.killpg(process.pid, how)
        process.communicate()
    psutil.wait_procs(jobs, timeout=5)
    assert process.returncode
    assert finished
    assert not project.outputs()
    if how == signal.SIGKILL:
        project.run("--unlock")
    project.run(FIGURE, **FOUR_JOBS)
    assert finished.items() <= project.results().items()
    assert project.outputs() == expected


def test_a_write_that_fails_leaves_no_result(tmp_path, expected):
    def fill_the_disk():  # for files as large as a result
        resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))

    project = Project(tmp_path)
    output = project.call(
        project.command(FIGURE, **FOUR_JOBS), fails=True, preexec_fn=fill_the_disk
    )
    assert "File too large" in output
    assert not project.results()
    assert not list(tmp_path.rglob("*.partial"))
    project.run(FIGURE, **FOUR_JOBS)
    assert project.outputs() == expected


def test_a_damaged_result_is_named_and_deleting_it_mends_the_run(tmp_path, expected):
    project = Project(tmp_path)
    project.run(f"aggregate_{FIGURE}", **FOUR_JOBS)
    (table,), result = tmp_path.glob("results/tables/*/*"), min(project.results())
    for path in result, table:
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
    for path in table, result:
        assert f"{path.relative_to(tmp_path)} is damaged" in project.run(
            FIGURE, fails=True, **FOUR_JOBS
        )
        path.unlink()
    project.run(FIGURE, **FOUR_JOBS)
    assert project.outputs() == expected


def test_eight_jobs_on_a_cold_cache_agree_with_a_serial_run(tmp_path, expected):
    project = Project(tmp_path)
    project.env["NUMBA_CACHE_DIR"] = str(tmp_path / "cold")
    project.run(FIGURE, cores=8, **FOUR_JOBS | {"job_seconds": 0.06})
    assert len(project.results()) == 8
    assert list((tmp_path / "cold").rglob("*.nbc"))
    assert project.outputs() == expected


def test_a_bad_config_fails_in_a_few_lines_before_any_job(tmp_path):
    project = Project(tmp_path)
    output = project.run(
        "--config", "mountain_car={episode: 4}", "prediction={dynamic_sigmas: [1.5]}", fails=True
    )
    assert "mountain_car: unknown key 'episode'; the keys are runs, episodes," in output
    assert "prediction.dynamic_sigmas: each value must be a number above 0 and below 1" in output
    assert "Traceback" not in output
    assert len(output.splitlines()) < 8
    assert not (tmp_path / "results").exists()
