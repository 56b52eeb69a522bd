"""One run of GQ with any of the traces, scored by its value error."""

from functools import lru_cache

from swiftgq import Experience, GQSigmaLambda, domains, follow
from swiftgq.seeds import Seed


@lru_cache(maxsize=3)
def _experience(seed: Seed, domain: str, steps: int) -> Experience:
    """What the behaviour policy sees does not depend on the learner, so settings share it."""
    return Experience(domains.domain(domain).process.sample(steps, seed.generator()))


def run(
    seed: Seed,
    *,
    domain: str,
    steps: int,
    trace: str,
    sigma: float,
    lambda_: float,
    alpha: float,
    step_size_ratio: float,
) -> dict[str, float]:
    task, step = domains.domain(domain), domains.checkpoints(steps)
    learner = GQSigmaLambda(
        len(task.initial_weights),
        gamma=domains.GAMMA,
        lambda_=lambda_,
        sigma=sigma,
        alpha=alpha,
        beta=alpha * step_size_ratio,
        initial_weights=task.initial_weights,
    )
    weights, diverged = follow(learner, _experience(seed, domain, steps), step, trace=trace)
    errors = task.model.rmsve(weights)
    return {
        "diverged": diverged,
        "rmsve": domains.time_average(errors, step),
        "initial_rmsve": errors[0],
        "final_rmsve": errors[-1],
    }
