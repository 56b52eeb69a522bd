"""The exact stability of each family of traces, and their tuned value errors."""

from itertools import product

import numpy as np
import pandas as pd

from swiftgq.stats import columns, counts
from swiftgq.studies.prediction import PAPER_LAMBDA
from swiftgq.studies.prediction.simulate import problem
from swiftgq.studies.prediction.tables import beyond, geometric_mean, winners
from swiftgq.studies.traces import ALGORITHM, TRACES, TUNED, Settings

_ROW = ["domain", *ALGORITHM]


def stability(settings: Settings) -> pd.DataFrame:
    lambdas = np.union1d(
        np.arange(settings.map_intervals + 1) / settings.map_intervals, PAPER_LAMBDA
    )
    rows = [
        (name, trace, lambda_, problem(name)[1].objective(0, lambda_, trace).max_eigenvalue)
        for name, trace, lambda_ in product(("two_state", "baird"), TRACES, lambdas)
    ]
    return pd.DataFrame(rows, columns=["domain", "trace", "lambda", "max_eigenvalue"])


def choose(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """α = 0, η = 0, λ = 0 and λ = 1 are real limits, and no edges."""
    best = winners(runs, "rmsve", _ROW, TUNED)
    best["at_edge"] = [
        beyond(alpha, [0, *settings.alphas])
        or beyond(eta, settings.step_size_ratios)
        or (lambda_ < 1 and beyond(lambda_, settings.lambdas))
        for lambda_, alpha, eta in best[TUNED].to_numpy()
    ]
    return best


def baselines(runs: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    rows = [
        cell[[*_ROW, *TUNED, "initial_rmsve"]].iloc[0].to_dict()
        | columns("rmsve", geometric_mean(cell["rmsve"].to_numpy()))
        | columns("final_rmsve", geometric_mean(cell["final_rmsve"].to_numpy()))
        | counts(cell)
        for _, cell in runs.groupby("cell")
    ]
    table = pd.DataFrame(rows).merge(best[[*_ROW, "at_edge"]], on=_ROW)
    return table.rename(columns={"lambda_": "lambda"})
