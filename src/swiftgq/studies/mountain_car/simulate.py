"""GQ(σ,λ) control on Mountain Car: ε-greedy behaviour, and a greedy target."""

import math
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from swiftgq import DivergenceError, GQControl, MountainCar, TileCoder, Trainer
from swiftgq.seeds import Seed

DIVERGED = 1e6  # the |δ| at which a run is flagged
TILINGS = 8
HASHED_TILES = 8  # a side of the grid that is hashed, whatever the number of features
SCHEDULE = [i / 50 for i in range(1, 50)]  # the means of σ that a scheduled run passes through
STREAM, TWIN_STREAM = 3, 4  # the runs that guided the tests' design used streams 0 to 2


@cache
def exact_tiles(n_slots: int) -> TileCoder:
    """The finest grid that has room in this many weights."""
    return TileCoder(MountainCar.low, MountainCar.high, math.isqrt(n_slots // TILINGS) - 1, TILINGS)


def hashed_tiles(n_slots: int, salt: int) -> TileCoder:
    """`salt` unused tiles lie left of the track, so the same tiles get other numbers and slots."""
    (left, slowest), (right, _) = MountainCar.low, MountainCar.high
    low = left - salt * (right - left) / HASHED_TILES, slowest
    return TileCoder(low, MountainCar.high, [HASHED_TILES + salt, HASHED_TILES], TILINGS, n_slots)


def run(
    seed: Seed,
    stream: int = STREAM,
    *,
    n_features: int,
    tiles: str,
    episodes: int,
    step_limit: int,
    alpha: float,
    step_size_ratio: float,
    schedule: bool,
    exploration_rate: float,
    **settings: Any,
) -> dict[str, Any]:
    """The episodes that a diverged run did not finish count as the step limit."""
    salt, noise, world = seed.generator(stream).integers([10**4, 2**31, 2**63 - 1]).tolist()
    car = MountainCar()
    n_slots = n_features // car.n_actions
    coder = exact_tiles(n_slots) if tiles == "exact" else hashed_tiles(n_slots, salt)
    beta = alpha * step_size_ratio
    agent = GQControl(
        coder.n_features, car.n_actions, alpha=alpha, beta=beta, seed=noise, **settings
    )
    trainer = Trainer(
        agent,
        car,
        coder,
        exploration_rate=exploration_rate,
        step_limit=step_limit,
        largest_error=DIVERGED,
        seed=world,
        progress=False,
    )
    with suppress(DivergenceError):
        if schedule:
            for episode in range(episodes):
                agent.configure(sigma=SCHEDULE[episode * len(SCHEDULE) // episodes])
                trainer.run(episodes=1)
        else:
            trainer.run(episodes=episodes)
    returns = np.full(episodes, -step_limit, np.int16)
    returns[: trainer.n_episodes] = trainer.returns
    return {"returns": returns, "score": returns.mean(), "diverged": trainer.n_episodes < episodes}


def run_twins(seed: Seed, **cell: Any) -> dict[str, Any]:
    """Two independent runs. Half their squared difference is an unbiased estimate of the variance
    across runs, so each pair gives one number for it."""
    first, twin = run(seed, **cell), run(seed, TWIN_STREAM, **cell)
    differences = first["returns"] - twin["returns"]
    return {
        "score": first["score"],
        "diverged": first["diverged"],
        "twin_score": twin["score"],
        "twin_diverged": twin["diverged"],
        "differences": differences,
        "variance": np.mean(differences.astype(float) ** 2) / 2,
    }
