"""One run on the Collision task, scored by the error of its state values."""

from collections.abc import Callable
from functools import lru_cache, partial

from swiftgq import GTD, TD, TDRC, EmphaticTD, Experience, GQSigmaLambda, follow
from swiftgq.domains import Domain, checkpoints, collision, time_average
from swiftgq.seeds import Seed

N_FEATURES, GAMMA = 6, 0.9
LEARNERS: dict[str, Callable[..., TD | GTD | TDRC | EmphaticTD | GQSigmaLambda]] = {
    "emphatic_td": partial(EmphaticTD, N_FEATURES),
    "td": partial(TD, N_FEATURES),
    "gtd": partial(GTD, N_FEATURES),
    "tdrc": partial(TDRC, N_FEATURES),
    "v_trace": partial(TD, N_FEATURES, trace="v_trace"),
    "tree_backup": partial(TD, N_FEATURES, trace="tree_backup"),
    "gq": partial(GQSigmaLambda, 2 * N_FEATURES),
    "gq_mixed": partial(GQSigmaLambda, 2 * N_FEATURES),
}


@lru_cache(maxsize=2)
def _drawn(seed: Seed, steps: int, state_only: bool) -> tuple[Domain, Experience]:
    """A run's features and steps, which are the same for every algorithm."""
    task = collision(seed.generator(0), state_only)
    return task, Experience(task.process.sample(steps, seed.generator(1)))


def run(
    seed: Seed,
    *,
    algorithm: str,
    steps: int,
    lambda_: float,
    alpha: float,
    step_size_ratio: float | None = None,
    sigma: float | None = None,
) -> dict[str, float]:
    second = {} if step_size_ratio is None else {"beta": alpha * step_size_ratio}
    learner = LEARNERS[algorithm](gamma=GAMMA, lambda_=lambda_, alpha=alpha, **second)
    _, seen = _drawn(seed, steps, not isinstance(learner, GQSigmaLambda))
    step = checkpoints(steps)
    weights, diverged = follow(learner, seen, step, sigma=sigma)

    # GQ has weights for each action. The target goes forward, so those give its state values.
    task, _ = _drawn(seed, steps, True)
    errors = task.model.rmsve(weights[:, :N_FEATURES])
    return {
        "diverged": diverged,
        "rmsve": time_average(errors, step),
        "initial_rmsve": errors[0],
        "final_rmsve": errors[-1],
    }
