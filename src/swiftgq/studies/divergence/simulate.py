"""Runs that follow the weights, to see whether they grow or settle.

Every reward is 0, so the true values are too. A change is in powers of ten, from a run's start.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from swiftgq import Experience, GQSigmaLambda, Transitions, domains, follow
from swiftgq.seeds import Seed
from swiftgq.studies.divergence.forward import forward_view, lookahead

BLOWN_UP = 1e6  # the ‖θ‖ beyond which a run of Eq. 10 has diverged
STREAM = 3  # of random numbers: the runs that guided the tests' design used streams 0 to 2


def _change(sizes: np.ndarray) -> np.ndarray:
    return np.log10(np.maximum(sizes, 1e-100) / sizes[0])


@lru_cache(maxsize=1)
def _sample(seed: Seed, domain: str, steps: int) -> Transitions:
    """What the behaviour policy sees does not depend on the learner, so cells share it."""
    return domains.domain(domain).process.sample(steps, seed.generator(STREAM))


@lru_cache(maxsize=2)
def _experience(seed: Seed, domain: str, steps: int) -> Experience:
    return Experience(_sample(seed, domain, steps))


def _learner(domain: str, **settings: float) -> GQSigmaLambda:
    start = domains.domain(domain).initial_weights
    return GQSigmaLambda(len(start), gamma=domains.GAMMA, initial_weights=start, **settings)


def forward(
    seed: Seed, *, steps: int, points: int, lambda_: float, alpha: float, sigma: float
) -> dict[str, Any]:
    """The semi-gradient method on the two-state example as the paper runs it, by Eq. 10."""
    sample = _sample(seed, "two_state", steps + lookahead(domains.GAMMA, lambda_))
    start = domains.domain("two_state").initial_weights
    path = forward_view(sample, start, steps, lambda_=lambda_, sigma=sigma, alpha=alpha)
    norms, step = (
        np.sqrt(np.einsum("tp,tp->t", path, path)),
        np.linspace(0, steps, points, dtype=int),
    )
    return {
        "diverged": norms.max() > BLOWN_UP,
        "growth": _change(norms[step])[-1],
        "step": step,
        "weights": path[step],
    }


def constant(
    seed: Seed,
    *,
    domain: str,
    steps: int,
    lambda_: float,
    alpha: float,
    sigma: float,
    step_size_ratio: float,
) -> dict[str, Any]:
    """GQ with constant step sizes. A ratio of 0 is the semi-gradient method's backward view."""
    beta, step = alpha * step_size_ratio, np.linspace(0, steps, 41, dtype=int)
    learner = _learner(domain, lambda_=lambda_, sigma=sigma, alpha=alpha, beta=beta)
    weights, diverged = follow(learner, _experience(seed, domain, steps), step)
    model = domains.domain(domain).model
    mspbe = _change(model.objective(sigma, lambda_).mspbe(weights))
    rmsve = _change(model.rmsve(weights))
    return {
        "diverged": diverged,
        "mspbe_growth": mspbe[-1],
        "rmsve_growth": rmsve[-1],
        "step": step,
        "log10_mspbe_change": mspbe,
        "log10_rmsve_change": rmsve,
    }


@lru_cache(maxsize=2)
def schedules(steps: int, first: float, as_printed: bool) -> tuple[np.ndarray, np.ndarray]:
    """α and β for each step. Both meet the paper's Assumption 1; as printed, β/α → 0."""
    time = 1 + np.arange(steps) / 100
    larger, smaller = first / time**0.6, first / time
    return (larger, smaller) if as_printed else (smaller, larger)


def decreasing(
    seed: Seed,
    *,
    steps: int,
    lambda_: float,
    sigma: float,
    first_step_size: float,
    as_printed: bool,
) -> dict[str, Any]:
    """GQ on the two-state example with Theorem 1's step sizes, or with their order reversed."""
    alpha, beta = schedules(steps, first_step_size, as_printed)
    learner = _learner("two_state", lambda_=lambda_, sigma=sigma, alpha=1, beta=1)
    seen, step = _experience(seed, "two_state", steps), np.linspace(0, steps, 101, dtype=int)
    weights, diverged = follow(learner, seen, step, alpha_factor=alpha, beta_factor=beta)
    norm = np.linalg.norm(weights, axis=1)
    _, middle, last = _change(norm[::50])
    late = last if diverged else last - middle  # a run that has overflowed stands still
    return {"diverged": diverged, "growth": last, "late_growth": late, "step": step, "norm": norm}
