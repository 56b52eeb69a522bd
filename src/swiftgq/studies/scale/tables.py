"""Lifetime reward by the number of features and by the floor, and what follows from it."""

import pandas as pd

from swiftgq.environments.operant import START_DENSITY
from swiftgq.studies.scale import Settings
from swiftgq.studies.swift_sarsa.comparisons import CLOSE
from swiftgq.studies.swift_sarsa.tables import lifetime_rewards
from swiftgq.verdicts import number, setting


def scale(
    sizes: pd.DataFrame, largest: pd.DataFrame, floors: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """A row `stands_for` the number of features at which the usual floor gives its n·η_min. Beyond
    `critical_n_features`, the usual floor alone breaks the bound at the starting density."""
    sizes = pd.concat([sizes, largest]).drop_duplicates(["n_features", "run"])
    keys, parts = ["n_features", "min_step_size"], []
    for varied, runs in ("n_features", sizes), ("min_step_size", floors):
        extremes = runs.groupby(keys)["lifetime_reward"].agg(worst_run="min", best_run="max")
        parts.append(
            lifetime_rewards(runs, keys, settings).join(extremes, keys).assign(varied=varied)
        )
    table, floor = pd.concat(parts, ignore_index=True), settings.min_step_size
    return table.assign(
        stands_for=(table["n_features"] * table["min_step_size"] / floor).round().astype(int),
        critical_n_features=settings.max_step_size / (START_DENSITY * floor),
    )


def _runs(row: pd.Series) -> str:
    return "one run" if row["runs"] == 1 else f"{row['runs']} runs"


def finding(table: pd.DataFrame) -> str:
    sizes, floors = (table[table["varied"] == key] for key in ("n_features", "min_step_size"))
    fewest, most = sizes.iloc[0], sizes.iloc[-1]
    usual, highest, critical = floors.iloc[0], floors.iloc[-1], table["critical_n_features"].iloc[0]

    def reward(row: pd.Series) -> str:
        return number(row["lifetime_reward"], 3)

    fell = 100 * highest["lifetime_reward"] < CLOSE * usual["lifetime_reward"]
    if highest["stands_for"] <= critical:
        outlook = "and no floor that we ran goes that far"
    elif fell and highest["best_run"] < usual["worst_run"]:
        outlook = "so expect reward to fall at such sizes unless the floor is lowered"
    else:
        outlook = "but these runs show no clear fall there"
    return (
        f"Measured: lifetime reward is {reward(fewest)} with {fewest['n_features']:,} features and "
        f"{reward(most)} with {most['n_features']:,} ({_runs(most)}). "
        f"With {usual['n_features']:,} features it goes from {reward(usual)} to {reward(highest)} "
        f"when the floor η_min is raised until n·η_min is that of {setting(highest['stands_for'])} "
        f"features ({_runs(highest)}). Inferred, not run: beyond {number(critical)} features the "
        f"usual floor alone breaks the bound η, {outlook}."
    )
