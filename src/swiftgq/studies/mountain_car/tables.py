"""Selection, curves and case tables on Mountain Car."""

from typing import Any

import numpy as np
import pandas as pd

from swiftgq.stats import at_edge, by_cell, columns, counts, mean_interval, stacked
from swiftgq.studies.mountain_car import Settings, cases
from swiftgq.studies.mountain_car import variants as planned_variants

_CELL = ["alpha", "n_features"]
CASE_NAMES = ("case_i", "case_ii", "case_iii")


def scored(runs: pd.DataFrame) -> pd.DataFrame:
    """Runs with their `score`, the mean return, and `spread`: a run's part in the variance across
    its cell's runs, averaged over episodes. The mean of a cell's spreads is that variance."""
    n = runs["run"].nunique()
    scores, spreads = [], []
    for returns in np.stack(runs["returns"].to_list()).reshape(len(runs) // n, n, -1):
        scores.append(returns.mean(1))
        spreads.append(
            ((returns - returns.mean(0)) ** 2).mean(1) * (n / (n - 1) if n > 1 else np.nan)
        )
    return runs.assign(score=np.ravel(scores), spread=np.ravel(spreads))


def choose_ratios(runs: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (alpha, n_features), tried in scored(runs).groupby(_CELL):
        best = tried.groupby("step_size_ratio")["score"].mean().idxmax()
        rows.append((alpha, n_features, best, at_edge(tried, "step_size_ratio", best)))
    return pd.DataFrame(rows, columns=[*_CELL, "step_size_ratio", "ratio_at_edge"])


def choose_sigmas(runs: pd.DataFrame, ratios: pd.DataFrame) -> pd.DataFrame:
    runs = scored(runs)
    means = runs.groupby(["alpha", "sigma"])[["score", "spread", "diverged"]].mean()
    rows = []
    for row in ratios.to_dict("records"):
        tried = means.loc[row["alpha"]]
        steadiest = tried.sort_values(["diverged", "spread"]).index[0]  # diverged runs are constant
        best = {"best_return": tried["score"].idxmax(), "least_variance": steadiest}
        edges = {f"{name}_at_edge": at_edge(runs, "sigma", sigma) for name, sigma in best.items()}
        rows.append(row | best | edges)
    return pd.DataFrame(rows)


def _labels(cell: pd.DataFrame, choices: list[dict[str, Any]], choice: str) -> dict[str, Any]:
    labels = {name: cell[name].iloc[0] for name in (*_CELL, "step_size_ratio", "sigma")}
    (chosen,) = (row for row in choices if row["alpha"] == labels["alpha"])
    labels["ratio_at_edge"] = chosen["ratio_at_edge"]
    labels["sigma_at_edge"] = labels["sigma"] == chosen[choice] and chosen[f"{choice}_at_edge"]
    return labels | counts(cell)


def mountain_car_returns(
    runs: pd.DataFrame, sigmas: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    choices, parts = sigmas.to_dict("records"), []
    episodes = {"episode": np.arange(settings.episodes) + 1}
    for _, cell in runs.groupby("cell"):
        band = columns("return", mean_interval(stacked(cell, "returns")))
        parts.append(pd.DataFrame(_labels(cell, choices, "best_return") | episodes | band))
    return pd.concat(parts)


def mountain_car_variance(runs: pd.DataFrame, sigmas: pd.DataFrame) -> pd.DataFrame:
    """A row without an episode holds the mean over episodes."""
    choices, parts = sigmas.to_dict("records"), []
    shown = {row["alpha"]: (0, row["least_variance"], 1) for row in choices}
    for (alpha, sigma), cell in scored(runs).groupby(["alpha", "sigma"]):
        labels = _labels(cell, choices, "least_variance") | {"episode": None}
        overall = columns("variance", mean_interval(cell["spread"].to_numpy()))
        parts.append(pd.DataFrame([labels | overall]))
        if sigma in shown[alpha]:
            variance = pd.DataFrame(stacked(cell, "returns")).var(axis=1)
            parts.append(
                pd.DataFrame(labels | {"episode": variance.index + 1, "variance": variance})
            )
    return pd.concat(parts)


def variants(runs: pd.DataFrame, ratios: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The scored runs of the assumption sweep, each with its `variant` number and `group`."""
    runs = scored(runs)
    groups = np.array([group for group, _ in planned_variants(settings, ratios.to_dict("records"))])
    variant = runs["cell"] // runs["sigma"].nunique()
    return runs.assign(variant=variant, group=groups[variant])


def mountain_car_assumptions(
    runs: pd.DataFrame, ratios: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    keys = ["group", *_CELL, "step_size_ratio", "exploration_rate", "hashed", "sigma"]
    return pd.DataFrame(
        cell[keys].iloc[0].to_dict()
        | counts(cell)
        | columns("return", mean_interval(cell["score"].to_numpy()))
        for _, cell in variants(runs, ratios, settings).groupby("cell")
    )


def _against_chance(prefix: str, null: np.ndarray, observed: float) -> dict[str, float]:
    low, high = np.quantile(null, [0.025, 0.975])
    found = {"chance": null.mean(), "chance_low": low, "chance_high": high}
    return {prefix + k: v for k, v in (found | {"p_value": cases.p_value(null, observed)}).items()}


def case_rows(
    scores: np.ndarray,
    rng: np.random.Generator,
    resamples: int = cases.RESAMPLES,
    permutations: int = cases.PERMUTATIONS,
) -> list[dict[str, float]]:
    """For scores by (cell, σ, run): a row for each cell and then the overall row.

    `lead` is case I's share less the larger of the other two.
    """
    means = scores.mean(-1)
    observed, resampled = cases.shares(means), cases.bootstrap(scores, rng, resamples)
    null = cases.chance(means, rng, permutations)
    rows = []
    for chosen in [*np.arange(len(scores))[:, None], np.arange(len(scores))]:
        draws = np.vstack([observed[chosen].mean(0), resampled[:, chosen].mean(1)])
        draws = np.column_stack([draws, draws[:, 0] - draws[:, 1:].max(1)])
        ends = np.quantile(draws[1:], [0.025, 0.975], axis=0) * (
            1 if np.ptp(scores, axis=-1).any() else np.nan
        )
        row: dict[str, Any] = {}
        for i, name in enumerate((*CASE_NAMES, "lead")):
            row |= columns(name, (draws[0, i], *ends[:, i]))
        rows.append(row | _against_chance("", null[:, chosen].mean(1), row["case_i"]))
    return rows


def case_statistics(runs: pd.DataFrame, ratios: pd.DataFrame, seed: int) -> pd.DataFrame:
    runs, choices = scored(runs), ratios.to_dict("records")
    rng = np.random.default_rng(seed)
    scores = by_cell(runs, "score").reshape(len(choices), runs["sigma"].nunique(), -1)
    groups = [*(cell for _, cell in runs.groupby(_CELL)), runs]
    # The paper's scores are not published, but without ties only their ranks matter.
    null = cases.chance(np.tile(np.arange(cases.PAPER_SIGMAS), (len(cases.PAPER), 1)), rng)
    rows = []
    for choice, ours, group in zip([*choices, {}], case_rows(scores, rng), groups, strict=True):
        row = choice | ours | counts(group)
        paper = (
            cases.PAPER.get((choice["alpha"], choice["n_features"]))
            if choice
            else cases.PAPER_OVERALL
        )
        if paper:
            row |= {f"paper_{name}": share for name, share in zip(CASE_NAMES, paper, strict=True)}
            row |= _against_chance("paper_", null[:, 0] if choice else null.mean(1), paper[0])
        rows.append(row)
    return pd.DataFrame(rows)
