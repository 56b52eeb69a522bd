"""One run of an off-policy learner, scored by its value error."""

from typing import Any

from swiftgq.seeds import Seed
from swiftgq.studies.prediction.simulate import checkpoints, learn, problem, time_average


def run(
    seed: Seed,
    *,
    domain: str,
    steps: int,
    trace: str,
    sigma: float,
    gradient: bool,
    lambda_: float,
    alpha: float,
    step_size_ratio: float,
) -> dict[str, Any]:
    step, beta = checkpoints(steps), alpha * step_size_ratio if gradient else 0.0
    weights, diverged = learn(seed, domain, step, lambda_, sigma, alpha, beta, trace=trace)
    errors = problem(domain)[1].rmsve(weights)
    return {
        "diverged": diverged,
        "rmsve": time_average(errors, step),
        "initial_rmsve": errors[0],
        "final_rmsve": errors[-1],
    }
