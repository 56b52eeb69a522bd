"""The comparisons behind S1 to S5. Each is a table of gains, with a column for each run.

A gain is positive when the claim is true. A config with nothing to compare gives no rows.
"""

import numpy as np
import pandas as pd

from swiftgq.environments.operant import START_DENSITY

PAPER_OPTIMUM = 0.014
CLOSE = 90  # percent of an optimum
UNITS = {
    "S1": "reward gained for each tenfold θ",
    "S2": f"points above {CLOSE}% of the paper's optimum",
    "S3": "reward lost to the extra distractors",
    "S4": "reward gained from step-size decay",
    "S5": "smallest cue weight less largest distractor weight",
}


def too_large(cells: pd.DataFrame) -> pd.Series:
    """Whether the initial step size makes the first steps break the bound η."""
    return START_DENSITY * cells["n_features"] * cells["initial_step_size"] > cells["max_step_size"]


def rewards(runs: pd.DataFrame, *keys: str) -> pd.DataFrame:
    return runs.pivot(index=list(keys), columns="run", values="lifetime_reward")


def _difference(runs: pd.DataFrame, first: pd.Series, second: pd.Series, key: str) -> pd.DataFrame:
    return (rewards(runs[first], key) - rewards(runs[second & ~first], key)).dropna()


def slope(runs: pd.DataFrame) -> pd.DataFrame:
    """S1: the least-squares slope of reward on log₁₀ θ."""
    by_theta = rewards(runs[runs["meta_step_size"] > 0], "meta_step_size")
    if len(by_theta) < 2:
        return pd.DataFrame()
    return pd.DataFrame(np.polyfit(np.log10(by_theta.index), by_theta, 1)[:1])


def closeness(runs: pd.DataFrame, optimum: float = PAPER_OPTIMUM) -> pd.DataFrame:
    """S2: reward as a percentage of the optimum, less `CLOSE`, by θ and initial step size."""
    return 100 * rewards(runs, "meta_step_size", "initial_step_size") / optimum - CLOSE


def loss_to_distractors(runs: pd.DataFrame) -> pd.DataFrame:
    """S3: reward with the fewest features less that with the most, by initial step size."""
    sizes = runs["n_features"]
    return _difference(runs, sizes == sizes.min(), sizes == sizes.max(), "initial_step_size")


def gain_from_decay(runs: pd.DataFrame, *, reset: bool) -> pd.DataFrame:
    """S4: reward with decay less that without, by θ. "Without" may keep the reset or drop it."""
    runs = runs[too_large(runs)]
    decays = runs["step_size_decay"] < 1
    return _difference(runs, decays, runs["reset_when_bounded"] == reset, "meta_step_size")


def lead_of_cues(runs: pd.DataFrame) -> pd.DataFrame:
    """S5: the smallest weight of a cue less the largest of a distractor, at the end of life."""
    return pd.DataFrame([runs["smallest_cue_weight"] - runs["largest_distractor_weight"]])


def pooled(gains: pd.DataFrame) -> pd.DataFrame:
    """Each run's mean over the rows."""
    return gains.mean().to_frame().T.dropna()
