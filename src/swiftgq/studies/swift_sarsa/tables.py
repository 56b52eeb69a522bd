"""Tables of Swift-Sarsa's lifetimes."""

import numpy as np
import pandas as pd

from swiftgq.environments.operant import BEST_REWARD, random_reward
from swiftgq.stats import at_edge, columns, counts, mean_interval, stacked
from swiftgq.studies.swift_sarsa import Settings
from swiftgq.studies.swift_sarsa.simulate import QUANTILES

PAPER_OPTIMUM = 0.014
_HEATMAP = ["n_features", "step_size_decay", "initial_step_size", "meta_step_size"]


def _references(settings: Settings) -> dict[str, float]:
    random = random_reward(settings.n_action_bits)
    return {"random_reward": random, "paper_optimum": PAPER_OPTIMUM, "best_reward": BEST_REWARD}


def _lifetime_rewards(settings: Settings, runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    rows = [
        dict(zip(keys, values, strict=True))
        | counts(cell)
        | columns("lifetime_reward", mean_interval(cell["lifetime_reward"].to_numpy()))
        for values, cell in runs.groupby(keys)
    ]
    return pd.DataFrame(rows).assign(**_references(settings))


def heatmaps(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    return _lifetime_rewards(settings, runs, _HEATMAP)


def swift_sarsa_assumptions(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    runs = runs.rename(columns={"lambda_": "lambda"})
    return _lifetime_rewards(settings, runs, ["gamma", "lambda"])


def choose_fixed_step_size(runs: pd.DataFrame) -> pd.DataFrame:
    best = runs.groupby("initial_step_size")["lifetime_reward"].mean().idxmax()
    return pd.DataFrame(
        [{"initial_step_size": best, "at_edge": at_edge(runs, "initial_step_size", best)}]
    )


def swift_sarsa_credit(
    swift: pd.DataFrame, baseline: pd.DataFrame, best: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    (tuned,) = best.to_dict("records")

    def curve(quantity: str, series: str, runs: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
        band = columns("value", (values.mean(-1), values.min(-1), values.max(-1)))
        labels = {"quantity": quantity, "series": series, "step": runs["step"].iloc[0]}
        return pd.DataFrame(labels | band | counts(runs))

    curves = []
    for quantity in "step_sizes", "weights":
        cues, distractors = (
            stacked(swift, f"cue_{quantity}"),
            stacked(swift, f"distractor_{quantity}"),
        )
        curves += [curve(quantity, f"cue {i + 1}", swift, cues[:, i]) for i in range(cues.shape[1])]
        for i, quantile in enumerate(QUANTILES):
            name = {0.5: "median", 1: "largest"}.get(quantile, f"{100 * quantile:g}th percentile")
            curves.append(curve(quantity, f"distractors, {name}", swift, distractors[:, i]))
    edge = " (grid's edge)" * tuned["at_edge"]
    fixed = f"True Online Sarsa(λ), α = {tuned['initial_step_size']:g}{edge}"
    for series, runs in ("Swift-Sarsa", swift), (fixed, baseline):
        curves.append(curve("reward", series, runs, stacked(runs, "reward")))
    return pd.concat(curves).assign(**_references(settings))
