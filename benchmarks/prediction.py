"""`predict` on whole logs, against a Python loop over the SwiftTD package."""

from functools import partial

import numpy as np
from common import in_turns, show
from rivals import their_td
from workloads import seconds

from swiftgq import SwiftTD, TileCoder, predict

RATES = {"lambda_": 0.9, "meta_step_size": 1e-3, "max_step_size": 0.1}
RATES |= {"step_size_decay": 0.999, "min_step_size": np.exp(-15)}


def sensors(rows, seed=1001):
    """Ten noisy sensors of a machine whose cycle drifts."""
    rng = np.random.default_rng(seed)
    phase = np.cumsum(0.02 + 0.004 * rng.standard_normal(rows))
    waves = np.sin(np.outer(phase, 1 + np.arange(10) % 3) + np.arange(10))
    return waves + 0.1 * rng.standard_normal(waves.shape)


def _ours(new, features, rewards, coder=None):
    learners = [new() for _ in rewards.T]
    return seconds(predict, learners, features, rewards, coder=coder, progress=False) / rewards.size


def _theirs(new, features, rewards):
    """They get their features coded already, and as lists."""
    learners = [their_td(new(), dense=features.dtype == float) for _ in rewards.T]
    rows = list(zip(features.tolist(), rewards.tolist(), strict=True))

    def run():
        for x, paid in rows:
            for learner, reward in zip(learners, paid, strict=True):
                learner.step(x, reward)

    def run_one(step=learners[0].step):
        for x, (reward,) in rows:
            step(x, reward)

    return seconds(run if len(learners) > 1 else run_one) / rewards.size


def _row(name, log, n_signals, gamma, coder=None):
    features, rewards = log if coder is None else coder(log), log[:, :n_signals]
    n_features = log.shape[1] if coder is None else coder.n_features
    rates = RATES | {"gamma": gamma, "initial_step_size": 0.05 / features.shape[1]}
    new = partial(SwiftTD, n_features, **rates)
    timers = [partial(timer, new, features, rewards) for timer in (_theirs, _ours)]
    if coder is not None:
        timers.append(partial(_ours, new, log, rewards, coder))
    theirs, ours, *coding = in_turns(*timers, rounds=3)
    times = {"Ours, ns": 1e9 * ours, "Authors', ns": 1e9 * theirs, "× authors'": theirs / ours}
    return {"Log": name} | times | {"× with our coding": theirs / coding[0] if coding else np.nan}


def logs():
    log, pairs = sensors(100_000), [(i, (i + 1) % 10) for i in range(10)]
    coder = partial(TileCoder, log.min(0), log.max(0), groups=pairs)
    rows = [
        _row("4 dense features", log[:, :4], 1, 0.95),
        _row("40 tiles of 1,960, γ=0.95", log, 1, 0.95, coder(6, 4)),
        _row("40 tiles of 1,960, γ=0.99", log, 1, 0.99, coder(6, 4)),
        _row("80 tiles of 6,480, γ=0.95, 5 signals", log[:20_000], 5, 0.95, coder(8, 8)),
    ]
    show("`predict` with SwiftTD, for each row and signal", rows)
