"""The tests of the GQ(σ,λ) paper's claims about divergence and convergence. See docs/gq.md."""

import math

import numpy as np
import pandas as pd

from swiftgq.domains import TITLES
from swiftgq.stats import by_cell
from swiftgq.studies.divergence import DOMAINS, PAPER_LAMBDA, PAPER_RATIOS, Settings
from swiftgq.verdicts import HOLDS, Test, judge

TENFOLD = 1  # in powers of ten: the rise that is divergence, and the fall that is convergence
STILL_FALLING = -math.log10(0.95)  # a fall of 5%
GROWTH = "largest real part of an eigenvalue"
DECAY = "least rate of decay of the expected update"


def _results(runs: pd.DataFrame, result: str, **settings: object) -> np.ndarray:
    """By (cell, run), for the cells with these settings. A config may have none."""
    for key, value in settings.items():
        runs = runs[runs[key] == value]
    return by_cell(runs, result) if len(runs) else np.empty((0, 0))


def _by_sigma(stability: pd.DataFrame, domain: str, column: str) -> pd.Series:
    return stability[stability["domain"] == domain].set_index("sigma")[column]


def divergence(runs: pd.DataFrame, stability: pd.DataFrame, settings: Settings) -> list[Test]:
    """G1: ‖θ‖ grows tenfold under Eq. 10, at the γ and λ of Figure 2."""

    def grows(name: str, sigma: float, alpha: float, in_scope: bool = True) -> Test:
        return Test(
            name,
            f"σ = {sigma:g}, α = {alpha:g}",
            gains=_results(runs, "growth", sigma=sigma, alpha=alpha),
            unit="powers of ten of growth in ‖θ‖",
            least=TENFOLD,
            in_scope=in_scope,
        )

    alpha = settings.paper.alpha
    return [
        grows("sigma_0", 0, alpha),
        grows("sigma_tenth", 0.1, alpha),
        grows("sigma_half", 0.5, alpha),
        grows("sigma_three_quarters", 0.75, alpha),
        grows("sigma_1", 1, alpha),
        grows("small_alpha", 0, 0.001, in_scope=False),
        grows("large_alpha", 0.5, 0.05, in_scope=False),
        Test(
            "expected_update",
            "The expected update, at any σ",
            exact=_by_sigma(stability, "two_state", "max_eigenvalue").max(),
            unit=GROWTH,
            in_scope=False,
        ),
    ]


def convergence(runs: pd.DataFrame, stability: pd.DataFrame, settings: Settings) -> list[Test]:
    """G2: at σ = 0, GQ's error falls tenfold where the semi-gradient method's grows tenfold."""
    runs = runs[(runs["sigma"] == 0) & (runs["alpha"] == settings.alpha)]
    semi_gradient, gq = runs[runs["step_size_ratio"] == 0], runs[runs["step_size_ratio"] > 0]

    def falls(
        name: str, domain: str, lambda_: float, error: str = "rmsve", largest_ratio: float = 1
    ) -> Test:
        growth = _results(semi_gradient, "rmsve_growth", domain=domain, lambda_=lambda_)
        candidates = gq[gq["step_size_ratio"] <= largest_ratio]
        fall = -_results(candidates, f"{error}_growth", domain=domain, lambda_=lambda_)
        return Test(
            name,
            f"{TITLES[domain]}, λ = {lambda_:g}, {error.upper()}, the best η ≤ {largest_ratio:g}",
            gains=fall[:, None] if judge(growth - TENFOLD).outcome == HOLDS else [],
            unit=f"powers of ten of fall in the {error.upper()}",
            least=TENFOLD,
        )

    exact = stability[(stability["lambda"] == PAPER_LAMBDA) & (stability["sigma"] == 0)]
    return [
        falls("two_state", "two_state", settings.lambda_),
        falls("two_state_small_ratio", "two_state", settings.lambda_, largest_ratio=1 / 8),
        falls("baird", "baird", settings.lambda_),
        falls("baird_mspbe", "baird", settings.lambda_, error="mspbe"),
        falls("two_state_paper_lambda", "two_state", PAPER_LAMBDA),
        falls("baird_paper_lambda", "baird", PAPER_LAMBDA),
        Test(
            "expected_update",
            "The expected update on both domains, λ = 0.99, every η of the paper",
            exact=-exact.loc[exact["step_size_ratio"].isin(PAPER_RATIOS), "max_eigenvalue"].max(),
            unit=DECAY,
            in_scope=False,
        ),
    ]


def definiteness(stability: pd.DataFrame) -> list[Test]:
    """G7: at λ = 0.99, (A + Aᵀ)/2 has no positive eigenvalue at σ = 1, and one at some other σ."""
    tests = []
    for domain in DOMAINS:
        largest = _by_sigma(stability, domain, "max_symmetric_eigenvalue")
        tests += [
            Test(
                f"{domain}_on_policy",
                f"{TITLES[domain]}, σ = 1",
                exact=-largest[1.0],
                unit="least eigenvalue of −(A + Aᵀ)/2",
            ),
            Test(
                f"{domain}_off_policy",
                f"{TITLES[domain]}, some σ below 1",
                exact=largest.drop(1.0).max(),
                unit="largest eigenvalue of (A + Aᵀ)/2",
            ),
        ]
    return tests


def theorem(runs: pd.DataFrame, stability: pd.DataFrame, settings: Settings) -> list[Test]:
    """G8: the distance to the solution, ‖θ‖, is still falling in the last half of a run."""

    def falls(name: str, sigma: float, as_printed: bool = True) -> Test:
        order = "β/α → 0" if as_printed else "α/β → 0"
        return Test(
            name,
            f"Two-state example, λ = {settings.lambda_:g}, σ = {sigma:g}, {order}",
            gains=-_results(runs, "late_growth", sigma=sigma, as_printed=as_printed),
            unit="powers of ten of late fall in ‖θ‖",
            least=STILL_FALLING,
            in_scope=as_printed,
        )

    def limit(domain: str) -> Test:
        """As β/α → 0, GQ's expected update is stable just where the semi-gradient one is."""
        return Test(
            f"{domain}_limit",
            f"{TITLES[domain]}, λ = 0.99, every σ, in the limit",
            exact=-_by_sigma(stability, domain, "max_eigenvalue").max(),
            unit=DECAY,
        )

    return [
        falls("stable", 0.75),
        falls("unstable", 0),
        limit("two_state"),
        limit("baird"),
        falls("reversed", 0, as_printed=False),
    ]
