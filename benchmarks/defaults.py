"""How well the learners do with no step size given. Nothing here is timed."""

from functools import partial

import gymnasium
import numpy as np
from common import show
from minatar.gym import BaseEnv

from swiftgq import (
    Acrobot,
    CartPole,
    GQControl,
    MountainCar,
    OperantConditioning,
    Sarsa,
    SwiftSarsa,
    TrueOnlineSarsa,
    learning_curve,
)

STEPS, SEEDS = 50_000, range(4001, 4004)
TASKS = {  # how to make each, and the learner's settings on it
    "Mountain Car": (MountainCar, {}),
    "CartPole": (CartPole, {}),
    "CartPole, λ=0.99": (CartPole, {"lambda_": 0.99}),
    "CartPole, γ=1": (CartPole, {"gamma": 1}),
    "Acrobot": (Acrobot, {}),
    "Operant, 5,000 features": (partial(OperantConditioning, 5000), {}),
    "Taxi, masked*": (partial(gymnasium.make, "Taxi-v4"), {}),
    "FrozenLake*": (partial(gymnasium.make, "FrozenLake-v1"), {}),
    "MinAtar Asterix*": (partial(BaseEnv, "asterix"), {}),
    "MinAtar Breakout*": (partial(BaseEnv, "breakout"), {}),
    "MinAtar Space Invaders*": (partial(BaseEnv, "space_invaders"), {}),
}
LEARNERS = SwiftSarsa, TrueOnlineSarsa, Sarsa, GQControl


def _late_score(env, kind, seed, **options):
    if isinstance(env, gymnasium.Env):
        coder, sizes = None, (gymnasium.spaces.flatdim(env.observation_space), env.action_space.n)
    elif isinstance(env, OperantConditioning):
        coder, sizes = None, (env.n_features, env.n_actions)
    else:
        coder = env.tile_coder()
        sizes = coder.n_features, env.n_actions
    curve = learning_curve(
        kind(*sizes), env, coder, steps=STEPS, seed=seed, progress=False, **options
    )
    return curve["final_score"]


def defaults():
    rows = []
    for task, (make, settings) in TASKS.items():
        row = {"Task": task, "Random": _late_score(make(), Sarsa, SEEDS[0], exploration_rate=1)}
        for kind in LEARNERS:
            scores = [_late_score(make(), partial(kind, **settings), seed) for seed in SEEDS]
            row[kind.__name__] = np.mean(scores)
        rows.append(row)
    show(f"Mean score in the last quarter of {STEPS:,} steps; * not used to choose them", rows)
