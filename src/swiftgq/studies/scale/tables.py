"""Lifetime reward by the number of features, and by the floor under the step sizes."""

import pandas as pd

from swiftgq import OperantConditioning
from swiftgq.stats import summary
from swiftgq.studies.scale import Settings


def swift_sarsa_scale(
    sizes: pd.DataFrame, largest: pd.DataFrame, floors: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """A row `stands_for` the number of features at which the usual floor gives its n·η_min. Beyond
    `critical_n_features`, the usual floor alone breaks the bound at the starting density."""
    sizes = pd.concat([sizes, largest]).drop_duplicates(["n_features", "run"])
    runs = pd.concat([sizes.assign(varied="n_features"), floors.assign(varied="min_step_size")])
    keys = ["n_features", "min_step_size", "varied"]
    extremes = runs.groupby(keys)["lifetime_reward"].agg(worst_run="min", best_run="max")
    table = summary(runs, "lifetime_reward", keys).join(extremes, keys)
    task = OperantConditioning(settings.n_features[0], settings.n_cues, settings.n_action_bits)
    floor = settings.min_step_size
    return table.assign(
        random_reward=task.random_reward,
        best_reward=task.best_reward,
        stands_for=(table["n_features"] * table["min_step_size"] / floor).round().astype(int),
        critical_n_features=settings.max_step_size / (task.start_density * floor),
    )
