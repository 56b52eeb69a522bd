"""Tables of the sampled runs, and the exact stability maps."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from swiftgq.domains import domain
from swiftgq.stats import quartiles, stacked, summary, wilson_interval
from swiftgq.studies.divergence import DOMAINS, PAPER_LAMBDA, Settings
from swiftgq.studies.divergence.simulate import schedules

MAP_RATIOS = {"gq_max_eigenvalue_1024th": 1 / 1024, "gq_max_eigenvalue_32nd": 1 / 32}


def _expected(cell: pd.DataFrame, alpha: ArrayLike, beta: ArrayLike = 0) -> np.ndarray:
    """The path of the expected update on the two-state example, by (recorded step, weight)."""
    run, example = cell.iloc[0], domain("two_state")
    objective = example.model.objective(run["sigma"], run["lambda_"])
    path = objective.expected_path(example.initial_weights, run["steps"], alpha, beta)
    return np.where(abs(path) < 1e100, path, np.nan)[run["step"]]


def _curve(cell: pd.DataFrame, quantity: str, values: np.ndarray) -> pd.DataFrame:
    """`values` are by (step, run)."""
    labels = [key for key in ("alpha", "sigma", "lambda_") if key in cell]
    table = summary(cell, {"value": lambda _: values}, labels, x="step", interval=quartiles)
    return table.assign(quantity=quantity).rename(columns={"lambda_": "lambda"})


def two_state_divergence(
    shown: pd.DataFrame, counted: pd.DataFrame, settings: Settings
) -> pd.DataFrame:
    parts = []
    for sigma, cell in shown.groupby("sigma"):
        weights, path = stacked(cell, "weights"), _expected(cell, settings.paper.alpha)
        norms = _curve(cell, "forward_norm", np.linalg.norm(weights, axis=1))
        parts.append(norms.assign(expected=np.linalg.norm(path, axis=1)))
        if sigma == settings.paper.sigma:
            for i in 0, 1:
                weight = _curve(cell, f"weight_{i + 1}", weights[:, i])
                parts.append(weight.assign(expected=path[:, i], first_run=weights[:, i, 0]))

    counted = counted.rename(columns={"lambda_": "lambda", "step": "recorded", "steps": "step"})
    counted["grown"] = counted["growth"] > 0
    for flag in "grown", "diverged":
        labels = ["alpha", "sigma", "lambda", "step"]
        shares = summary(counted, {"value": flag}, labels, interval=wilson_interval)
        shares[["value", "value_low", "value_high"]] *= 100
        parts.append(shares.assign(quantity=f"percent_{flag}"))
    return pd.concat(parts).assign(method="semi-gradient")


def gq_convergence(runs: pd.DataFrame) -> pd.DataFrame:
    labels = ["domain", "lambda_", "alpha", "sigma", "step_size_ratio"]
    changes = ["log10_mspbe_change", "log10_rmsve_change"]
    table = summary(runs, changes, labels, x="step", interval=quartiles)
    return table.rename(columns={"lambda_": "lambda"})


def gq_step_size_order(runs: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    parts = []
    for _, cell in runs.groupby("cell"):
        as_printed = bool(cell["as_printed"].iloc[0])
        rates = schedules(settings.theorem.steps, settings.theorem.first_step_size, as_printed)
        parts.append(
            _curve(cell, "norm", stacked(cell, "norm")).assign(
                method="β/α → 0" if as_printed else "α/β → 0",
                expected=np.linalg.norm(_expected(cell, *rates), axis=1),
            )
        )
    return pd.concat(parts)


def _fractions(settings: Settings) -> np.ndarray:
    return np.arange(settings.map_intervals + 1) / settings.map_intervals


def _eigenvalues(settings: Settings, lambdas: Iterable[float]) -> pd.DataFrame:
    rows = []
    for name, sigma, lambda_ in product(DOMAINS, _fractions(settings), lambdas):
        exact = domain(name).model.objective(sigma, lambda_)
        row = {"domain": name, "sigma": sigma, "lambda": lambda_}
        row["max_eigenvalue"] = exact.max_eigenvalue
        row["max_symmetric_eigenvalue"] = exact.max_symmetric_eigenvalue
        rows.append(row | {key: exact.gq_max_eigenvalue(eta) for key, eta in MAP_RATIOS.items()})
    return pd.DataFrame(rows)


def stability_map(settings: Settings) -> pd.DataFrame:
    return _eigenvalues(settings, np.union1d(_fractions(settings)[:-1], PAPER_LAMBDA))


def at_paper_lambda(settings: Settings) -> pd.DataFrame:
    """The row of the map that the claims read, and publish with their runs."""
    return _eigenvalues(settings, [PAPER_LAMBDA])


def gq_stability(settings: Settings) -> pd.DataFrame:
    rows = []
    for name, sigma, lambda_ in product(DOMAINS, _fractions(settings), (0, 0.5, 0.9, PAPER_LAMBDA)):
        exact = domain(name).model.objective(sigma, lambda_)
        rows += [
            (name, sigma, lambda_, eta, exact.gq_max_eigenvalue(eta), exact.least_step_size_ratio)
            for eta in 2.0 ** np.arange(-14, 3)
        ]
    names = ["domain", "sigma", "lambda", "step_size_ratio", "max_eigenvalue"]
    return pd.DataFrame(rows, columns=[*names, "least_step_size_ratio"])
