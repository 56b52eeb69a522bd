"""The waits that users meet around the kernels."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import seconds, show
from swift import forced_steps, from_python

from swiftgq import GQSigmaLambda, SwiftSarsa, TileCoder, softmax

FIRST_CALL = "import swiftgq; swiftgq.SwiftSarsa(9, 2).learn([1], 0, 0)"
PREVIEW = [
    "-c",
    "from swiftgq.pipeline.cli import main; main()",
    "--configfile=config/quick.yaml",
    "-c2",
]


def commands():
    """Start-up and the pipeline, in an empty folder with an empty numba cache."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": f"{folder}/numba"}}
        rows = [
            {
                "Command": name,
                "Seconds": seconds(
                    subprocess.run,
                    [sys.executable, *arguments],
                    check=True,
                    capture_output=True,
                    **options,
                ),
            }
            for name, arguments in {
                "Import and first `learn`, compiling": ["-c", FIRST_CALL],
                "Import and first `learn`, cached": ["-c", FIRST_CALL],
                "Dry run of the default config": [*PREVIEW[:2], "-n"],
                "Preview, compiling": PREVIEW,
                "Preview, with nothing to do": PREVIEW,
            }.items()
        ]
    show("Commands", rows)


def library():
    """The library's other calls."""
    rng, rows = np.random.default_rng(0), []

    def time(name, function, repeats):
        function()
        rows.append(
            {"Call": name, "µs": 1e6 * np.median([seconds(function) for _ in range(repeats)])}
        )

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "agent.npz")
        for n in 1000, 10**6:
            agent = SwiftSarsa(n, 4)
            from_python(agent, forced_steps(n, n // 100, 100), 0)
            time(f"`weights`, {n:,} × 4", lambda agent=agent: agent.weights, 5)
            time(f"`save`, {n:,} × 4", lambda agent=agent: agent.save(path), 5)
            time(f"`load`, {n:,} × 4", lambda: SwiftSarsa.load(path), 5)
    for n in 1000, 10**7:
        learner, phi = GQSigmaLambda(n), (rng.integers(n, size=8), None)
        time(f"GQ `learn`, 8 of {n:,}", lambda x=learner, phi=phi: x.learn(phi, -1, phi, phi), 2000)
    coder, point = TileCoder(np.zeros(4), np.ones(4), n_slots=4096), rng.random(4)
    time("Tile coder, 4 dimensions, hashed", lambda: coder(point), 2000)
    time("`softmax`, 4 actions", lambda: softmax(point, 0.1, rng), 2000)
    show("Library calls", rows)


def simulated_seconds(results):
    """The time that the jobs behind a folder of runs spent simulating."""
    return sum(
        json.loads(np.load(path)["about"].item())["elapsed"] for path in results.rglob("*.npz")
    )


def pipeline():
    """The whole default run on two cores, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *PREVIEW[:2], "-c2"]
        wall = seconds(subprocess.run, command, check=True, capture_output=True, cwd=folder)
        ideal = simulated_seconds(Path(folder, "results/runs")) / 2
    show("The default run", [{"Minutes": wall / 60, "Times its simulation time ÷ 2": wall / ideal}])
