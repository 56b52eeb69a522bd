"""One run of GQ(σ,λ), or of its semi-gradient form, evaluating a fixed policy."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from swiftgq import Experience, GQSigmaLambda, domains, follow
from swiftgq.exact import Objective, estimate_moments
from swiftgq.seeds import Seed

SAMPLE_STEPS = 100_000  # the longest trajectory behind the empirical A, b and M
STREAM, NOISE_STREAM = 3, 4  # the runs that guided the tests' design used streams 0 to 2


@lru_cache(maxsize=3)
def _draws(seed: Seed, domain: domains.Domain, steps: int) -> tuple[Experience, np.ndarray]:
    """The behaviour policy's experience, and the noise of a dynamic σ. Cells share both."""
    sample = domain.process.sample(steps, seed.generator(STREAM))
    return Experience(sample), seed.generator(NOISE_STREAM).standard_normal(steps)


@cache
def _moments(seed: int, domain: domains.Domain, lambda_: float, steps: int) -> list[np.ndarray]:
    rng, n_samples = Seed(seed, False, 0).generator(2), -(-steps // SAMPLE_STEPS)
    samples = (domain.process.sample(steps // n_samples, rng) for _ in range(n_samples))
    return estimate_moments(samples, lambda_)


@cache
def _objective(
    seed: int, domain: domains.Domain, lambda_: float, sigma: float, empirical_steps: int
) -> Objective:
    if not empirical_steps:
        return domain.model.objective(sigma, lambda_)
    a_expected, a_sampled, b, m = _moments(seed, domain, lambda_, empirical_steps)
    return Objective(sigma * a_sampled + (1 - sigma) * a_expected, b, m)


def run(
    seed: Seed,
    *,
    domain: str,
    steps: int,
    lambda_: float,
    sigma: float,
    sigma_spread: float,
    empirical_steps: int,
    alpha: float,
    step_size_ratio: float,
    state_only: bool = False,
    criterion: str = "mean_mspbe",
    curves: bool = False,
) -> dict[str, Any]:
    """`empirical_steps` = 0 measures the MSPBE with the exact A, b and M. The run's `score` is the
    `criterion` that its step sizes were selected for."""
    problem, step = domains.domain(domain, state_only), domains.checkpoints(steps)
    seen, noise = _draws(seed, problem, steps)
    learner = GQSigmaLambda(
        len(problem.initial_weights),
        gamma=float(problem.process.gamma),
        lambda_=lambda_,
        alpha=alpha,
        beta=alpha * step_size_ratio,
        initial_weights=problem.initial_weights,
    )
    drawn = (sigma + sigma_spread * noise).clip(0, 1) if sigma_spread else sigma
    weights, diverged = follow(learner, seen, step, sigma=drawn)

    mspbe = _objective(seed.seed, problem, lambda_, sigma, empirical_steps).mspbe(weights)
    late = step >= steps // 2
    result = {
        "diverged": diverged,
        "mean_mspbe": domains.time_average(mspbe, step),
        "late_mspbe": domains.time_average(mspbe[late], step[late]),
    }
    result["score"] = result[criterion]
    if curves:
        return result | {"step": step, "mspbe": mspbe, "rmsve": problem.model.rmsve(weights)}
    return result
