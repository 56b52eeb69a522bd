"""Work that is timed on this version and on earlier ones. Each function returns seconds a step.

Run as a script, it answers the calls of `common.timed_in`.
"""

import json
import sys
import time

import numpy as np

import swiftgq
from swiftgq import GQSigmaLambda, SwiftSarsa, TileCoder, epsilon_greedy
from swiftgq.seeds import Seed

CAR_BOX = (-1.2, -0.07), (0.6, 0.07)
TILE_RATES = {"gamma": 0.99, "lambda_": 0.9, "initial_step_size": 0.0125, "max_step_size": 0.5}
TILE_RATES |= {"meta_step_size": 1e-3, "step_size_decay": 0.999, "min_step_size": np.exp(-15)}


def seconds(function, *args, **kwargs):
    start = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start


def tile_loop(dimensions, n_actions, steps=30_000):
    """The four calls of a step from Python, on a smooth random walk."""
    rng, coder = np.random.default_rng(0), TileCoder(*np.outer([-1, 1], np.ones(dimensions)))
    agent = SwiftSarsa(coder.n_features, n_actions, **TILE_RATES)
    points = list(np.sin(rng.normal(0, 0.05, (steps, dimensions)).cumsum(0)))

    def run():
        for point in points:
            features = coder(point)
            agent.learn(features, -1.0, epsilon_greedy(agent.action_values(features), 0.05, rng))

    return seconds(run) / steps


def gq_loop(steps=30_000):
    """`GQSigmaLambda.learn` from Python, with 8 of 1,000 features."""
    learner, rng = GQSigmaLambda(1000, alpha=1e-3, beta=1e-3), np.random.default_rng(0)
    phis = [(indices, None) for indices in rng.integers(1000, size=(steps + 1, 8))]

    def run():
        for t in range(steps):
            learner.learn(phis[t], -1.0, phis[t + 1], phis[t + 1])

    return seconds(run) / steps


def _train(agent, steps):
    task = swiftgq.MountainCar()
    return seconds(swiftgq.train, agent, task, task.tile_coder(), steps=steps, seed=0) / steps


def sarsa():
    return _train(swiftgq.Sarsa(648, 3, alpha=0.0125), 10**6)


def idle_agent():
    """All that it takes is `train`'s own cost."""
    values = np.zeros(3)

    class Idle:
        def action_values(self, features):
            return values

        def learn(self, *_):
            pass

        end_episode = reset_traces = learn

    return _train(Idle(), 30_000)


def lifetime(**cell):
    """Swift-Sarsa on the paper's benchmark, environment included."""
    from swiftgq.studies.swift_sarsa.simulate import run

    return seconds(run, Seed(0, False, 0), record_credit=False, **cell) / cell["steps"]


def mountain_car(runs=20, **cell):
    """GQ(σ,λ) as the paper's control experiment runs it, environment included."""
    if not hasattr(swiftgq, "train"):  # version 0.1.0
        from swiftgq.experiments.mountain_car import simulate as run

        cell |= {"hashed": False}
    else:
        from swiftgq.studies.mountain_car.simulate import run

        cell |= {"tiles": "exact", "schedule": False}
    start = time.perf_counter()
    steps = -sum(int(run(Seed(0, False, i), **cell)["returns"].sum()) for i in range(runs))
    return (time.perf_counter() - start) / steps


if __name__ == "__main__":
    for line in sys.stdin:
        name, arguments = json.loads(line)
        print(globals()[name](**arguments), flush=True)
