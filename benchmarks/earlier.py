"""This code against its earlier releases, to catch a slowdown. The docs do not show these."""

import tempfile
from functools import partial

from commands import COMMAND, FIRST_RESULT, PREVIEW, time_command
from common import AVX2, FIRST, LATEST, environment_of, in_turns, show, timed_in
from operant import CELL, S
from scipy.stats import gmean
from workloads import gq_loop, idle_agent, lifetime, mountain_car, sarsa, tile_loop

GQ = {"episodes": 400, "step_limit": 1000, "gamma": 0.99, "lambda_": 0.99, "alpha": 0.001}
GQ |= {"step_size_ratio": 2**-6, "sigma": 0.5, "sigma_spread": 0.01, "exploration_rate": 0.01}


def _row(name, commit, now, before):
    return {"Work": name, "Against": commit, "Now": now, "Then": before, "×": before / now}


def earlier_steps():
    works = {
        "`train`: Sarsa on Mountain Car": (LATEST, sarsa, {}),
        "`train`: an agent in Python that does nothing": (LATEST, idle_agent, {}),
        "A step by hand, with tiles": (LATEST, tile_loop, {"dimensions": 2, "n_actions": 3}),
        "`GQSigmaLambda.learn`": (LATEST, gq_loop, {}),
    }
    for p in 512, 1024, 2048:
        works[f"GQ on Mountain Car, p={p}"] = FIRST, mountain_car, GQ | {"n_features": p}
    rows = []
    for name, (commit, work, arguments) in works.items():
        timers = (partial(timed_in(code), work, **arguments) for code in (None, commit))
        rows.append(_row(name, commit, *1e9 * in_turns(*timers)))
    show("Steps, in ns", rows)


def earlier_lifetimes():
    """A diagonal of the paper's grid: each meta-step-size once."""
    diagonal = zip(S.meta_step_sizes, S.initial_step_sizes[1:], strict=False)
    cells = [CELL | {"meta_step_size": t, "initial_step_size": alpha} for t, alpha in diagonal]
    rows = []
    for name, target in ("this processor", ()), ("AVX2", AVX2):
        timers = [partial(timed_in(code, target), lifetime) for code in (None, LATEST)]
        times = [[timer(**cell) for timer in timers] for cell in [CELL | {"steps": 60}, *cells]]
        rows.append(_row(f"Compiled for {name}", LATEST, *1e6 * gmean(times[1:])))
    show("Whole lifetimes at n = 60,000, in µs a step", rows)


def _cold(commands):
    rows = []
    for name, command in commands.items():
        times = []
        for code in None, LATEST:
            with tempfile.TemporaryDirectory() as folder:
                times.append(time_command(folder, command, environment_of(code)))
        rows.append(_row(name, LATEST, *times))
    show("From an empty folder and cache, in seconds", rows)


def earlier_waits():
    _cold({"`train`, and a step by hand": FIRST_RESULT, "The preview": PREVIEW})


def earlier_default_run():
    _cold({"The default run": [*COMMAND, "-c2"]})
