"""How well the learners do with no setting given. Nothing here is timed."""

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
    Sarsa,
    SwiftSarsa,
    TrueOnlineSarsa,
    train,
)

STEPS, SEEDS = 50_000, 3
TASKS = {
    "Mountain Car": MountainCar,
    "CartPole": CartPole,
    "Acrobot": Acrobot,
    "Taxi*": partial(gymnasium.make, "Taxi-v4"),
    "FrozenLake*": partial(gymnasium.make, "FrozenLake-v1"),
    "MinAtar Breakout*": partial(BaseEnv, "breakout"),
    "MinAtar Space Invaders*": partial(BaseEnv, "space_invaders"),
}
LEARNERS = {kind.__name__: kind for kind in (SwiftSarsa, TrueOnlineSarsa, Sarsa, GQControl)}
LEARNERS["SwiftSarsa as in 0.1"] = partial(SwiftSarsa, initial_step_size=1e-7, max_step_size=0.1)


def _late_return(env, kind, seed, **options):
    if isinstance(env, gymnasium.Env):
        coder, sizes = None, (gymnasium.spaces.flatdim(env.observation_space), env.action_space.n)
    else:
        coder = env.tile_coder()
        sizes = coder.n_features, env.n_actions
    episodes = train(kind(*sizes), env, coder, steps=STEPS, seed=seed, progress=False, **options)
    return episodes.loc[episodes["step"] > 0.75 * STEPS, "return"].mean()


def defaults():
    rows = []
    for task, make in TASKS.items():
        row = {"Task": task, "Random": _late_return(make(), Sarsa, 0, exploration_rate=1)}
        for name, kind in LEARNERS.items():
            row[name] = np.mean([_late_return(make(), kind, seed) for seed in range(SEEDS)])
        rows.append(row)
    show(f"Mean return in the last quarter of {STEPS:,} steps; * not used to choose them", rows)
