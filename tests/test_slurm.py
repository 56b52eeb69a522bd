"""Submitting to a real Slurm. Run as: .ci/with-slurm pytest -m slurm"""

import pytest

from workflow import Project

pytestmark = pytest.mark.slurm
FIGURES = "swift_sarsa_sensitivity", "mspbe_as_printed"  # the second waits for a checkpoint


def test_slurm_runs_the_simulations_and_gives_the_local_bytes(tmp_path):
    local, cluster = Project(tmp_path / "local"), Project(tmp_path / "cluster")
    local.run(*FIGURES)
    output = cluster.run(
        *FIGURES, "--workflow-profile", "slurm", "--seconds-between-status-checks", "1"
    )
    assert output.count("has been submitted with SLURM jobid") == len(cluster.results()) == 3
    assert cluster.outputs() == local.outputs()


def test_a_failed_job_is_retried_with_more(tmp_path):
    project = Project(tmp_path, editable=True)
    fail_once = """
    import os, pathlib
    with open("requests", "a") as file:
        print(os.environ["SLURM_MEM_PER_NODE"], file=file)
    if len(pathlib.Path("requests").read_text().split()) == 1:
        sys.exit(1)
    order = """
    project.edit("pipeline/simulate.py", "\n    order = ", fail_once)
    project.run(
        "baird_divergence", "--workflow-profile", "slurm", "--seconds-between-status-checks", "1"
    )
    first, second = map(int, (tmp_path / "requests").read_text().split())
    assert second == 2 * first
    assert project.outputs()
