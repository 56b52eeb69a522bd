"""Tables of Swift-Sarsa's lifetimes."""

import numpy as np
import pandas as pd

from swiftgq.environments.operant import BEST_REWARD, random_reward
from swiftgq.stats import at_edge, columns, counts, mean_interval, stacked
from swiftgq.studies.swift_sarsa import comparisons
from swiftgq.studies.swift_sarsa.comparisons import CLOSE, PAPER_OPTIMUM, pooled
from swiftgq.studies.swift_sarsa.settings import Lifetime, Settings
from swiftgq.studies.swift_sarsa.simulate import QUANTILES
from swiftgq.verdicts import setting


def _references(settings: Lifetime) -> dict[str, float]:
    random = random_reward(settings.n_action_bits)
    return {"random_reward": random, "paper_optimum": PAPER_OPTIMUM, "best_reward": BEST_REWARD}


def lifetime_rewards(runs: pd.DataFrame, keys: list[str], settings: Lifetime) -> pd.DataFrame:
    """A row for each cell. It is `close` if its mean is close to the paper's optimum."""
    table = pd.DataFrame(
        dict(zip(keys, values, strict=True))
        | counts(cell)
        | columns("lifetime_reward", mean_interval(cell["lifetime_reward"].to_numpy()))
        for values, cell in runs.groupby(keys)
    )
    close = 100 * table["lifetime_reward"] >= CLOSE * PAPER_OPTIMUM
    return table.assign(**_references(settings), close=close)


def heatmaps(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    keys = ["n_features", "step_size_decay", "initial_step_size", "meta_step_size"]
    table = lifetime_rewards(runs, keys, settings)
    bounded = table.assign(max_step_size=settings.max_step_size)
    return table.assign(breaks_bound=comparisons.too_large(bounded))


def assumptions(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    return lifetime_rewards(
        runs.rename(columns={"lambda_": "lambda"}), ["gamma", "lambda"], settings
    )


def choose_fixed_step_size(runs: pd.DataFrame) -> pd.DataFrame:
    best = runs.groupby("alpha")["lifetime_reward"].mean().idxmax()
    return pd.DataFrame([{"alpha": best, "at_edge": at_edge(runs, "alpha", best)}])


def credit(
    swift: pd.DataFrame, baseline: pd.DataFrame, best: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    def curve(quantity: str, series: str, runs: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
        extremes = values.mean(-1), values.min(-1), values.max(-1)
        band = columns("value", mean_interval(values) if quantity == "reward" else extremes)
        labels = {"quantity": quantity, "series": series, "step": runs["step"].iloc[0]}
        return pd.DataFrame(labels | band | counts(runs))

    curves = []
    for quantity in "step_sizes", "weights":
        cues, distractors = (stacked(swift, f"{kind}_{quantity}") for kind in ("cue", "distractor"))
        curves += [curve(quantity, f"cue {i + 1}", swift, cues[:, i]) for i in range(cues.shape[1])]
        for i, quantile in enumerate(QUANTILES):
            name = {0.5: "median", 1: "largest"}.get(quantile, f"{100 * quantile:g}th percentile")
            curves.append(curve(quantity, f"distractors, {name}", swift, distractors[:, i]))
    tuned = best.iloc[0]
    edge = " (grid's edge)" if tuned["at_edge"] else ""
    fixed = f"True Online Sarsa(λ), α = {tuned['alpha']:g}{edge}"
    for series, runs in ("Swift-Sarsa", swift), (fixed, baseline):
        curves.append(curve("reward", series, runs, stacked(runs, "reward")))
    return pd.concat(curves).assign(**_references(settings))


def effects(
    rising: pd.DataFrame,
    corners: pd.DataFrame,
    sizes: pd.DataFrame,
    too_large: pd.DataFrame,
    swift: pd.DataFrame,
) -> pd.DataFrame:
    """A row for each comparison and run. Those that are `judged` make the claim's verdict."""
    losses = comparisons.loss_to_distractors(sizes)
    kept, dropped = (comparisons.gain_from_decay(too_large, reset=keep) for keep in (True, False))
    parts = [
        ("S1", rising, comparisons.slope(rising), "all θ", True),
        ("S2", corners, comparisons.closeness(corners), "θ = {}, α_init = {}", True),
        ("S3", sizes, pooled(losses), "mean", True),
        ("S3", sizes, losses, "α_init = {}", False),
        ("S4", too_large, pooled(kept), "mean, reset kept", True),
        ("S4", too_large, kept, "θ = {}, reset kept", False),
        ("S4", too_large, dropped, "θ = {}, reset dropped", False),
        ("S5", swift, comparisons.lead_of_cues(swift), "at the end of life", True),
    ]
    return pd.concat(
        pd.DataFrame(
            {
                "claim": claim,
                "comparison": label.format(*map(setting, np.ravel(key))),
                "judged": judged,
            }
            | {"run": gains.index, "gain": gains.to_numpy()}
            | columns("mean_gain", mean_interval(gains.to_numpy()))
            | {"diverged_runs": runs["diverged"].sum()}
        )
        for claim, runs, table, label, judged in parts
        for key, gains in table.iterrows()
    )
