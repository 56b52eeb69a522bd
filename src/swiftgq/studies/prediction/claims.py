"""The GQ(σ,λ) paper's claim about prediction. See docs/gq.md."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from swiftgq._support.text import listing
from swiftgq.stats import mean_interval
from swiftgq.studies.prediction import CRITERIA, DOMAINS, NAMES, Settings, lambdas
from swiftgq.studies.prediction.tables import PROBLEM, logarithm, runs_of
from swiftgq.verdicts import REPRODUCED, Claim, Finding, estimate, judge, number

MARGIN = 5  # percent


def _gains(runs: pd.DataFrame, compared: pd.DataFrame) -> np.ndarray:
    """100·ln(an end's error / the dynamic σ's), by (end, run). Near 0 that is percent."""
    low, dynamic, high = (
        logarithm(runs_of(runs, row)[row["criterion"]])
        for row in compared.sort_values("sigma").to_dict("records")
    )
    return 100 * (np.array([low, high]) - dynamic)


def _percent(gain: Any) -> Any:
    """The fall in the error that a gain stands for."""
    return -100 * np.expm1(np.minimum(-np.asarray(gain) / 100, 700))


def _win(runs: pd.DataFrame, compared: pd.DataFrame, gain: float) -> str:
    dynamic = compared.sort_values("sigma").iloc[1]
    size = f"by {number(_percent(gain))}%"
    if _percent(gain) > 90:
        error = np.exp(logarithm(runs_of(runs, dynamic.to_dict())[dynamic["criterion"]]).mean())
        size = f"{number(error)} against {number(error * np.exp(gain / 100))}"
    reading = f"λ = {dynamic['lambda_']:g}, {CRITERIA[dynamic['criterion']]}"
    return f"{size} with σ ≈ {dynamic['sigma']:g} at {reading}"


def _where(runs: pd.DataFrame, groups: dict[Any, pd.DataFrame]) -> tuple[str, bool]:
    """Where a dynamic σ surely wins, by intervals that hold all at once; and if on each domain."""
    wins: dict[str, list[tuple[float, str]]] = {}
    for (domain, *_), compared in groups.items():
        gains = _gains(runs, compared)
        means, lows, _ = mean_interval(gains, 2 * len(groups))
        if judge(gains).verdict == REPRODUCED and lows.min() > 0:
            wins.setdefault(domain, []).append((means.min(), _win(runs, compared, means.min())))
    if not wins:
        return "On no domain does a dynamic σ surely beat both ends, in any reading.", False
    places = listing(f"{NAMES[domain]} ({max(found)[1]})" for domain, found in wins.items())
    text = f"In its best reading for each, a dynamic σ does beat both ends on {places}."
    return text, len(wins) == len(DOMAINS)


def least_error(runs: pd.DataFrame, best: pd.DataFrame, settings: Settings) -> Claim:
    """G3. A reading is a λ for each domain, and a criterion: one must hold on all three domains."""
    compared = best[best["compared"]]
    groups = dict(list(compared.groupby([*PROBLEM, "criterion"])))
    gains = {key: _gains(runs, rows) for key, rows in groups.items()}
    readings = dict.fromkeys(
        tuple((name, lambdas(settings, name)[which], criterion) for name in DOMAINS)
        for which, criterion in product(range(2), CRITERIA)
    )
    by_reading = np.array([np.concatenate([gains[key] for key in keys]) for keys in readings])
    verdict, *bounds = judge(by_reading, -100 * np.log1p(-MARGIN / 100))
    finding = Finding(verdict, *(float(_percent(x)) if np.isfinite(x) else x for x in bounds))
    where, on_each = _where(runs, groups)
    by_choice = on_each and finding.verdict != REPRODUCED
    if by_choice:
        where += " So the authors are right if λ and the criterion may be chosen for each domain."
    semi_gradient = (compared["step_size_ratio"] == 0).sum()
    at_edge = (compared["alpha_at_edge"] | compared["step_size_ratio_at_edge"]).sum()
    return Claim(
        finding=finding,
        effect=estimate(finding, "% MSPBE saved"),
        unit="% less MSPBE than the better end",
        margin=MARGIN,
        runs=settings.runs,
        paper=(
            "A dynamic σ has a lower MSPBE than σ = 0 and σ = 1 on Baird's star, Boyan's chain and "
            "cart-pole (Figure 3). It gives no λ or step sizes for these."
        ),
        found=(
            "With the features as printed σ has no effect, so we gave each action its own. "
            f"Of {len(readings)} readings (by λ, and by time average or last half), "
            + finding.say("at least one shows", "none shows", "we cannot tell if one has")
            + " a dynamic σ ahead on all three domains: in the best, the least of its gains is "
            f"{estimate(finding, '%')}, where we count {MARGIN}% as a gain that matters."
        ),
        where=(
            f"{where} Tuning chose η = 0, which is the semi-gradient method, in {semi_gradient} of "
            f"{len(compared)} selections, and the edge of a step-size grid in {at_edge or 'none'}."
        ),
        depends_on_settings=by_choice,
        gains=by_reading,
    )
