"""The `swiftgq` command, from a wheel, outside the checkout."""

import site
import sys
import sysconfig
import venv
from pathlib import Path

import uv

from workflow import ROOT, TINY, Project


def test_the_wheel_runs_the_packaged_workflow(tmp_path):
    project, environment = Project(tmp_path / "empty"), tmp_path / "environment"
    project.call([uv.find_uv_bin(), "build", "--wheel", "-o", tmp_path, ROOT])
    venv.create(environment, symlinks=True)
    python, command = environment / "bin/python", environment / "bin/swiftgq"
    project.call(
        [uv.find_uv_bin(), "pip", "install", "--no-deps", "-p", python, *tmp_path.glob("*.whl")]
    )
    # Borrow the dependencies. Their folders come after the wheel's, and bring no editable install.
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    (packages / "borrowed.pth").write_text(
        "\n".join(p for p in sys.path if p in site.getsitepackages())
    )
    assert str(packages) in project.call([python, "-c", "import swiftgq; print(swiftgq.__file__)"])

    output = project.call(
        [
            command,
            "--cores",
            "all",
            "baird_divergence",
            "--configfile",
            "config/quick.yaml",
            *TINY,
            "--config",
            "output_dir=out",
        ]
    )
    assert "profiles/default" in output
    assert set(project.outputs()) == {
        f"baird_divergence.{suffix}" for suffix in ("csv", "pdf", "png")
    }
    assert b'"preview": true' in (project.out / "provenance/baird_divergence.json").read_bytes()
    assert "simulate_swift_sarsa" in project.call([command, "--cores", "all", "--dry-run"])
    assert not list(packages.rglob("results"))
