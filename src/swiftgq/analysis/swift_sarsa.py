"""Tables of Swift-Sarsa's lifetimes."""

import numpy as np
import pandas as pd

from swiftgq.environments.operant import BEST_REWARD, random_reward
from swiftgq.experiments.operant import QUANTILES
from swiftgq.pipeline.lab import Lab
from swiftgq.stats import at_edge, columns, counts, mean_interval, stacked
from swiftgq.studies import swift_sarsa as study

PAPER_OPTIMUM = 0.014
_HEATMAP = ["n_features", "step_size_decay", "initial_step_size", "meta_step_size"]


def _references(lab: Lab) -> dict[str, float]:
    random = random_reward(lab.config.swift_sarsa.n_action_bits)
    return {"random_reward": random, "paper_optimum": PAPER_OPTIMUM, "best_reward": BEST_REWARD}


def _lifetime_rewards(lab: Lab, runs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    rows = [
        dict(zip(keys, values, strict=True))
        | counts(cell)
        | columns("lifetime_reward", mean_interval(cell["lifetime_reward"].to_numpy()))
        for values, cell in runs.groupby(keys)
    ]
    return pd.DataFrame(rows).assign(**_references(lab))


def swift_sarsa_sensitivity(lab: Lab) -> pd.DataFrame:
    return _lifetime_rewards(lab, lab.runs(study.sensitivity_runs), _HEATMAP)


def swift_sarsa_decay(lab: Lab) -> pd.DataFrame:
    return _lifetime_rewards(lab, lab.runs(study.decay_runs), _HEATMAP)


def swift_sarsa_assumptions(lab: Lab) -> pd.DataFrame:
    runs = lab.runs(study.assumption_runs).rename(columns={"lambda_": "lambda"})
    return _lifetime_rewards(lab, runs, ["gamma", "lambda"])


def choose_fixed_step_size(lab: Lab) -> pd.DataFrame:
    runs = lab.runs(study.baseline_tuning)
    best = runs.groupby("initial_step_size")["lifetime_reward"].mean().idxmax()
    return pd.DataFrame(
        [{"initial_step_size": best, "at_edge": at_edge(runs, "initial_step_size", best)}]
    )


def swift_sarsa_credit(lab: Lab) -> pd.DataFrame:
    swift, baseline = lab.runs(study.credit_runs), lab.runs(study.baseline_runs)
    (tuned,) = lab.chosen(study.FIXED_STEP_SIZE)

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
    return pd.concat(curves).assign(**_references(lab))
