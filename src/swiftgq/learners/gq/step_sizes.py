"""The step sizes that GQ and its relatives take when none are given.

Each is a share of 1/‖φ‖², for the largest φ of late. A review at each doubling of the steps forgets
what came before the last one. So an unusual start does no lasting harm, and yet the step size
settles: one that followed each φ would weigh the states differently, and change what is learned.
docs/tuning.md has the tests behind the shares.
"""

import math
from typing import Any

from swiftgq.features.vector import Features, value_at
from swiftgq.jit import inline

PREDICTION_SHARE, STATE_VALUE_SHARE, CONTROL_SHARE = 0.1, 1.0, 1.0
PREDICTION_RATIO, CONTROL_RATIO = 0.5, 0.05
RATES = ("lambda_", "alpha", "beta", "alpha_share", "beta_share", "brevity")
FIRST_REVIEW = 16  # steps. A `review_at` of 0 is the rule of files before format 3: no review
_SHORTEST_TRACE, _LONGEST_TRACE = 3, 100  # steps


def rates(settings: dict[str, Any], share: float, ratio: float) -> dict[str, float]:
    """The kernel's settings. α is `share`/‖φ‖² over the length of a trace, and β is `ratio`·α."""
    alpha, beta, lambda_ = settings["alpha"], settings.get("beta"), settings["lambda_"]
    brevity = min(max(1 - settings["gamma"] * lambda_, 1 / _LONGEST_TRACE), 1 / _SHORTEST_TRACE)
    found = {"alpha_share": share * brevity} if alpha is None else {"alpha": alpha}
    if beta is None:
        found |= {name.replace("alpha", "beta"): ratio * rate for name, rate in found.items()}
    else:
        found["beta"] = beta
    return found | {"lambda_": lambda_, "brevity": brevity}


def set_rates(state: Any, rates: dict[str, float]) -> None:
    """Give a state that may have learned already these `rates`, in place of its own."""
    scalars = state.scalars[0]
    for name in RATES:
        scalars[name] = rates.get(name, 0)
    scale_step_sizes.py_func(scalars)


@inline
def scale_step_sizes(s: Any) -> None:
    """Set the step sizes that nobody has given, in the kernel's scalars."""
    if s["alpha_share"] and s["largest_square"]:
        s["alpha"] = s["alpha_share"] / s["largest_square"]
    if s["beta_share"] and s["largest_square"]:
        s["beta"] = s["beta_share"] / s["largest_square"]


@inline
def _allow_for(s: Any, square: float) -> None:
    s.recent_square = max(s.recent_square, square)
    if square > s.largest_square:
        s.largest_square = square
        scale_step_sizes(s)


@inline
def fit_to_departure(s: Any, square: float, ratio: float) -> None:
    """Allow for this ‖φ‖². A trace that is longer than such features make, by ratios, emphasis or
    an earlier φ, counts as a larger φ. So does this step's ratio, squared as in its variance."""
    if not s.alpha_share:
        return
    if s.review_at:
        s.steps += 1
        if s.steps >= s.review_at and s.recent_square:
            s.largest_square, s.recent_square, s.review_at = s.recent_square, 0.0, 2 * s.steps
            scale_step_sizes(s)
        overlap = s.scale * math.sqrt(abs(s.trace_square) * square)  # ‖e‖‖φ‖
        square = max(square, s.brevity * ratio**2 * overlap)
    _allow_for(s, square)


@inline
def fit_to_arrival(s: Any, features: Features) -> None:
    """Allow for φ′ too, or a tiny φ would take a huge step just before it."""
    if s.alpha_share and s.review_at:
        square = 0.0
        for j in range(len(features.indices)):
            square += float(value_at(features.values, j)) ** 2
        _allow_for(s, square)
