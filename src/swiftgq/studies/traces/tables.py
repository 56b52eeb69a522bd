"""The exact stability of each family of traces, and their tuned value errors."""

from itertools import product

import numpy as np
import pandas as pd

from swiftgq.domains import domain
from swiftgq.stats import geometric_interval, summary
from swiftgq.studies.traces import PAPER_LAMBDA, TRACES, Settings


def trace_stability(settings: Settings) -> pd.DataFrame:
    evenly = np.arange(settings.map_intervals + 1) / settings.map_intervals
    lambdas = np.union1d(evenly, PAPER_LAMBDA)
    rows = [
        (name, trace, lambda_, domain(name).model.objective(0, lambda_, trace).max_eigenvalue)
        for name, trace, lambda_ in product(("two_state", "baird"), TRACES, lambdas)
    ]
    return pd.DataFrame(rows, columns=["domain", "trace", "lambda", "max_eigenvalue"])


def off_policy_baselines(runs: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    point = ["domain", "trace", "sigma", "lambda_"]
    labels = [*point, "alpha", "step_size_ratio", "initial_rmsve"]
    table = summary(runs, ["rmsve", "final_rmsve"], labels, interval=geometric_interval)
    return table.merge(best[[*point, "at_edge"]]).rename(columns={"lambda_": "lambda"})
