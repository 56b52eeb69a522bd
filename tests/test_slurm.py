"""Submitting to a real Slurm. Run as: .ci/with-slurm pytest -m slurm"""

import re

import numpy as np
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
    import os
    os.system("squeue -h -j $SLURM_JOB_ID -o '%m %l' >>requests")
    if len(Path("requests").read_text().splitlines()) == 1:
        sys.exit(1)
    order = """
    project.edit("pipeline/simulate.py", "\n    order = ", fail_once)
    project.run(
        "baird_divergence", "--workflow-profile", "slurm", "--seconds-between-status-checks", "1"
    )
    requests = re.findall(r"(\d+)M (\d+):00", (tmp_path / "requests").read_text())
    first, second = np.array(requests, int)  # megabytes and minutes
    assert list(second) == list(2 * first)
    assert project.outputs()
