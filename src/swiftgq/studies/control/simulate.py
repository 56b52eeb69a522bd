"""One run of one algorithm on one tile-coded task, under an ε-greedy policy."""

from typing import Any

import numpy as np

from swiftgq.environments.acrobot import Acrobot
from swiftgq.environments.cart_pole import CartPole
from swiftgq.environments.mountain_car import MountainCar
from swiftgq.learners.gq.agents import GQControl, Sarsa
from swiftgq.learners.policies import EpsilonGreedy
from swiftgq.learners.swift_sarsa.agents import SwiftSarsa, TrueOnlineSarsa
from swiftgq.run.control import Parts, Run
from swiftgq.seeds import Seed

BINS = 20
DIVERGED = 1e6  # the |δ| at which a run is flagged
TASKS = {  # each with its worst return
    "mountain_car": (MountainCar, -200),
    "cart_pole": (CartPole, 0),
    "acrobot": (Acrobot, -500),
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "swift_sarsa": {},
    "no_meta_step_size": {"meta_step_size": 0},
    "no_bound": {"max_step_size": 1e15},  # which no finite run reaches
    "no_decay": {"step_size_decay": 1},
}


def new_learner(algorithm: str, shape: tuple[int, int], alpha: float, **settings: Any) -> Any:
    if algorithm in ABLATIONS:
        return SwiftSarsa(*shape, initial_step_size=alpha, **settings | ABLATIONS[algorithm])
    if algorithm == "gq":
        settings["beta"] = alpha * settings.pop("step_size_ratio")
    kind = {"true_online_sarsa": TrueOnlineSarsa, "sarsa": Sarsa, "gq": GQControl}[algorithm]
    return kind(*shape, alpha=alpha, **settings)


def by_step(episodes: np.ndarray, steps: int, worst: float) -> np.ndarray:
    """For each of the first steps, the return of its episode; `worst` where none finished."""
    returns = np.repeat(episodes["return"], episodes["length"])[:steps]
    return np.pad(returns, (0, steps - len(returns)), constant_values=worst)


def run(
    seed: Seed,
    *,
    task: str,
    algorithm: str,
    step_size: float,
    steps: int,
    gamma: float,
    exploration_rate: float,
    **settings: Any,
) -> dict[str, Any]:
    """`step_size` is α times the number of active features. The last episode is played out."""
    kind, worst = TASKS[task]
    world = kind()
    coder, m = world.tile_coder(), world.n_actions
    shape, alpha = (coder.n_features, m), step_size / coder.n_tilings
    learner = new_learner(algorithm, shape, alpha, gamma=gamma, **settings)
    parts = Parts(learner.state, world.state, coder.state, EpsilonGreedy(exploration_rate))
    life = Run(
        parts, seed, n_actions=m, gamma=gamma, step_limit=world.step_limit, largest_error=DIVERGED
    )
    life.until(steps=steps - 1).until(episodes=life.n_episodes + 1)
    returns = by_step(life.episodes, steps, worst)
    curve = np.array([part.mean() for part in np.array_split(returns, BINS)], np.float32)
    scores = {"score": returns.mean(), "last_score": returns[-(steps // 4) :].mean()}
    return scores | {"returns": curve, "diverged": life.diverged}
