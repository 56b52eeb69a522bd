"""Selection, learning curves and the error against σ, on the prediction domains."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from swiftgq.stats import columns, counts, mean_interval, stacked
from swiftgq.studies.prediction import CRITERIA, Settings, plotted_sigmas

PROBLEM = ["domain", "lambda_"]
_CELL = [*PROBLEM, "sigma", "alpha", "step_size_ratio"]
LEAST_ERROR = 1e-100  # a smaller error counts as this, so that it has a logarithm


def logarithm(errors: Any) -> np.ndarray:
    return np.log(np.maximum(np.asarray(errors, float), LEAST_ERROR))


def geometric_mean(errors: np.ndarray) -> np.ndarray:
    """With its interval. Errors differ between runs by factors, so they are averaged as such."""
    return np.exp(np.clip(mean_interval(logarithm(errors)), -700, 700))


def beyond(value: float, tried: list[float]) -> bool:
    """Whether a value is at or past an end of a grid of several. 0 is a real limit, and no end."""
    return len(tried) > 1 and value > 0 and not min(tried) < value < max(tried)


def winners(runs: pd.DataFrame, score: str, within: list[str], over: list[str]) -> pd.DataFrame:
    """For each group `within`, the values of `over` whose `score` has the least geometric mean."""
    scores = runs[within + over].assign(score=logarithm(runs[score]))
    means = scores.groupby(within + over, as_index=False)["score"].mean()
    return means.loc[means.groupby(within)["score"].idxmin()]


def runs_of(runs: pd.DataFrame, chosen: Mapping[Any, Any]) -> pd.DataFrame:
    """The runs of one row of a choice."""
    return runs[np.logical_and.reduce([runs[key].to_numpy() == chosen[key] for key in _CELL])]


def choose_step_sizes(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The best α and η for each domain, λ, σ and criterion."""
    best = pd.concat(
        winners(runs, criterion, _CELL[:3], _CELL[3:]).assign(criterion=criterion)
        for criterion in CRITERIA
    )
    for name in "alpha", "step_size_ratio":
        best[f"{name}_at_edge"] = [
            beyond(value, getattr(getattr(settings, domain), f"{name}s"))
            for domain, value in zip(best["domain"], best[name], strict=True)
        ]
    return best.reset_index(drop=True)


def choose_sigmas(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The step sizes of the σ to plot, and of those `compared`: the ends and the best between."""
    best = choose_step_sizes(runs, settings)
    ends = best["sigma"].isin([0, 1])
    selected = best[~ends].groupby([*PROBLEM, "criterion"])["score"].idxmin()
    best["compared"] = ends | best.index.isin(selected)
    best["sigma_at_edge"] = [
        0 < s < 1 and beyond(s, settings.dynamic_sigmas) for s in best["sigma"]
    ]
    return best[best["compared"] | best["sigma"].isin(plotted_sigmas(settings))]


def choose_as_printed(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    best = choose_step_sizes(runs, settings).query("criterion == 'mean_mspbe'")
    middle = settings.dynamic_sigmas[len(settings.dynamic_sigmas) // 2]
    rows = (best.assign(sigma=s, compared=True, sigma_at_edge=False) for s in (0.0, middle, 1.0))
    return pd.concat(rows).sort_values(["domain", "sigma"])


def _labels(chosen: Mapping[Any, Any]) -> dict[str, Any]:
    return {key.rstrip("_"): value for key, value in chosen.items() if key != "score"}


def curves(runs: pd.DataFrame, best: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    parts = []
    for chosen in best.query("compared and criterion == 'mean_mspbe'").to_dict("records"):
        if chosen["lambda_"] == getattr(settings, chosen["domain"]).lambda_:
            cell = runs_of(runs, chosen)
            part = _labels(chosen) | {"step": cell["step"].iloc[0]} | counts(cell)
            for name in "mspbe", "rmsve":
                part |= columns(name, mean_interval(stacked(cell, name)))
                part |= columns(f"geometric_{name}", geometric_mean(stacked(cell, name)))
            parts.append(pd.DataFrame(part))
    return pd.concat(parts).drop(columns=["criterion", "compared"])


def by_sigma(runs: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for _, group in best.groupby([*PROBLEM, "criterion"]):
        chosen = group.sort_values("sigma").to_dict("records")
        cells = [runs_of(runs, row) for row in chosen]
        logs = [logarithm(cell[chosen[0]["criterion"]]) for cell in cells]
        better_end = min(logs[0], logs[-1], key=np.mean)
        rows += [
            _labels(row)
            | {"mspbe": np.exp(log.mean())}
            | columns("ratio", np.exp(np.clip(mean_interval(log - better_end), -700, 700)))
            | counts(cell)
            for row, cell, log in zip(chosen, cells, logs, strict=True)
        ]
    return pd.DataFrame(rows)
