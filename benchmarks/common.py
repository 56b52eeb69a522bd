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
FIRST, LATEST = "e4d4356", "165b23b"  # swiftgq 0.1.0 and 0.2.0
AVX2 = ("NUMBA_CPU_NAME", "znver3"), ("NUMBA_CPU_FEATURES", "+avx2,+fma")  # what most laptops run
CUTOFF = 1e-5  # below this the authors' packages drop a trace


class Worker:
    """A process that answers a line of JSON with another, and otherwise sleeps."""

    def __init__(self, command, environment=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(command, env=environment, **pipes)

    def __call__(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


@cache
def environment_of(commit):
    """In which Python imports that commit's swiftgq; with None, this one."""
    if commit is None:
        return dict(os.environ)
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    subprocess.run(["tar", "-xC", folder.name], input=archive, check=True)
    return os.environ | {"PYTHONPATH": f"{folder.name}/src"}


@cache
def timed_in(commit, target=()):
    """A function that calls one of `workloads` on that commit's code, compiled for that target."""
    command = [sys.executable, ROOT / "benchmarks/workloads.py"]
    worker = Worker(command, environment_of(commit) | dict(target))
    return lambda workload, **arguments: worker([workload.__name__, arguments])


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
