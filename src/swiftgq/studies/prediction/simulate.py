"""One run of GQ(σ,λ), or of its semi-gradient form, evaluating a fixed policy."""

import math
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from swiftgq.algorithms.gq import (
    DIVERGED,
    Features,
    GQState,
    flush,
    learn,
    new_gq_state,
    read_weights,
    value,
)
from swiftgq.compiled import inline, kernel
from swiftgq.environments.domains import DOMAINS, Domain
from swiftgq.exact import LinearModel, Objective, estimate_moments
from swiftgq.seeds import Seed

CHECKPOINTS = 2000  # behind the time average: enough that the fast first steps weigh fairly
RECORDED = slice(None, None, 20)  # the checkpoints of the curves
HOPELESS = 1e100  # the |δ| at which a run stops, and keeps its last usable weights
SAMPLE_STEPS = 100_000  # the longest trajectory behind the empirical A, b and M


class SparseRows(NamedTuple):
    starts: np.ndarray
    indices: np.ndarray
    values: np.ndarray


class Experience(NamedTuple):
    features: SparseRows
    next_features: SparseRows
    expected_features: SparseRows
    rewards: np.ndarray
    terminal: np.ndarray
    noise: np.ndarray  # behind dynamic σ


def _sparse(dense: np.ndarray) -> SparseRows:
    rows, columns = dense.nonzero()
    starts = rows.searchsorted(np.arange(len(dense) + 1))
    return SparseRows(starts, columns.astype(np.uint16), dense[rows, columns])


@inline
def _row(rows: SparseRows, t: int) -> Features:
    start, end = np.uint64(rows.starts[t]), np.uint64(rows.starts[t + 1])
    return rows.indices[start:end], rows.values[start:end]


@kernel
def follow(
    state: GQState,
    experience: Experience,
    sigma: float,
    sigma_spread: float,
    checkpoints: np.ndarray,
    weights: np.ndarray,
) -> bool:
    """Learn from the experience, write θ at each checkpoint, and return whether it diverged."""
    t, largest = 0, 0.0
    for i in range(len(checkpoints)):
        while t < checkpoints[i] and largest < HOPELESS:
            phi, reward = _row(experience.features, t), experience.rewards[t]
            following = _row(experience.next_features, t)
            expected = _row(experience.expected_features, t)
            next_value, expected_value = value(state, following), value(state, expected)
            drawn = min(max(sigma + sigma_spread * experience.noise[t], 0.0), 1.0)
            error = learn(
                state, phi, reward, following, expected, next_value, expected_value, drawn
            )
            largest = math.inf if state.scalars[0].overflowed else max(largest, abs(error))
            if experience.terminal[t]:
                flush(state, 0.0)
            t += 1
        read_weights(state, weights[i])
        if i and not abs(weights[i].sum()) < 1e20 * HOPELESS:
            largest = math.inf
            for j in range(weights.shape[1]):
                weights[i, j] = weights[i - 1, j]
    return largest > DIVERGED


@cache
def _domain(name: str, state_only: bool) -> tuple[Domain, LinearModel]:
    domain = DOMAINS[name](state_only)
    return domain, LinearModel(domain.process)


@lru_cache(maxsize=3)
def _experience(seed: Seed, name: str, state_only: bool, steps: int) -> Experience:
    """What the behaviour policy sees does not depend on the learner, so settings share it."""
    sample = _domain(name, state_only)[0].process.sample(steps, seed.generator(0))
    vectors = map(_sparse, (sample.features, sample.next_features, sample.expected_features))
    noise = seed.generator(1).standard_normal(steps)
    return Experience._make([*vectors, sample.rewards, sample.terminal, noise])


@cache
def _moments(
    seed: int, name: str, state_only: bool, lambda_: float, steps: int
) -> list[np.ndarray]:
    process = _domain(name, state_only)[0].process
    rng, n_samples = Seed(seed, False, 0).generator(2), -(-steps // SAMPLE_STEPS)
    samples = (process.sample(steps // n_samples, rng) for _ in range(n_samples))
    return estimate_moments(samples, process.gamma, lambda_)


@cache
def _objective(
    seed: int, name: str, state_only: bool, lambda_: float, empirical_steps: int, sigma: float
) -> Objective:
    if not empirical_steps:
        return _domain(name, state_only)[1].objective(sigma, lambda_)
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
    record_weights: bool,
) -> dict[str, Any]:
    """`empirical_steps` = 0 measures the MSPBE with the exact A, b and M."""
    (process, initial_weights), model = _domain(domain, state_only)
    beta = alpha * step_size_ratio
    state = new_gq_state(
        initial_weights, gamma=process.gamma, lambda_=lambda_, alpha=alpha, beta=beta
    )
    checkpoints = np.linspace(0, steps, CHECKPOINTS + 1).astype(int)
    weights = np.empty((len(checkpoints), len(initial_weights)))
    experience = _experience(seed, domain, state_only, steps)
    diverged = follow(state, experience, sigma, sigma_spread, checkpoints, weights)
    objective = _objective(seed.seed, domain, state_only, lambda_, empirical_steps, sigma)
    mspbe = objective.mspbe(weights)
    result = {"diverged": diverged, "mean_mspbe": np.trapezoid(mspbe, checkpoints) / steps}
    weights = weights[RECORDED]
    if not seed.tuning:
        result |= {"step": checkpoints[RECORDED], "mspbe": mspbe[RECORDED]}
        result["rmsve"] = model.rmsve(weights)
    return result | ({"weights": weights} if record_weights else {})
