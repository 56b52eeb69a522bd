"""Tables of the divergence demonstrations, and the exact stability maps."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from swiftgq.stats import columns, counts, stacked
from swiftgq.studies.divergence import DOMAINS, PAPER_LAMBDA, Settings
from swiftgq.studies.divergence.simulate import schedules
from swiftgq.studies.prediction.simulate import problem

GQ_LAMBDAS = (0, 0.5, 0.9, PAPER_LAMBDA)
GQ_RATIOS = 2.0 ** np.arange(-14, 3)


def _labels(cell: pd.DataFrame, quantity: str) -> dict[str, Any]:
    first = cell.iloc[0]
    if "as_printed" in first:
        method = {"method": "β/α → 0" if first["as_printed"] else "α/β → 0"}
    else:
        is_gq = first.get("step_size_ratio", 0) > 0
        method = {"method": "GQ" if is_gq else "semi-gradient", "alpha": first["alpha"]}
    return method | {"sigma": first["sigma"], "lambda": first["lambda_"], "quantity": quantity}


def _median(name: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return columns(name, np.quantile(values, [0.5, 0.25, 0.75], axis=-1))


def _curve(cell: pd.DataFrame, quantity: str, values: np.ndarray) -> pd.DataFrame:
    step = {"step": cell["step"].iloc[0]}
    return pd.DataFrame(_labels(cell, quantity) | counts(cell) | step | _median("value", values))


def _components(cell: pd.DataFrame) -> list[pd.DataFrame]:
    by_weight = stacked(cell, "weights").swapaxes(0, 1)
    return [_curve(cell, f"weight_{i}", values) for i, values in enumerate(by_weight, 1)]


def _norm(cell: pd.DataFrame, quantity: str = "norm") -> pd.DataFrame:
    return _curve(cell, quantity, np.linalg.norm(stacked(cell, "weights"), axis=1))


def _expected(cell: pd.DataFrame, alpha: Any, beta: Any = 0) -> np.ndarray:
    """The exact path of the expected update, at the cell's recorded steps, by (weight, step)."""
    first = cell.iloc[0]
    (_, start), model = problem(first["domain"])
    objective = model.objective(first["sigma"], first["lambda_"])
    path = objective.expected_path(start, first["steps"], alpha, beta)
    return np.where(abs(path) < 1e100, path, np.nan)[first["step"]].T


def two_state_divergence(
    shown: pd.DataFrame, counted: pd.DataFrame, compared: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    parts = []
    for sigma, cell in shown.groupby("sigma"):
        path = _expected(cell, settings.paper.alpha)
        parts.append(_norm(cell, "forward_norm").assign(expected=np.linalg.norm(path, axis=0)))
        if sigma == settings.paper.sigma:
            parts += [c.assign(expected=x) for c, x in zip(_components(cell), path, strict=True)]
    for _, cell in counted.groupby(["alpha", "sigma"]):
        for name, flags in ("grown", cell["growth"] > 0), ("diverged", cell["diverged"]):
            share = {"step": cell["steps"].iloc[0], "value": 100 * flags.mean()}
            parts.append(pd.DataFrame([_labels(cell, f"percent_{name}") | counts(cell) | share]))
    return pd.concat(parts + [_norm(cell) for _, cell in compared.groupby("cell")])


def baird_divergence(runs: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for _, cell in runs.groupby("cell"):
        parts += [*_components(cell), _curve(cell, "mspbe", stacked(cell, "mspbe"))]
    return pd.concat(parts)


def gq_convergence(runs: pd.DataFrame) -> pd.DataFrame:
    keys = ["domain", "lambda", "alpha", "sigma", "step_size_ratio"]
    return pd.DataFrame(
        dict(zip(keys, values, strict=True))
        | _median("log10_mspbe_change", cell["mspbe_growth"].to_numpy())
        | counts(cell)
        for values, cell in runs.rename(columns={"lambda_": "lambda"}).groupby(keys, sort=False)
    )


def gq_step_size_order(runs: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for _, cell in runs.groupby("cell"):
        rates = schedules(*cell[["steps", "first_step_size", "as_printed"]].iloc[0])
        parts.append(_norm(cell).assign(expected=np.linalg.norm(_expected(cell, *rates), axis=0)))
    return pd.concat(parts)


def _fractions(settings: Settings) -> np.ndarray:
    return np.arange(settings.map_intervals + 1) / settings.map_intervals


def stability_map(settings: Settings) -> pd.DataFrame:
    sigmas, rows = _fractions(settings), []
    for name, sigma, lambda_ in product(DOMAINS, sigmas, np.union1d(sigmas[:-1], PAPER_LAMBDA)):
        exact = problem(name)[1].objective(sigma, lambda_)
        rows.append((name, sigma, lambda_, exact.max_eigenvalue, exact.max_symmetric_eigenvalue))
    names = ["domain", "sigma", "lambda", "max_eigenvalue", "max_symmetric_eigenvalue"]
    return pd.DataFrame(rows, columns=names)


def gq_stability(settings: Settings) -> pd.DataFrame:
    rows = []
    for name, sigma, lambda_ in product(DOMAINS, _fractions(settings), GQ_LAMBDAS):
        exact = problem(name)[1].objective(sigma, lambda_)
        rows += [
            (name, sigma, lambda_, eta, exact.gq_max_eigenvalue(eta), exact.least_step_size_ratio)
            for eta in GQ_RATIOS
        ]
    names = ["domain", "sigma", "lambda", "step_size_ratio", "max_eigenvalue"]
    return pd.DataFrame(rows, columns=[*names, "least_step_size_ratio"])
