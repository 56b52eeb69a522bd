"""The claims of the GQ(σ,λ) paper."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from swiftgq.analysis import cases, verdicts
from swiftgq.analysis.evidence import Claim
from swiftgq.analysis.mountain_car import scored, variants
from swiftgq.pipeline.lab import Lab
from swiftgq.pipeline.study import listed
from swiftgq.stats import by_cell, stacked
from swiftgq.studies import divergence, mountain_car, prediction

_DOMAINS = {"baird": "Baird", "boyan": "Boyan", "cart_pole": "cart-pole", "two_state": "two-state"}
_EXAMPLES = 3  # settings named where a verdict changes


def _instability(lab: Lab) -> Claim:
    table = lab.table(divergence.STABILITY).query("domain == 'two_state'")
    at_paper = table.loc[table["lambda"] == divergence.PAPER_LAMBDA, "max_eigenvalue"].to_numpy()
    unstable = table.loc[table["max_eigenvalue"] > 0, "lambda"]
    sampled = (
        lab.runs(divergence.paper_runs).groupby(["alpha", "sigma"])["diverged"].mean().unstack()
    )
    shares = ", ".join(
        " to ".join(f"{share:.0%}" for share in sorted({row.min(), row.max()}))
        + f" at α = {alpha:g}"
        for alpha, row in sampled.iterrows()
    )
    return Claim(
        "G1",
        "At γ=λ=0.99 the semi-gradient method is unstable on the two-state example for every σ",
        verdicts.unstable_for_every_sigma(at_paper),
        "The expected update's largest eigenvalue, at the σ where it is least",
        0,
        f"It is positive for {(at_paper > 0).sum()} of {len(at_paper)} values of σ; some σ is "
        f"unstable up to λ = {unstable.max():g}. Sampled runs can still blow up, and our α decides "
        f"how many. Over σ = {listed(sampled.columns)} the share that diverged is {shares}.",
    )


def _convergence(lab: Lab) -> Claim:
    runs = pd.concat([lab.runs(divergence.two_state_runs), lab.runs(divergence.baird_runs)])
    falls, rises, notes = [], [], []
    for (domain, sigma), demo in runs.groupby(["domain", "sigma"], sort=False):
        is_gq = demo["step_size_ratio"] > 0
        errors = stacked(demo[is_gq], "mspbe")
        norms = np.linalg.norm(stacked(demo[~is_gq], "weights"), axis=1)
        falls.append(errors[-1] / errors[0])
        rises.append(norms[-1] / norms[0])
        medians = f"{np.median(rises[-1]):.2g} and {np.median(falls[-1]):.2g}"
        notes.append(f"{medians} ({_DOMAINS[domain]}, σ = {sigma:g})")
    return Claim(
        "G2",
        "GQ(σ,λ) converges where the semi-gradient method diverges",
        verdicts.converges_where_other_diverges(np.array(falls), np.array(rises)),
        "Decades by which GQ's MSPBE falls beyond tenfold, in the least favourable demonstration",
        lab.config.divergence.runs,
        "The semi-gradient method's ‖θ‖ and GQ's MSPBE change by median factors of "
        f"{'; '.join(notes)}.",
    )


def _prediction(lab: Lab) -> Claim:
    runs, n = lab.runs(prediction.curve_runs), lab.config.prediction.runs
    errors = by_cell(runs, "mean_mspbe").reshape(-1, 3, n)
    value_errors = stacked(runs, "rmsve").mean(0).reshape(-1, 3, n).mean(-1)
    printed = by_cell(lab.runs(prediction.printed_runs), "mean_mspbe").reshape(-1, 3, n)
    as_printed, printed = verdicts.has_least_error(printed).verdict, printed.mean(-1)
    overall, notes = verdicts.has_least_error(errors), []
    for i, (domain, cells) in enumerate(runs.groupby("domain")):
        sigmas, finding = cells["sigma"].unique(), verdicts.has_least_error(errors[i : i + 1])
        notes.append(
            f"{_DOMAINS[domain]} {finding.effect:+.1f}% with σ = {sigmas[1]:g} ({finding.verdict}; "
            f"least value error at σ = {sigmas[value_errors[i].argmin()]:g})"
        )
    chosen = lab.chosen(prediction.BEST)
    at_edge = sum(row["alpha_at_edge"] or row["step_size_ratio_at_edge"] for row in chosen)
    return Claim(
        "G3",
        "Dynamic σ has the lowest MSPBE on all three domains",
        overall,
        "Percent by which the selected dynamic σ lowers the time-averaged MSPBE, against the "
        "better end on the least favourable domain",
        n,
        f"By domain: {'; '.join(notes)}. With the features as printed, σ changes the MSPBE by at "
        f"most {100 * (np.ptp(printed, axis=1) / printed.min(1)).max():.2f}%. In {at_edge} of "
        f"{len(chosen)} selections, α or η lies at the edge of our grid.",
        overall.differs_from(as_printed),
    )


def _distinct_variants(lab: Lab) -> dict[str, pd.DataFrame]:
    """Each setting of the assumption sweep once, by its description."""
    described = {}
    for _, runs in variants(lab).groupby("variant"):
        v = runs.iloc[0]
        tiles = f"p = {v['n_features']}" + " hashed" * bool(v["hashed"])
        rates = f"α = {v['alpha']:g}, η = {v['step_size_ratio']:.3g}"
        described[f"{rates}, {tiles}, exploration {v['exploration_rate']:g}"] = runs
    return described


def _versus_ends(
    lab: Lab, runs: pd.DataFrame, others: dict[str, pd.DataFrame], *, variance: bool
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
    for row in lab.chosen(mountain_car.SIGMAS):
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
    return finding, lab.config.mountain_car.runs, context, bool(differing)


def _cases(lab: Lab, others: dict[str, pd.DataFrame]) -> Claim:
    overall, n = lab.table(mountain_car.CASES).iloc[-1].to_dict(), lab.config.mountain_car.runs
    shares = np.array([cases.shares(by_cell(runs, "score").mean(1)) for runs in others.values()])
    leading = int((shares[:, 0] > shares[:, 1:].max(1)).sum())
    return Claim(
        "G6",
        "Case I is the most frequent, by more than chance",
        verdicts.case_one_leads(overall, n),
        "Case I's share less the larger of the other two, in points",
        n,
        f"Cases I, II and III take {overall['case_i']:.1f}%, {overall['case_ii']:.1f}% and "
        f"{overall['case_iii']:.1f}%. Shuffled σ labels reach our case I share with probability "
        f"{overall['p_value']:.2f}, and the paper's {overall['paper_case_i']:.1f}% with "
        f"probability {overall['paper_p_value']:.2f}. Case I is the most frequent, before any "
        f"test, in {leading} of {len(others)} settings of the assumption study.",
    )


def gq_claims(lab: Lab) -> Iterator[Claim]:
    yield _instability(lab)
    yield _convergence(lab)
    yield _prediction(lab)
    runs, others = scored(lab, mountain_car.variance_runs), _distinct_variants(lab)
    against = "against the better end at the least favourable α"
    finding, *rest = _versus_ends(lab, runs, others, variance=False)
    measure = f"Percent by which the selected dynamic σ raises the mean return, {against}"
    yield Claim._make(
        ["G4", "An intermediate σ has the best Mountain Car return", finding, measure, *rest]
    )
    finding, *rest = _versus_ends(lab, runs, others, variance=True)
    measure = f"Percent by which the selected dynamic σ lowers the variance, {against}"
    yield Claim._make(["G5", "Dynamic σ has the least variance", finding, measure, *rest])
    yield _cases(lab, others)
