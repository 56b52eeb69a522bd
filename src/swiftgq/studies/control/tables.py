"""Returns by step size, and each algorithm's paired gain over Swift-Sarsa."""

import pandas as pd

from swiftgq.stats import columns, counts, mean_interval, summary
from swiftgq.verdicts import HOLDS, judge

SWIFT = "swift_sarsa"
CELL = ["task", "algorithm", "step_size"]


def gains(runs: pd.DataFrame, score: str) -> pd.DataFrame:
    """Over Swift-Sarsa, averaged over step sizes. `beats_swift` is 1 if the gain is surely above 0
    and −1 if it is surely below, allowing for all the comparisons in the table."""
    scores = runs.pivot_table(score, index="run", columns=["task", "algorithm"])
    comparisons = sum(algorithm != SWIFT for _, algorithm in scores.columns)
    rows = []
    for (task, algorithm), own in runs.groupby(["task", "algorithm"], sort=False):
        gain = (scores[task, algorithm] - scores[task, SWIFT]).to_numpy()
        row = {"task": task, "algorithm": algorithm, "beats_swift": 0}
        for sign in 1, -1:
            if (
                judge(sign * gain).outcome == HOLDS
                and mean_interval(sign * gain, comparisons)[1] > 0
            ):
                row["beats_swift"] = sign
        rows.append(row | counts(own) | columns("gain", mean_interval(gain)))
    return pd.DataFrame(rows)


def control_sensitivity(
    runs: pd.DataFrame, best: pd.DataFrame, ablations: pd.DataFrame
) -> pd.DataFrame:
    """By `part`: each `step_size`; the `tuned` one, and its `last_quarter`; each `ablation`."""
    everything = pd.concat([runs, ablations[ablations["algorithm"] != SWIFT]])
    selected = runs.merge(best[[*CELL, "at_edge"]])
    parts = {"step_size": summary(everything, {"return": "score"}, by=CELL)}
    for part, score in ("tuned", "score"), ("last_quarter", "final_score"):
        returns = summary(selected, {"return": score}, by=[*CELL, "at_edge"])
        parts[part] = returns.merge(gains(selected, score))
    parts["ablation"] = gains(ablations, "score").query("algorithm != @SWIFT")
    return pd.concat(parts, names=["part"])
