"""Timing and tables. Every ratio compares timings taken next to each other."""

import atexit
import json
import math
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from swiftgq._support.text import markdown

ROOT = Path(__file__).parents[1]
RELEASED = "e4d4356"  # swiftgq 0.1.0
CUTOFF = 1e-5  # below this the authors' packages drop a trace


@cache
def released_checkout():
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
    subprocess.run(["tar", "-xC", folder.name], input=archive, check=True)
    return os.environ | {"PYTHONPATH": f"{folder.name}/src"}


@cache
def _worker():
    command = [sys.executable, ROOT / "benchmarks/workloads.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=released_checkout(), **pipes)


def released(workload, **arguments):
    """Call a function of `workloads` on version 0.1.0, in a process that otherwise sleeps."""
    print(json.dumps([workload.__name__, arguments]), file=_worker().stdin, flush=True)
    return json.loads(_worker().stdout.readline())


def in_turns(*timers, rounds=5):
    """The median of each timer, after a round that compiles."""
    return np.median([[timer() for timer in timers] for _ in range(rounds + 1)][1:], axis=0)


def rounded(value):
    if not isinstance(value, float) or not value:
        return value
    if math.isnan(value):
        return ""
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def show(title, rows):
    print(f"\n### {title}\n\n{markdown(pd.DataFrame(rows).map(rounded))}", flush=True)
