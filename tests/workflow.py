"""Running the real Snakemake on the tiny config."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TINY = sorted(ROOT.glob("tests/tiny/*.yaml"))  # each study at the least scale that exercises it


class Project:
    """A working folder. With `editable` it holds its own copy of the workflow and the source."""

    def __init__(self, folder, editable=False):
        self.folder, self.root = folder, folder if editable else ROOT
        self.out, self.env = folder / "out", dict(os.environ)
        folder.mkdir(exist_ok=True)
        if editable:
            for name in "src", "config", "workflow", "profiles":
                shutil.copytree(
                    ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__")
                )
            shutil.copy(ROOT / "Snakefile", folder)
            self.env |= {
                "PYTHONPATH": str(folder / "src"),
                "NUMBA_CACHE_DIR": str(folder / "numba"),
            }

    def command(self, *arguments, cores=2, **config):
        overlay = self.folder / "overlay.json"
        overlay.write_text(json.dumps({"output_dir": "out"} | config))
        start = [sys.executable, "-m", "snakemake", "-s", self.root / "Snakefile", f"-c{cores}"]
        return [*start, *arguments, "--configfile", *TINY, overlay]

    def run(self, *arguments, fails=False, **config):
        """What Snakemake printed."""
        return self.call(self.command(*arguments, **config), fails)

    def call(self, command, fails=False, **options):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=800,
            **options,
        )
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def results(self, experiment="*"):
        """Each simulation result, and when it was written."""
        paths = self.folder.glob(f"results/runs/{experiment}/*/*.npz")
        return {path: path.stat().st_mtime_ns for path in paths}

    def outputs(self, pattern="*.*"):
        return {path.name: path.read_bytes() for path in self.out.glob(pattern)}

    def edit(self, name, old, new):
        path = self.folder / "src/swiftgq" / name
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")


def runs_in(results):
    orders = (json.loads(path.with_suffix(".json").read_text()) for path in results)
    return sum(len(task["runs"]) for order in orders for task in order["tasks"].values())
