"""Tables of the divergence demonstrations, and the exact stability map."""

import numpy as np
import pandas as pd

from swiftgq.environments.domains import DOMAINS
from swiftgq.exact import LinearModel
from swiftgq.stats import columns, counts, stacked
from swiftgq.studies.divergence import PAPER_LAMBDA, Settings


def _labels(cell: pd.DataFrame, quantity: str) -> dict[str, object]:
    first = cell.iloc[0]
    method = "GQ" if first["step_size_ratio"] else "semi-gradient"
    settings = {"sigma": first["sigma"], "lambda": first["lambda_"], "alpha": first["alpha"]}
    return {"method": method, **settings, "quantity": quantity, **counts(cell)}


def _curve(cell: pd.DataFrame, quantity: str, values: np.ndarray) -> pd.DataFrame:
    band = columns("value", np.quantile(values, [0.5, 0.05, 0.95], axis=-1))
    return pd.DataFrame(_labels(cell, quantity) | {"step": cell["step"].iloc[0]} | band)


def _components(cell: pd.DataFrame, weights: np.ndarray) -> list[pd.DataFrame]:
    return [_curve(cell, f"weight_{i + 1}", weights[:, i]) for i in range(weights.shape[1])]


def two_state_divergence(
    shown: pd.DataFrame, counted: pd.DataFrame, compared: pd.DataFrame
) -> pd.DataFrame:
    parts = _components(shown, abs(stacked(shown, "weights")))
    for _, cell in counted.groupby(["alpha", "sigma"]):
        share = {"step": cell["steps"].iloc[0], "value": 100 * cell["diverged"].mean()}
        parts.append(pd.DataFrame([_labels(cell, "percent_diverged") | share]))
    for _, cell in compared.groupby("cell"):
        parts.append(_curve(cell, "norm", np.linalg.norm(stacked(cell, "weights"), axis=1)))
    return pd.concat(parts)


def baird_divergence(runs: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for _, cell in runs.groupby("cell"):
        parts += [
            *_components(cell, stacked(cell, "weights")),
            _curve(cell, "mspbe", stacked(cell, "mspbe")),
        ]
    return pd.concat(parts)


def stability_map(settings: Settings) -> pd.DataFrame:
    n = settings.map_intervals
    sigmas = np.arange(n + 1) / n
    lambdas = np.union1d(sigmas[:-1], PAPER_LAMBDA)
    rows = []
    for name in "two_state", "baird":
        model = LinearModel(DOMAINS[name]().process)
        rows += [
            (name, s, x, model.objective(s, x).max_eigenvalue) for s in sigmas for x in lambdas
        ]
    return pd.DataFrame(rows, columns=["domain", "sigma", "lambda", "max_eigenvalue"])
