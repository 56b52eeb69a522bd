"""One run of GQ(σ,λ), or of its semi-gradient form, evaluating a fixed policy."""

from functools import cache, lru_cache
from typing import Any

import numpy as np

from swiftgq import domains
from swiftgq.exact import LinearModel, Objective, estimate_moments
from swiftgq.learners.gq.prediction import GQSigmaLambda
from swiftgq.run.follow import Experience, follow
from swiftgq.seeds import Seed

SAMPLE_STEPS = 100_000  # the longest trajectory behind the empirical A, b and M


def problem(name: str, state_only: bool = False) -> tuple[Any, LinearModel]:
    domain = domains.domain(name, state_only)
    return (domain.process, domain.initial_weights), domain.model


@cache
def checkpoints(steps: int) -> np.ndarray:
    """Evenly spaced steps, and more among the first, where the error falls fastest."""
    spaced = np.linspace(0, steps, 201), np.geomspace(1, steps, 100)
    return np.unique(np.concatenate(spaced).round().astype(int))


def time_average(errors: np.ndarray, step: np.ndarray) -> float:
    return float(np.trapezoid(errors, step) / (step[-1] - step[0]))


@lru_cache(maxsize=4)
def _seen(seed: Seed, name: str, state_only: bool, steps: int) -> Experience:
    """What the behaviour policy sees does not depend on the learner, so settings share it."""
    sample = problem(name, state_only)[0][0].sample(steps, seed.generator(0))
    return Experience(sample)


@lru_cache(maxsize=4)
def _noise(seed: Seed, steps: int) -> np.ndarray:
    return seed.generator(1).standard_normal(steps)


def learn(
    seed: Seed,
    domain: str,
    step: np.ndarray,
    lambda_: float,
    sigma: Any,
    alpha: Any,
    beta: Any,
    *,
    trace: str = "none",
    state_only: bool = False,
) -> tuple[np.ndarray, bool]:
    """θ after each number of steps in `step`, and whether the run diverged. σ, α and β are one
    number, or one for each step."""
    process, start = problem(domain, state_only)[0]
    seen = _seen(seed, domain, state_only, int(step[-1]))
    learner = GQSigmaLambda(
        len(start), gamma=process.gamma, lambda_=lambda_, alpha=1, beta=1, initial_weights=start
    )
    return follow(
        learner, seen, step, sigma=sigma, trace=trace, alpha_factor=alpha, beta_factor=beta
    )


@cache
def _moments(
    seed: int, name: str, state_only: bool, lambda_: float, steps: int
) -> list[np.ndarray]:
    process = problem(name, state_only)[0][0]
    rng, n_samples = Seed(seed, False, 0).generator(2), -(-steps // SAMPLE_STEPS)
    samples = (process.sample(steps // n_samples, rng) for _ in range(n_samples))
    return estimate_moments(samples, lambda_)


@cache
def _objective(
    seed: int, name: str, state_only: bool, lambda_: float, empirical_steps: int, sigma: float
) -> Objective:
    if not empirical_steps:
        return problem(name, state_only)[1].objective(sigma, lambda_)
    a_expected, a_sampled, b, m = _moments(seed, name, state_only, lambda_, empirical_steps)
    return Objective(sigma * a_sampled + (1 - sigma) * a_expected, b, m)


def run(
    seed: Seed,
    *,
    domain: str,
    state_only: bool,
    steps: int,
    lambda_: float,
    alpha: float,
    step_size_ratio: float,
    sigma: float,
    sigma_spread: float,
    empirical_steps: int,
) -> dict[str, Any]:
    """`empirical_steps` = 0 measures the MSPBE with the exact A, b and M."""
    step, beta = checkpoints(steps), alpha * step_size_ratio
    drawn = (sigma + sigma_spread * _noise(seed, steps)).clip(0, 1) if sigma_spread else sigma
    weights, diverged = learn(
        seed, domain, step, lambda_, drawn, alpha, beta, state_only=state_only
    )
    objective = _objective(seed.seed, domain, state_only, lambda_, empirical_steps, sigma)
    mspbe, late = objective.mspbe(weights), step >= steps // 2
    scores = {
        "diverged": diverged,
        "mean_mspbe": time_average(mspbe, step),
        "late_mspbe": time_average(mspbe[late], step[late]),
    }
    if seed.tuning:
        return scores
    rmsve = problem(domain, state_only)[1].rmsve(weights)
    return scores | {"step": step, "mspbe": mspbe, "rmsve": rmsve}
