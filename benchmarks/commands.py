"""The waits that users meet around the kernels."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import in_turns, released_checkout, show
from rivals import our_control
from streams import random_steps
from workloads import seconds

from swiftgq import SwiftSarsa

FIRST_CALL = "-c", "import swiftgq; swiftgq.SwiftSarsa(9, 2).learn([1], 0, 0)"
COMMAND = "-c", "from swiftgq.pipeline.cli import main; main()"
PREVIEW = *COMMAND, "--configfile=config/quick.yaml", "-c2"


def _time(folder, arguments, environment=os.environ):
    """In a folder that also holds the kernel cache."""
    options = {"cwd": folder, "env": environment | {"NUMBA_CACHE_DIR": f"{folder}/numba"}}
    command = [sys.executable, *arguments]
    return seconds(subprocess.run, command, check=True, capture_output=True, **options)


def start_up():
    commands = {
        "Import and first `learn`, compiling": FIRST_CALL,
        "Import and first `learn`, cached": FIRST_CALL,
        "Dry run of the default config": [*COMMAND, "-n"],
        "Preview, compiling": PREVIEW,
        "Preview, with nothing to do": PREVIEW,
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = [{"Command": name, "Seconds": _time(folder, c)} for name, c in commands.items()]
    show("Commands", rows)


def calls():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "agent.npz")
        for n in 1000, 10**6:
            our_control(agent := SwiftSarsa(n, 4), random_steps(n, n // 100, 100))
            timed = {
                "`weights`": lambda agent=agent: agent.weights,
                "`save`": partial(agent.save, path),
                "`load`": partial(SwiftSarsa.load, path),
            }
            times = in_turns(*(partial(seconds, call) for call in timed.values()), rounds=3)
            rows.append({"Weights": f"{n:,} × 4"} | dict(zip(timed, 1e3 * times, strict=True)))
    show("Swift-Sarsa's other calls, in ms", rows)


def pipeline():
    """The whole default run on two cores, in an empty folder, and that of version 0.1.0."""
    times = []
    for environment in os.environ, released_checkout():
        with tempfile.TemporaryDirectory() as folder:
            times.append(_time(folder, [*COMMAND, "-c2"], environment))
    show(
        "The default run", [{"Minutes": times[0] / 60, "Times that of 0.1.0": times[0] / times[1]}]
    )
