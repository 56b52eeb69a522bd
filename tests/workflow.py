"""Running the real Snakemake in a folder of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from swiftgq.pipeline.output import read_table
from swiftgq.pipeline.runs import load_runs

ROOT = Path(__file__).parents[1]
TINY = sorted(ROOT.glob("tests/tiny/*.yaml"))  # each study at the least scale that exercises it
SWIFTGQ = Path(sys.executable).with_name("swiftgq")
NOTHING = "Nothing to be done"


class Project:
    """A working folder for our studies, at a tiny scale."""

    def __init__(self, folder):
        self.folder, self.out, self.env = folder, folder / "out", dict(os.environ)
        self.config = {"output_dir": "out"}
        folder.mkdir(exist_ok=True)

    def start(self, cores=2):
        return [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", f"-c{cores}"]

    def command(self, *arguments, cores=2, **config):
        overlay = self.folder / "overlay.json"
        overlay.write_text(json.dumps(self.config | config))
        return [*self.start(cores), *arguments, "--configfile", *TINY, overlay]

    def run(self, *arguments, fails=False, **config):
        """What Snakemake printed."""
        return self.call(self.command(*arguments, **config), fails)

    def call(self, command, fails=False, **options):
        options |= {"cwd": self.folder, "env": self.env, "capture_output": True, "text": True}
        done = subprocess.run(command, timeout=800, **options)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return done.stdout + done.stderr

    def results(self, study="*"):
        """Each simulation result, and when it was written."""
        paths = self.folder.glob(f"results/runs/{study}/*/*.npz")
        return {path: path.stat().st_mtime_ns for path in paths}

    def outputs(self, pattern="**/*.*"):
        return {str(p.relative_to(self.out)): p.read_bytes() for p in self.out.glob(pattern)}

    def runs(self, figure):
        return load_runs(figure, self.out, self.folder / "results")

    def gallery(self):
        return (self.out / "README.md").read_text("utf-8")

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, "utf-8")

    def edit(self, name, old, new):
        path = self.folder / name
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")


class Toy(Project):
    """A user's folder, with the study of tests/toy and without ours. It may be another's copy."""

    def __init__(self, folder, original=ROOT / "tests/toy"):
        shutil.copytree(original, folder, dirs_exist_ok=True)
        super().__init__(folder)
        self.config["studies"] = "toy"

    def scores(self, figure="toy_scores"):
        return [round(row["score"], 1) for row in read_table(self.out / f"{figure}.csv")]


def runs_in(results):
    orders = (json.loads(path.with_suffix(".json").read_text()) for path in results)
    return sum(len(task["runs"]) for order in orders for task in order["tasks"].values())
