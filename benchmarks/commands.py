"""The waits that users meet around the kernels."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import in_turns, show
from rivals import our_control
from streams import random_steps
from workloads import seconds

from swiftgq import SwiftSarsa

FIRST_RESULT = (
    "-c",
    """
from swiftgq import CartPole, SwiftSarsa, train
task = CartPole()
coder = task.tile_coder()
agent = SwiftSarsa(coder.n_features, task.n_actions)
train(agent, task, coder, steps=100_000)
features = coder([0.0, 0.0, 0.0, 0.0])
agent.learn(features, 1.0, int(agent.action_values(features).argmax()))
""",
)
COMMAND = "-c", "from swiftgq.pipeline.cli import main; main()"
PREVIEW = *COMMAND, "--configfile=config/quick.yaml", "-c2"


def time_command(folder, arguments, environment=os.environ):
    """In a folder that also holds the kernel cache."""
    options = {"cwd": folder, "env": environment | {"NUMBA_CACHE_DIR": f"{folder}/numba"}}
    command = [sys.executable, *arguments]
    return seconds(subprocess.run, command, check=True, capture_output=True, **options)


def start_up():
    commands = {
        "The README's example and a step by hand, compiling": FIRST_RESULT,
        "The same, cached": FIRST_RESULT,
        "Dry run of the default config": [*COMMAND, "-n"],
        "Preview, compiling": PREVIEW,
        "Preview, with nothing to do": PREVIEW,
    }
    with tempfile.TemporaryDirectory() as folder:
        rows = [{"Command": n, "Seconds": time_command(folder, c)} for n, c in commands.items()]
    with tempfile.TemporaryDirectory() as folder:
        time_command(folder, [*COMMAND, "new", "compare"])
        for name, options in {
            "The comparison of `swiftgq new`, compiling": [],
            "The same with 300 runs, and its plots again": ["--config", "compare={runs: 300}"],
        }.items():
            command = [*COMMAND, "compare", "-c2", *options]
            rows.append({"Command": name, "Seconds": time_command(folder, command)})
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
