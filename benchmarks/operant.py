"""Swift-Sarsa on the paper's benchmark: against its rivals, and against itself."""

import numpy as np
import pandas as pd
from common import AVX2, in_turns, show, timed_in
from literal import LiteralSwiftSarsa
from rivals import their_control, their_sarsa
from scipy.stats import gmean
from streams import random_steps
from workloads import lifetime, seconds

from swiftgq import SwiftSarsa
from swiftgq.studies.swift_sarsa.settings import Settings

S = Settings()
RATES = {
    name: getattr(S, name)
    for name in ("gamma", "lambda_", "max_step_size", "min_step_size", "step_size_decay")
} | {"initial_step_size": 1e-5, "meta_step_size": 1e-2}
CELL = RATES | {"n_features": 60_000, "steps": S.steps, "temperature": S.temperature}
CELL |= {"n_cues": 2, "n_action_bits": 2}
ACTIVE = 3000  # this lifetime's mean
WARM = 420  # the authors' time a step rises, overshoots and has settled by then
STRETCH = 60


def _dense_numpy(steps):
    agent, ones = LiteralSwiftSarsa(60_000, 4, dtype=np.float32, **RATES), np.ones(ACTIVE, "f")

    def step(indices, reward, action):
        agent.action_values(indices, ones)
        agent.learn(indices, reward, action, ones)

    return np.median([seconds(step, *given) for given in steps[:30]])


def lifetimes():
    """Whole lifetimes over the default grid, each beside a steady stretch of its rivals. A
    quarter of the cells are also compiled for AVX2."""
    steps, cells = random_steps(60_000, ACTIVE, WARM + STRETCH * len(S.initial_step_sizes)), []
    listed = [(indices.tolist(), reward, action) for indices, reward, action in steps]
    lifetime(**CELL | {"steps": 60})
    timed_in(None, AVX2)(lifetime, **CELL | {"steps": 60})
    for row, theta in enumerate(S.meta_step_sizes):
        theirs = their_sarsa(SwiftSarsa(60_000, 4, **RATES | {"meta_step_size": theta}))
        their_control(theirs, S.gamma, listed[:WARM])
        for i, alpha in enumerate(S.initial_step_sizes):
            cell = CELL | {"meta_step_size": theta, "initial_step_size": alpha}
            fresh = listed[WARM + STRETCH * i :][:STRETCH]  # a repeat would leave fewer eligible
            their_control(theirs, S.gamma, fresh[:5])
            rivals = their_control(theirs, S.gamma, fresh[5:]), _dense_numpy(steps)
            narrow = timed_in(None, AVX2)(lifetime, **cell) if i % 4 == row % 4 else np.nan
            cells.append((f"{theta:g}", lifetime(**cell), narrow, *rivals))
    table = pd.DataFrame(cells, columns=["θ", "ours", "avx2", "authors", "dense"])
    show(
        "Swift-Sarsa, n = 60,000, whole lifetimes (geometric means over cells)",
        [
            {
                "θ": theta,
                "Ours, µs a step": 1e6 * gmean(t.ours),
                "Authors', µs": 1e6 * gmean(t.authors),
                "× authors'": gmean(t.authors / t.ours),
                "× authors', worst cell": (t.authors / t.ours).min(),
                "× authors', with AVX2 only": gmean((t.authors / t.avx2).dropna()),
                "× dense NumPy": gmean(t.dense / t.ours),
            }
            for theta, t in [*table.groupby("θ", sort=False), ("all", table)]
        ],
    )


def scaling():
    """Time as the features, the lifetime and γλ change."""

    def timer(changes):
        cell = CELL | {"steps": 20_000} | changes
        return lambda: lifetime(**cell) * cell["steps"]

    rows = []
    for name, small, large in [
        ("6,000 → 60,000 features", {"n_features": 6000}, {}),
        ("60,000 → 600,000 features", {}, {"n_features": 600_000}),
        ("20,000 → 200,000 steps", {"n_features": 6000}, {"n_features": 6000, "steps": 200_000}),
        *((f"γλ 0.882 → {d}", {}, {"gamma": 1.0, "lambda_": d}) for d in (0.0, 0.5, 0.99)),
    ]:
        before, after = in_turns(timer(small), timer(large), rounds=3)
        rows.append({"Change": name, "Time grows by": after / before})
    show("Swift-Sarsa against itself", rows)
