"""Selection, learning curves and the error against σ, on the prediction domains."""

import math

import numpy as np
import pandas as pd

from swiftgq.stats import best_of, geometric_interval, logarithm, summary
from swiftgq.studies.prediction import CRITERIA, Settings

METHOD = ["domain", "lambda_", "gradient"]
TUNED = ["alpha", "step_size_ratio"]
LABELS = ["domain", "lambda_", "sigma", *TUNED, "criterion"]
EDGES = ["alpha_at_edge", "step_size_ratio_at_edge", "sigma_at_edge"]


def _at_edge(value: float, grid: list[float]) -> bool:
    """Whether a value is at or past an end of a grid of several. The second stage can go past."""
    tried = [x for x in grid if x > 0]
    return len(tried) > 1 and value > 0 and not min(tried) < value < max(tried)


def choose_step_sizes(runs: pd.DataFrame) -> pd.DataFrame:
    """The best α and η for each domain, λ, method, σ and criterion."""
    runs, groups = runs.assign(gradient=runs["step_size_ratio"] > 0), [*METHOD, "sigma"]
    best = pd.concat(
        best_of(runs, TUNED, minimise=name, by=groups, geometric=True).assign(criterion=name)
        for name in CRITERIA
    )
    return best[[*groups, *TUNED, "criterion", "tuning_score"]].reset_index(drop=True)


def choose_sigmas(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """The step sizes of the σ that are `compared`, which are both ends and the best between them,
    and of at most ten more to plot."""
    best, sigmas = choose_step_sizes(runs), settings.dynamic_sigmas
    ends = best["sigma"].isin([0, 1])
    selected = best[~ends].groupby([*METHOD, "criterion"])["tuning_score"].idxmin()
    best["compared"] = ends | best.index.isin(selected)
    for key in TUNED:
        grids = (getattr(settings.problem(domain), f"{key}s") for domain in best["domain"])
        best[f"{key}_at_edge"] = list(map(_at_edge, best[key], grids))
    best["sigma_at_edge"] = ~ends & best["sigma"].map(lambda sigma: _at_edge(sigma, sigmas))
    stride = math.ceil(len(sigmas) / 10)
    return best[best["compared"] | best["sigma"].isin(sigmas[stride - 1 :: stride])]


def curves(runs: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    values = {"mspbe": "mspbe", "geometric_mspbe": "mspbe"}
    values |= {"rmsve": "rmsve", "geometric_rmsve": "rmsve"}
    rules = dict.fromkeys(["geometric_mspbe", "geometric_rmsve"], geometric_interval)
    table = summary(runs, values, LABELS, x="step", interval=rules).merge(best[LABELS + EDGES])
    table = table.sort_values(["domain", "sigma", "step"])
    return table.drop(columns="criterion").rename(columns={"lambda_": "lambda"})


def _with_ratio(runs: pd.DataFrame) -> pd.DataFrame:
    """Each run's score, as a multiple of that of the same run at the better end."""
    parts = []
    for _, reading in runs.groupby(["domain", "lambda_", "criterion"]):
        logs = reading.pivot(index="run", columns="sigma", values="score").transform(logarithm)
        better_end = logs[logs[[0.0, 1.0]].mean().idxmin()]
        excess = logarithm(reading["score"]) - reading["run"].map(better_end)
        parts.append(reading.assign(ratio=np.exp(excess.clip(upper=700))))
    return pd.concat(parts)


def mspbe_by_sigma(
    compared: pd.DataFrame, others: pd.DataFrame, best: pd.DataFrame
) -> pd.DataFrame:
    runs = pd.concat([_with_ratio(compared), _with_ratio(others).query("0 < sigma < 1")])
    table = summary(runs, {"mspbe": "score", "ratio": "ratio"}, LABELS, interval=geometric_interval)
    table = table.merge(best[[*LABELS, *EDGES, "compared"]])
    table = table.sort_values(["domain", "lambda_", "criterion", "sigma"])
    return table.rename(columns={"lambda_": "lambda"})
