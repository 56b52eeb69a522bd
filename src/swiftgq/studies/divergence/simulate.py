"""Runs that follow the weights, to see whether they grow or settle."""

from typing import Any

import numpy as np

from swiftgq.run.forward import forward_view, lookahead
from swiftgq.seeds import Seed
from swiftgq.studies.prediction.simulate import learn, problem

BLOWN_UP = 1e6  # the ‖θ‖ beyond which a run of the forward view has diverged
POINTS = 101  # of a curve


def _decades(after: float, before: float) -> float:
    return float(np.log10(max(after, 1e-100) / max(before, 1e-100)))


def _recorded(steps: int) -> np.ndarray:
    return np.linspace(0, steps, POINTS).astype(int)


def _result(step: np.ndarray, weights: np.ndarray, diverged: bool) -> dict[str, Any]:
    """Growth is in powers of ten: over the whole run, and over its last half."""
    first, middle, last = np.linalg.norm(weights[[0, POINTS // 2, -1]], axis=1)
    growth = {"growth": _decades(last, first), "late_growth": _decades(last, middle)}
    return {"diverged": diverged, "step": step, "weights": weights} | growth


def forward(
    seed: Seed, *, domain: str, steps: int, lambda_: float, alpha: float, sigma: float
) -> dict[str, Any]:
    """The semi-gradient method as the paper runs it, by Eq. 10."""
    (process, start), _ = problem(domain)
    sample = process.sample(steps + lookahead(process.gamma, lambda_), seed.generator(0))
    rates = {"gamma": process.gamma, "lambda_": lambda_, "sigma": sigma, "alpha": alpha}
    path, step = forward_view(sample, start, steps, **rates), _recorded(steps)
    return _result(step, path[step], bool((path**2).sum(1).max() > BLOWN_UP**2))


def constant(
    seed: Seed,
    *,
    domain: str,
    steps: int,
    lambda_: float,
    alpha: float,
    step_size_ratio: float,
    sigma: float,
) -> dict[str, Any]:
    """GQ with constant step sizes. A ratio of 0 is the semi-gradient method's backward view."""
    step, beta = _recorded(steps), alpha * step_size_ratio
    weights, diverged = learn(seed, domain, step, lambda_, sigma, alpha, beta)
    mspbe = problem(domain)[1].objective(sigma, lambda_).mspbe(weights)
    errors = {"mspbe": mspbe, "mspbe_growth": _decades(mspbe[-1], mspbe[0])}
    return _result(step, weights, diverged) | errors


def schedules(steps: int, first: float, as_printed: bool) -> tuple[np.ndarray, np.ndarray]:
    """α and β for each step. Both meet the paper's Assumption 1; as printed, β/α → 0."""
    time = 1 + np.arange(steps) / 100
    larger, smaller = first / time**0.6, first / time
    return (larger, smaller) if as_printed else (smaller, larger)


def decreasing(
    seed: Seed,
    *,
    domain: str,
    steps: int,
    lambda_: float,
    sigma: float,
    first_step_size: float,
    as_printed: bool,
) -> dict[str, Any]:
    """GQ with Theorem 1's step sizes, or with their order reversed."""
    step, rates = _recorded(steps), schedules(steps, first_step_size, as_printed)
    return _result(step, *learn(seed, domain, step, lambda_, sigma, *rates))
