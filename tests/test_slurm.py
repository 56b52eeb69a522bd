"""Submitting to a real Slurm. Run as: .ci/with-slurm pytest -m slurm"""

import re

import numpy as np
import pytest
import yaml

from workflow import ROOT, SWIFTGQ, Toy

# Only here is Slurm polled fast: that also lowers the plugin's guard against forgotten jobs.
SLURM = (
    *("--workflow-profile", "slurm", "--seconds-between-status-checks", "1"),
    *("--slurm-init-seconds-before-status-checks", "8"),
)


def test_the_shipped_profile_keeps_the_plugins_guard_and_spares_the_login_node():
    default, slurm = (
        yaml.safe_load((ROOT / f"profiles/{name}/config.yaml").read_bytes())
        for name in ("default", "slurm")
    )
    assert default.items() <= slurm.items()
    assert not any("status-checks" in key for key in slurm)
    assert slurm["local-cores"] <= 2


@pytest.mark.slurm
def test_slurm_runs_the_simulations_and_gives_the_local_bytes(tmp_path):
    local, cluster = Toy(tmp_path / "local"), Toy(tmp_path / "cluster")
    figures = "gq_step_size_order", "toy_selected"  # the second waits for a checkpoint
    local.run(*figures, studies=[])
    output = cluster.run(*figures, *SLURM, studies=[])
    assert output.count("has been submitted with SLURM jobid") == len(cluster.results()) >= 3
    assert cluster.outputs() == local.outputs()


@pytest.mark.slurm
def test_a_failed_job_is_retried_with_more(tmp_path):
    project = Toy(tmp_path)
    fail_once = """    import os
    os.system("squeue -h -j $SLURM_JOB_ID -o '%m %l' >>results/requests")
    assert len(Path("results/requests").read_text().splitlines()) > 1
    return"""
    project.edit("studies/toy/shifted.py", "    return", fail_once)
    config = "output_dir=2027_01_04", "toy={runs: 1}"
    where = "--default-resources", "slurm_partition=all"
    project.call([SWIFTGQ, "toy_shifted", *SLURM, *where, "--config", *config])
    requests = re.findall(r"(\d+)M (\d+):00", (tmp_path / "results/requests").read_text())
    first, second = np.array(requests, int)  # megabytes and minutes
    assert list(second) == list(2 * first)
    assert (tmp_path / "2027_01_04/toy_shifted.png").exists()
