"""The settings that a user leaves out. These rules are our addition to the paper.

The paper's settings have units: a step size those of 1/φ², and θ those of 1/(δφ)². A default is a
pure number, divided by the sizes that the learner meets. With a given θ only α_init follows them,
and the floor stays below it. Functions here take the learner's scalars as `s`.
"""

import math
from typing import Any

from swiftgq.jit import inline
from swiftgq.learners.swift_sarsa.state import SMALLEST

FIRST_RATE = 0.1  # α_init·‖φ‖²
META_STEP_SIZE = 1e-3
MAX_STEP_SIZE = 0.2
MIN_STEP_SIZE = math.exp(-15)
STEP_SIZE_DECAY = 0.999
FLOOR_SHARE = 0.01  # of α_init, the most that the floor can be
LEAST_DECAY = 0.99  # in one step, so that one huge feature cannot wipe out its step size
ERROR_MEMORY = 1000  # TD errors in the running means
SHOCK_SHARE = 0.1  # of the mean, for an error that would double it: its echoes are large too
USUAL_TRACE, LONGEST_TRACE = 10, 100  # steps
_LARGEST_SURPRISE = 1e16  # the ledger sums its square in float32


def swift_rates(
    *,
    initial_step_size: float | None,
    meta_step_size: float | None,
    max_step_size: float | None,
    min_step_size: float | None,
    step_size_decay: float | None,
    reset_when_bounded: bool,
) -> dict[str, float]:
    """The kernel's scalars for these settings, where None asks for the default."""
    bound = MAX_STEP_SIZE if max_step_size is None else max_step_size
    decay = STEP_SIZE_DECAY if step_size_decay is None else step_size_decay
    if min_step_size is not None and min_step_size > bound:
        raise ValueError(f"min_step_size must be at most max_step_size, {bound:g}")
    floor = min(MIN_STEP_SIZE, bound) if min_step_size is None else min_step_size
    return {
        "initial_step_size": 0 if initial_step_size is None else max(initial_step_size, SMALLEST),
        "meta_step_size": META_STEP_SIZE if meta_step_size is None else meta_step_size,
        "max_step_size": bound,
        "ceiling": bound,
        "min_step_size": max(floor, SMALLEST),
        "step_size_decay": decay,
        "log_step_size_decay": math.log(decay),
        "least_decay": LEAST_DECAY if step_size_decay is None and meta_step_size is None else 0,
        "reset_when_bounded": reset_when_bounded,
        "default_initial": initial_step_size is None,
        "default_meta": meta_step_size is None,
        "default_ceiling": max_step_size is None,
        "default_floor": min_step_size is None,
        "default_decay": step_size_decay is None,
        "follows_features": initial_step_size is None or meta_step_size is None,
    }


def true_online_rates(alpha: float | None) -> dict[str, float]:
    """No adaptation. A default α has a bound that shortens any step that would overshoot."""
    rates = swift_rates(
        initial_step_size=alpha,
        meta_step_size=0,
        max_step_size=1 / SMALLEST,
        min_step_size=0,
        step_size_decay=1,
        reset_when_bounded=False,
    )
    return rates | {"max_step_size": 1} if alpha is None else rates


@inline
def fit_to_features(s: Any) -> None:
    """Set the defaults for features of the usual size."""
    entry = s.usual_entry if s.default_meta else 1.0
    if s.default_ceiling:
        s.ceiling = max(s.max_step_size / entry, SMALLEST if s.default_floor else s.min_step_size)
    if s.default_initial:
        s.initial_step_size = max(min(FIRST_RATE / s.usual_square, s.ceiling), SMALLEST)
    if s.default_floor:
        highest = FLOOR_SHARE * s.initial_step_size if s.default_initial else s.ceiling
        s.min_step_size = max(min(MIN_STEP_SIZE / entry, highest), SMALLEST)
    if s.default_decay:
        s.log_step_size_decay = math.log(STEP_SIZE_DECAY) / entry
        s.step_size_decay = max(math.exp(s.log_step_size_decay), s.least_decay)


@inline
def meta_factor(s: Any, error: float, surprise: float, decay: float) -> float:
    """What θ is multiplied by at a step with this TD error δ′, this δ′ − v^δ and this γλ."""
    if not s.default_meta:
        return 1.0
    if error:
        s.n_errors += s.n_errors < ERROR_MEMORY
        share = 1 / s.n_errors
        s.mean_decay += share * (decay - s.mean_decay)
        if error * error > ERROR_MEMORY * s.mean_square_error:
            share = max(share, SHOCK_SHARE)
        s.mean_square_error += share * (error * error - s.mean_square_error)
    # The meta-gradient is a product of two traces, so it grows with the square of their length.
    shortness = min(max(USUAL_TRACE * (1 - s.mean_decay), USUAL_TRACE / LONGEST_TRACE), 1.0)
    unit = max(s.mean_square_error * s.usual_entry, abs(surprise) / _LARGEST_SURPRISE, 1e-38)
    return shortness * shortness / unit
