"""The GQ(σ,λ) paper's claims about Mountain Car."""

from collections import Counter

import numpy as np
import pandas as pd

from swiftgq.analysis import verdicts
from swiftgq.analysis.evidence import Claim
from swiftgq.stats import by_cell
from swiftgq.studies.mountain_car import Settings, cases
from swiftgq.studies.mountain_car.tables import scored, variants

_AGAINST = "against the better end at the least favourable α"
_EXAMPLES = 3  # settings named where a verdict changes


def _distinct_variants(
    assumed: pd.DataFrame, sigmas: pd.DataFrame, settings: Settings
) -> dict[str, pd.DataFrame]:
    """Each setting of the assumption sweep once, by its description."""
    described = {}
    for _, runs in variants(assumed, sigmas, settings).groupby("variant"):
        v = runs.iloc[0]
        tiles = f"p = {v['n_features']}" + " hashed" * bool(v["hashed"])
        rates = f"α = {v['alpha']:g}, η = {v['step_size_ratio']:.3g}"
        described[f"{rates}, {tiles}, exploration {v['exploration_rate']:g}"] = runs
    return described


def _versus_ends(
    runs: pd.DataFrame,
    sigmas: pd.DataFrame,
    others: dict[str, pd.DataFrame],
    settings: Settings,
    *,
    variance: bool,
) -> tuple[verdicts.Finding, int, str, bool]:
    """The verdict for the selected σ, and what other settings make of it."""
    column, choice, sign, margin = (
        ("spread", "least_variance", -1, verdicts.VARIANCE_MARGIN)
        if variance
        else ("score", "best_return", 1, verdicts.RETURN_MARGIN)
    )

    def judge(settings: list[pd.DataFrame]) -> verdicts.Finding:
        scores, diverged = (
            np.array([by_cell(s, c) for s in settings]) for c in (column, "diverged")
        )
        finding = verdicts.beats_both_ends(sign * scores, margin)
        return verdicts.unless_diverged(finding, diverged, variance=variance)

    shown, notes = [], []
    for row in sigmas.to_dict("records"):
        shown.append(
            runs[(runs["alpha"] == row["alpha"]) & runs["sigma"].isin([0, row[choice], 1])]
        )
        means = (
            f"{m:,.1f} at σ = {s:g}" for s, m in shown[-1].groupby("sigma")[column].mean().items()
        )
        diverged = f"{shown[-1]['diverged'].sum()} of {len(shown[-1])} runs diverged"
        notes.append(f"α = {row['alpha']:g} gives {', '.join(means)} ({diverged})")
    finding = judge(shown)
    elsewhere = {name: judge([cells]).verdict for name, cells in others.items()}
    tally = ", ".join(
        f"{verdict} in {n}" for verdict, n in sorted(Counter(elsewhere.values()).items())
    )
    differing = [f"{v} at {name}" for name, v in elsewhere.items() if finding.differs_from(v)]
    differing.sort(key=lambda text: not text.startswith(verdicts.REPRODUCED))
    context = (
        f"{'; '.join(notes)}. Among {len(others)} settings of the assumption study it is {tally}."
    )
    if differing:
        examples = "; ".join(differing[:_EXAMPLES])
        context += f" So our choices bear on this verdict: it is {examples}."
    return finding, settings.runs, context, bool(differing)


def case_one(
    table: pd.DataFrame, sigmas: pd.DataFrame, assumed: pd.DataFrame, settings: Settings
) -> Claim:
    others = _distinct_variants(assumed, sigmas, settings)
    overall, n = table.iloc[-1].to_dict(), settings.runs
    shares = np.array([cases.shares(by_cell(runs, "score").mean(1)) for runs in others.values()])
    leading = int((shares[:, 0] > shares[:, 1:].max(1)).sum())
    return Claim(
        verdicts.case_one_leads(overall, n),
        "Case I's share less the larger of the other two, in points",
        n,
        f"Cases I, II and III take {overall['case_i']:.1f}%, {overall['case_ii']:.1f}% and "
        f"{overall['case_iii']:.1f}%. Shuffled σ labels reach our case I share with probability "
        f"{overall['p_value']:.2f}, and the paper's {overall['paper_case_i']:.1f}% with "
        f"probability {overall['paper_p_value']:.2f}. Case I is the most frequent, before any "
        f"test, in {leading} of {len(others)} settings of the assumption study.",
    )


def best_return(
    runs: pd.DataFrame, sigmas: pd.DataFrame, assumed: pd.DataFrame, settings: Settings
) -> Claim:
    others = _distinct_variants(assumed, sigmas, settings)
    finding, *rest = _versus_ends(scored(runs), sigmas, others, settings, variance=False)
    measure = f"Percent by which the selected dynamic σ raises the mean return, {_AGAINST}"
    return Claim._make([finding, measure, *rest])


def least_variance(
    runs: pd.DataFrame, sigmas: pd.DataFrame, assumed: pd.DataFrame, settings: Settings
) -> Claim:
    others = _distinct_variants(assumed, sigmas, settings)
    finding, *rest = _versus_ends(scored(runs), sigmas, others, settings, variance=True)
    measure = f"Percent by which the selected dynamic σ lowers the variance, {_AGAINST}"
    return Claim._make([finding, measure, *rest])
