"""The step sizes that GQ and its relatives take when none are given. docs/tuning.md has the tests
behind them."""

from typing import Any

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
