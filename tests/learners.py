"""Learners and steps that several tests share."""

import math
import os
import subprocess
import sys

import numpy as np

from swiftgq import GQControl, GQSigmaLambda, SwiftSarsa


def swift():
    rates = {"initial_step_size": 0.01, "meta_step_size": 0.1, "max_step_size": 0.1}
    return SwiftSarsa(100, 3, min_step_size=math.exp(-15), step_size_decay=0.999, **rates)


def gq():
    return GQSigmaLambda(100, alpha=0.01, beta=0.01)


def control():
    return GQControl(100, 3, sigma_spread=0.1)


def teach(learner, steps, seed=0, peek=False):
    rng = np.random.default_rng(seed)
    for t in range(steps):
        (a, b), (x, y), reward = (
            rng.integers(100, size=(2, 6)),
            rng.normal(size=(2, 6)),
            rng.normal(),
        )
        if isinstance(learner, GQSigmaLambda):
            if peek:
                _ = learner.weights, learner.value((b, y))
            learner.learn((a, x), reward, (b, y), (a, y))
            continue
        a = np.unique(a)
        if peek:
            learner.action_values(
                *[(a, x[: len(a)]), (b, y), (a, y[: len(a)]), (a[:-1], x[: len(a) - 1])][t % 4]
            )
            _ = learner.weights, learner.step_sizes
        learner.learn(a, reward, t % 3, x[: len(a)])
    return learner


def same(first, second):
    """Equal now, and after learning more."""
    return all(
        np.array_equal(teach(first, n, 9).weights, teach(second, n, 9).weights) for n in (0, 50)
    )


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
