"""Tables of Swift-Sarsa's lifetimes."""

import numpy as np
import pandas as pd

from swiftgq import OperantConditioning
from swiftgq.stats import columns, counts, stacked, summary
from swiftgq.studies.swift_sarsa.settings import Settings

PAPER_OPTIMUM = 0.014
CLOSE = 90  # percent of an optimum
_CELL = ["n_features", "initial_step_size", "meta_step_size"]


def breaks_bound(cells: pd.DataFrame, settings: Settings) -> pd.Series:
    """Whether the initial step size is too large: the first steps break the bound η."""
    n_active = OperantConditioning.start_density * cells["n_features"]
    return n_active * cells["initial_step_size"] > settings.max_step_size


def _with_references(table: pd.DataFrame, s: Settings) -> pd.DataFrame:
    task = OperantConditioning(s.n_features[0], s.n_cues, s.n_action_bits)
    return table.assign(
        random_reward=task.random_reward, paper_optimum=PAPER_OPTIMUM, best_reward=task.best_reward
    )


def _lifetime_rewards(runs: pd.DataFrame, keys: list[str], settings: Settings) -> pd.DataFrame:
    table = summary(runs, "lifetime_reward", keys).sort_values(keys, ignore_index=True)
    close = 100 * table["lifetime_reward"] >= CLOSE * PAPER_OPTIMUM
    return _with_references(table, settings).assign(close=close)


def heatmaps(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    keys = ["n_features", "step_size_decay", "initial_step_size", "meta_step_size"]
    table = _lifetime_rewards(runs, keys, settings)
    return table.assign(breaks_bound=breaks_bound(table, settings))


def bounded_cells(runs: pd.DataFrame) -> pd.DataFrame:
    """The cells in which some run reached the bound η, and those of the largest initial step size,
    so that there are always some."""
    largest = runs["initial_step_size"] == runs["initial_step_size"].max()
    return runs.loc[(runs["bounded_steps"] > 0) | largest, _CELL].drop_duplicates()


def decay(usual: pd.DataFrame, bounded: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """A run that never reaches the bound is the same at every decay."""
    unbounded = usual[~usual.set_index(_CELL).index.isin(bounded.set_index(_CELL).index)]
    copies = [unbounded.assign(step_size_decay=d) for d in settings.decay.step_size_decays]
    return heatmaps(pd.concat([bounded, *copies]), settings)


def assumptions(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    runs = runs.rename(columns={"lambda_": "lambda"})
    return _lifetime_rewards(runs, ["gamma", "lambda"], settings)


def credit(
    swift: pd.DataFrame, baseline: pd.DataFrame, best: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    """Means over the runs, with the runs' range as their band."""

    def curve(quantity: str, series: str, runs: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
        labels = {"quantity": quantity, "series": series, "step": runs["step"].iloc[0]}
        band = columns("value", (values.mean(-1), values.min(-1), values.max(-1)))
        return pd.DataFrame(labels | band | counts(runs))

    curves = []
    for quantity in "step_sizes", "weights":
        cues, others = (stacked(swift, f"{kind}_{quantity}") for kind in ("cue", "distractor"))
        for i in range(settings.n_cues):
            curves.append(curve(quantity, f"cue {i + 1}", swift, cues[:, i]))
        for i, name in enumerate(["median", "largest"]):
            curves.append(curve(quantity, f"distractors, {name}", swift, others[:, i]))

    alpha, at_edge = best[["alpha", "at_edge"]].iloc[0]
    fixed = f"True Online Sarsa(λ), α = {alpha:g}" + (" (grid's edge)" if at_edge else "")
    for name, runs in ("Swift-Sarsa", swift), (fixed, baseline):
        curves.append(curve("reward", name, runs, stacked(runs, "reward")))
    return _with_references(pd.concat(curves, ignore_index=True), settings)
