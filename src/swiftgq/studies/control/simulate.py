"""One run of one algorithm on one tile-coded task, under an ε-greedy policy."""

import math
from collections.abc import Mapping
from typing import Any

from swiftgq import (
    Acrobot,
    CartPole,
    GQControl,
    MountainCar,
    Sarsa,
    SwiftSarsa,
    TrueOnlineSarsa,
    learning_curve,
)
from swiftgq.seeds import Seed

DIVERGED = 1e6  # the |δ| at which a run is flagged
MIN_STEP_SIZE = math.exp(-15)  # as in Swift-Sarsa's pseudocode
TASKS = {  # each with its worst return
    "mountain_car": (MountainCar, -200),
    "cart_pole": (CartPole, 0),
    "acrobot": (Acrobot, -500),
}
RIVALS = {"true_online_sarsa": TrueOnlineSarsa, "sarsa": Sarsa, "gq": GQControl}


def run(
    seed: Seed,
    *,
    task: str,
    algorithm: str,
    step_size: float,
    steps: int,
    exploration_rate: float,
    **settings: Any,
) -> Mapping[str, Any]:
    """`step_size` is α times the number of active features."""
    kind, worst = TASKS[task]
    env = kind()
    coder = env.tile_coder()
    alpha = step_size / coder.n_tilings
    if algorithm == "gq":
        settings["beta"] = alpha * settings.pop("step_size_ratio")
    if algorithm in RIVALS:
        settings["alpha"] = alpha
    else:
        floor = min(MIN_STEP_SIZE, settings["max_step_size"])
        settings |= {"initial_step_size": alpha, "min_step_size": floor}
    agent = RIVALS.get(algorithm, SwiftSarsa)(coder.n_features, env.n_actions, **settings)
    return learning_curve(
        agent,
        env,
        coder,
        steps=steps,
        worst=worst,
        exploration_rate=exploration_rate,
        largest_error=DIVERGED,
        seed=seed,
    )
