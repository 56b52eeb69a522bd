"""Swift-Sarsa against the authors' package, dense NumPy and the memory limit."""

import tracemalloc
from itertools import product

import numba
import numpy as np
import pandas as pd
import swiftsarsa
from common import CONFIG, seconds, show
from literal import LiteralSwiftSarsa
from scipy.stats import gmean

from swiftgq import SwiftSarsa
from swiftgq.algorithms.swift_state import LOOKAHEAD
from swiftgq.seeds import Seed
from swiftgq.simd.memory import aligned_zeros, prefetch
from swiftgq.studies.swift_sarsa.simulate import run as simulate

S = CONFIG.swift_sarsa
USUAL = {
    name: getattr(S, name)
    for name in ("gamma", "lambda_", "max_step_size", "min_step_size", "step_size_decay")
} | {"initial_step_size": 1e-5, "meta_step_size": 1e-2}
CUTOFF = 1e-5
WARM = 420  # the authors' time a step rises, overshoots and has settled by then
STRETCH = 60


def lifetime(n_features=60_000, steps=S.steps, **changes):
    """Seconds a step, environment included."""
    task = {"n_cues": 2, "n_action_bits": 2, "temperature": S.temperature, "record_credit": False}
    settings = task | USUAL | changes | {"n_features": n_features, "steps": steps}
    return seconds(simulate, Seed(0, False, 0), **settings) / steps


def forced_steps(n_features, active, steps):
    rng = np.random.default_rng(0)
    return [
        (
            np.sort(rng.choice(n_features, active, replace=False)),
            rng.uniform(0.5, 1.5, active),
            float(t % 60 == 0),
            int(rng.integers(4)),
        )
        for t in range(steps)
    ]


def steady(step, steps, warm):
    """Seconds a step, after the first `warm`."""

    def run(part):
        for arguments in part:
            step(*arguments)

    run(steps[:warm])
    return seconds(run, steps[warm:]) / len(steps[warm:])


def authors(n_features, real=False, **changes):
    """A timer, like `steady`, of one agent of the authors' package."""
    s = USUAL | changes
    kind = swiftsarsa.SwiftSarsa if real else swiftsarsa.SwiftSarsaBinaryFeatures
    rates = s["initial_step_size"], s["meta_step_size"], s["max_step_size"], s["step_size_decay"]
    agent = kind(n_features, 4, s["lambda_"], *rates, CUTOFF, s["min_step_size"])

    def step(features, reward, action):
        agent.get_action_values(features)
        agent.learn(features, reward, s["gamma"], action)

    def native(indices, values):
        return (
            list(zip(indices.tolist(), values.tolist(), strict=True)) if real else indices.tolist()
        )

    return lambda steps, warm: steady(step, [(native(i, v), r, a) for i, v, r, a in steps], warm)


def from_python(agent, steps, warm):
    def step(indices, values, reward, action):
        agent.action_values(indices, values)
        agent.learn(indices, reward, action, values)

    return steady(step, steps, warm)


def dense(n_features, steps):
    agent = LiteralSwiftSarsa(n_features, 4, dtype=np.float32, **USUAL)
    return from_python(agent, [(i, np.ones(len(i), "f"), r, a) for i, _, r, a in steps[:40]], 10)


@numba.njit
def _touch(first, second, pairs):
    for j in range(len(pairs) - LOOKAHEAD):
        prefetch(first, pairs[j + LOOKAHEAD])
        prefetch(second, pairs[j + LOOKAHEAD])
        first[pairs[j]] += 1
        second[pairs[j]] += 1


def memory_limit(n_features, steps):
    """Seconds a step to change one number in each of an active pair's two records."""
    records = aligned_zeros((32 * n_features,))
    tables = records, records[16:]
    pairs = np.concatenate([32 * i + 4 * action for i, _, _, action in steps]).astype(np.uint32)
    _touch(*tables, pairs)
    return np.median([seconds(_touch, *tables, pairs) for _ in range(9)]) / len(steps)


