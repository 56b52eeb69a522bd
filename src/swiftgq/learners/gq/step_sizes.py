"""The step sizes that GQ and its relatives take when none are given. docs/tuning.md has the tests
behind them."""

from typing import Any

from swiftgq.learners.gq.kernel import GQState, scale_step_sizes

PREDICTION_SHARE, CONTROL_SHARE = 0.1, 1.0
PREDICTION_RATIO, CONTROL_RATIO = 0.5, 0.05
_SHORTEST_TRACE, _LONGEST_TRACE = 3, 100  # steps


def rates(settings: dict[str, Any], share: float, ratio: float) -> dict[str, float]:
    """The kernel's settings. α is `share`/‖φ‖² over the length of a trace, and β is `ratio`·α."""
    alpha, beta, lambda_ = settings["alpha"], settings.get("beta"), settings["lambda_"]
    share *= min(max(1 - settings["gamma"] * lambda_, 1 / _LONGEST_TRACE), 1 / _SHORTEST_TRACE)
    found = {"alpha_share": share} if alpha is None else {"alpha": alpha}
    if beta is None:
        found |= {name.replace("alpha", "beta"): ratio * rate for name, rate in found.items()}
    else:
        found["beta"] = beta
    return found | {"lambda_": lambda_}


def set_rates(state: GQState, rates: dict[str, float]) -> None:
    """Give a state that may have learned already these `rates`, in place of its own."""
    scalars = state.scalars[0]
    for name in "lambda_", "alpha", "beta", "alpha_share", "beta_share":
        scalars[name] = rates.get(name, 0)
    scale_step_sizes.py_func(scalars)
