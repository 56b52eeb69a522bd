"""One run of GQ(σ,λ) control on Mountain Car: ε-greedy behaviour, greedy target."""

import math
from typing import Any

import numpy as np

from swiftgq.environments.mountain_car import HIGH, LOW, N_ACTIONS, MountainCar
from swiftgq.features.tables import TILINGS, hashed_table, tile_table
from swiftgq.learners.gq.agents import GQControl
from swiftgq.learners.policies import EpsilonGreedy
from swiftgq.run.control import Parts, Run
from swiftgq.seeds import Seed

DIVERGED = 1e6  # the |δ| at which a run is flagged
HASHED_TILES = 8  # a side of the grid that is hashed, whatever the number of features
SCHEDULE = np.arange(1, 50) / 50  # the means of σ that a scheduled run passes through


def coder(tiles: str, n_features: int, salt: int) -> Any:
    """Tiles that fit into `n_features` weights: `exact` ones on the finest grid that has room, or
    a fixed grid that is `hashed` or put in a `collision_table`."""
    if tiles == "exact":
        return tile_table(LOW, HIGH, math.isqrt(n_features // (TILINGS * N_ACTIONS)) - 1)
    table, in_order = tile_table(LOW, HIGH, HASHED_TILES), tiles == "collision_table"
    return hashed_table(table, N_ACTIONS, n_features, salt, collision_table=in_order)


def run(
    seed: Seed,
    *,
    n_features: int,
    tiles: str,
    episodes: int,
    step_limit: int,
    gamma: float,
    lambda_: float,
    alpha: float,
    step_size_ratio: float,
    sigma: float,
    sigma_spread: float,
    schedule: bool,
    exploration_rate: float,
) -> dict[str, Any]:
    """A run has `stalled` if an episode after its first quarter reaches the step limit. The
    episodes that a diverged run did not finish count as that limit."""
    salt, noise = seed.generator(2).integers(2**31, size=2).tolist()
    learner = GQControl(
        math.ceil(n_features / N_ACTIONS),
        N_ACTIONS,
        gamma=gamma,
        lambda_=lambda_,
        sigma_spread=sigma_spread,
        alpha=alpha,
        beta=alpha * step_size_ratio,
        seed=noise,
    ).state
    policy = EpsilonGreedy(exploration_rate)
    parts = Parts(learner, MountainCar().state, coder(tiles, n_features, salt), policy)
    life = Run(
        parts, seed, n_actions=N_ACTIONS, gamma=gamma, step_limit=step_limit, largest_error=DIVERGED
    )
    means = SCHEDULE if schedule else [sigma]
    for stage, mean in enumerate(means, 1):
        learner.rule["sigma"] = mean
        life.until(episodes=episodes * stage // len(means))
    returns = np.full(episodes, -step_limit, np.int16)
    returns[: life.n_episodes] = life.episodes["return"]
    return {
        "returns": returns,
        "score": returns.mean(),
        "stalled": bool((returns[episodes // 4 :] == -step_limit).any()),
        "diverged": life.diverged,
    }