def lifetimes(initial_step_sizes=S.initial_step_sizes):
    """Whole lifetimes over the default grid, each beside a steady stretch of its rivals."""
    steps, cells = forced_steps(60_000, 3000, WARM + STRETCH * len(initial_step_sizes)), []
    lifetime(steps=60)
    for theta in S.meta_step_sizes:
        theirs = authors(60_000, meta_step_size=theta)
        theirs(steps[:WARM], 0)
        for i, alpha in enumerate(initial_step_sizes):
            ours = lifetime(meta_step_size=theta, initial_step_size=alpha)
            # A repeated stretch would leave fewer pairs eligible.
            fresh = steps[WARM + STRETCH * i :][:STRETCH]
            rivals = theirs(fresh, 5), dense(60_000, steps), memory_limit(60_000, steps[:WARM])
            cells.append((f"{theta:g}", ours, *rivals))
    table = pd.DataFrame(cells, columns=["θ", "ours", "authors", "dense", "limit"])
    show(
        "Swift-Sarsa, n = 60,000, whole lifetimes (geometric means over cells)",
        [
            {
                "θ": theta,
                "Ours, µs a step": 1e6 * gmean(t.ours),
                "Authors', µs": 1e6 * gmean(t.authors),
                "× authors'": gmean(t.authors / t.ours),
                "× authors', worst cell": (t.authors / t.ours).min(),
                "× dense NumPy": gmean(t.dense / t.ours),
                "Times the memory limit": gmean(t.ours / t.limit),
            }
            for theta, t in [*table.groupby("θ", sort=False), ("all", table)]
        ],
    )


def one_row():
    """A quick look: one initial step size."""
    lifetimes([1e-5])


def calls():
    """`action_values` and `learn` from Python, against the same two calls of the authors'."""
    rows = []
    for (n, active, length), real in product(
        [(60_000, 3000, 2500), (500_000, 25_000, 400), (10**6, 10, 20_000), (1000, 10, 20_000)],
        (False, True),
    ):
        steps = [(i, v if real else None, r, a) for i, v, r, a in forced_steps(n, active, length)]
        as_lists = [(i.tolist(), v.tolist() if real else None, r, a) for i, v, r, a in steps]
        ours, listed = (
            from_python(SwiftSarsa(n, 4, **USUAL), s, length // 4) for s in (steps, as_lists)
        )
        warm = WARM if active < 10_000 else 100  # a quarter of a second a step: cut it short
        theirs = authors(n, real)(steps[: warm + 200_000 // active], warm)
        rows.append(
            {
                "Active features": f"{active:,} of {n:,}, {'real' if real else 'binary'}",
                "Ours, µs": 1e6 * ours,
                "Authors', µs": 1e6 * theirs,
                "× authors', given arrays": theirs / ours,
                "× authors', given lists": theirs / listed,
            }
        )
    show("`action_values` + `learn` from Python", rows)


def scaling():
    """Time and memory as the features, the lifetime and γλ grow."""

    def measure(**changes):
        tracemalloc.start()
        time = lifetime(**changes) * changes["steps"]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([time, peak])

    lifetime(steps=60)
    rows = []
    for name, small, large in [
        ("6,000 → 60,000 features", {"n_features": 6000}, {}),
        ("60,000 → 600,000 features", {"steps": 5000}, {"n_features": 600_000, "steps": 5000}),
        ("30,000 → 300,000 steps", {"n_features": 6000}, {"n_features": 6000, "steps": 300_000}),
        *((f"γλ 0.882 → {d}", {}, {"gamma": 1.0, "lambda_": d}) for d in (0.0, 0.5, 0.99)),
    ]:
        time, memory = measure(**{"steps": 30_000} | large) / measure(**{"steps": 30_000} | small)
        rows.append({"Change": name, "Time grows by": time, "Memory grows by": memory})
    show("Swift-Sarsa against itself", rows)
