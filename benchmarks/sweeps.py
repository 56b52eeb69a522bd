"""A sweep of 30 tile-coded runs, against the same in JAX."""

import time
from functools import partial

import numpy as np
from common import ROOT, Worker, in_turns, show

from swiftgq import CartPole, MountainCar, Sarsa, SwiftSarsa, learning_curve

RUNS, ALPHA = 30, 0.0125
STEPS = {"Sarsa": 50_000, "SwiftSarsa": 20_000}  # JAX would take minutes for more
SWIFT = {"meta_step_size": 1e-3, "max_step_size": 0.1, "step_size_decay": 0.999}
LEARNERS = {
    "Sarsa": lambda *sizes: Sarsa(*sizes, alpha=ALPHA),
    "SwiftSarsa": lambda *sizes: SwiftSarsa(*sizes, initial_step_size=ALPHA, **SWIFT),
}


def _ours(algorithm, task, steps):
    start, coder = time.perf_counter(), task.tile_coder()
    agents = (LEARNERS[algorithm](coder.n_features, task.n_actions) for _ in range(RUNS))
    curves = [learning_curve(x, task, coder, steps=steps, seed=i) for i, x in enumerate(agents)]
    return time.perf_counter() - start, np.mean([curve["final_score"] for curve in curves])


def jax():
    rival, rows = Worker(["uv", "run", "-q", "--script", ROOT / "benchmarks/jax_rival.py"]), []
    for name, task in ("MountainCar-v0", MountainCar()), ("CartPole-v1", CartPole()):
        for algorithm, steps in STEPS.items():
            sweep = [RUNS, algorithm, name, task.low, task.high, task.tiles, ALPHA, steps]
            (ours, our_return), (theirs, their_return) = in_turns(
                partial(_ours, algorithm, task, steps),
                partial(rival, sweep),
                rounds=1 if algorithm == "SwiftSarsa" else 3,
            )
            rows.append(
                {
                    "Sweep": f"`{algorithm}` on {type(task).__name__}, {steps:,} steps",
                    "Ours, ns a step": 1e9 * ours / RUNS / steps,
                    "JAX, ns": 1e9 * theirs / RUNS / steps,
                    "× JAX": theirs / ours,
                    "Our late return": our_return,
                    "JAX's": their_return,
                }
            )
    show(f"{RUNS} runs on one core, once compiled", rows)
