"""The GQ(σ,λ) paper's claims about divergence and convergence. See docs/gq.md."""

import math

import numpy as np
import pandas as pd

from swiftgq._support.text import listing
from swiftgq.stats import by_cell
from swiftgq.studies.divergence import DOMAINS, PAPER_LAMBDA, PAPER_RATIOS, Settings
from swiftgq.studies.prediction import NAMES
from swiftgq.study import listed
from swiftgq.verdicts import (
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    Finding,
    estimate,
    exactly,
    judge,
    number,
)

TENFOLD = 1  # in powers of ten: the rise that is divergence, and the fall that is convergence
_DEMONSTRATION = ["domain", "lambda_", "alpha", "sigma"]


def _change(decades: float) -> str:
    factor = float(f"{10.0 ** abs(decades):.2g}")
    return f"{'rose' if decades > 0 else 'fell'} by a factor of {number(factor)}"


def _fold(what: str, finding: Finding, sign: int, offset: float = 0) -> str:
    """‖θ‖ rose 607-fold (543 to 677), for a finding whose effect + offset is sign·log₁₀ of that."""
    if math.isnan(finding.effect):
        return estimate(finding)
    decades = sign * (np.array(finding[1:]) + offset)
    size, *ends = 10.0 ** (decades if decades[0] > 0 else -decades)
    factor = estimate(Finding(finding.verdict, size, *sorted(ends)), "-fold", signed=False)
    return f"{what} {'rose' if decades[0] > 0 else 'fell'} {factor}"


def _surely(gains: pd.Series) -> bool:
    return judge(gains.to_numpy()).verdict == REPRODUCED


def _at_paper_lambda(stability: pd.DataFrame, domain: str) -> pd.DataFrame:
    return stability[(stability["domain"] == domain) & (stability["lambda"] == PAPER_LAMBDA)]


def _extent(rows: pd.DataFrame, column: str, positive: str, otherwise: str) -> str:
    """The σ at which a column is positive, in words."""
    sigmas = rows.loc[rows[column] > 0, "sigma"]
    if sigmas.empty:
        return f"{otherwise} for every σ"
    return f"{positive} for {len(sigmas)} of {len(rows)} values of σ, up to {sigmas.max():g}"


def divergence(runs: pd.DataFrame, stability: pd.DataFrame, settings: Settings) -> Claim:
    """G1. σ = 1 is on-policy, where the paper itself expects convergence, so it is left out."""
    off_policy = runs[runs["sigma"] < 1]
    by_alpha = {alpha: by_cell(rows, "growth") for alpha, rows in off_policy.groupby("alpha")}
    gains = by_alpha.get(settings.paper.alpha, np.empty(0))
    finding, growing = judge(gains), []
    for alpha, rows in runs.groupby("alpha"):
        if sigmas := [s for s, cell in rows.groupby("sigma") if _surely(cell["growth"])]:
            growing.append(f"at α = {alpha:g} for σ = {listed(sigmas)}")
    grew = sum(judge(gain).verdict == REPRODUCED for gain in gains)
    effect, least = _fold("‖θ‖", finding, 1), ""
    if gains.size:
        sigma = off_policy["sigma"].unique()[gains.mean(1).argmin()]
        effect = f"grew at {grew} of {len(gains)} σ; at σ = {sigma:g}, {effect}"
        least = f"; at σ = {sigma:g} their norm {_change(finding.effect)}"
    two_state, baird = (
        _extent(_at_paper_lambda(stability, domain), "max_eigenvalue", "unstable", "stable")
        for domain in DOMAINS
    )
    unstable = stability.query("domain == 'two_state' and max_eigenvalue > 0")["lambda"]
    lower = f", and unstable for some σ up to λ = {unstable.max():g}" if len(unstable) else ""
    return Claim(
        finding=finding,
        effect=effect,
        unit="powers of ten by which ‖θ‖ grows",
        margin=0,
        runs=settings.runs,
        paper=(
            "Figure 2 shows Eq. 10 as unstable on the two-state example at γ = λ = "
            f"{PAPER_LAMBDA}, and says that the solutions for all σ from 0 to 1 are similar."
        ),
        found=(
            f"Over {settings.steps:,} steps of Eq. 10 at α = "
            f"{settings.paper.alpha:g}, the weights surely grew at {grew} of {len(gains)} values "
            f"of σ below 1{least}. The expected update is {two_state} at this λ{lower}."
        ),
        where=(
            "The authors are right that sampled weights can blow up: they grew "
            f"{'; '.join(growing)}."
            if growing
            else "In no setting that we ran did the sampled weights surely grow."
        )
        + f" On Baird's star at λ = {PAPER_LAMBDA} the expected update is {baird}.",
        depends_on_settings=any(finding.differs_from(judge(g).verdict) for g in by_alpha.values()),
        gains=gains,
    )


def _where_the_other_diverges(runs: pd.DataFrame) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
    """The runs of the semi-gradient method and of GQ, wherever the first surely grows tenfold."""
    pairs = []
    for _, demonstration in runs.groupby(_DEMONSTRATION):
        (_, other), *others = demonstration.groupby("step_size_ratio")
        if _surely(other["growth"] - TENFOLD):
            pairs += [(other, gq) for _, gq in others]
    return pairs


def _fall(gq: pd.DataFrame) -> np.ndarray:
    return -gq["mspbe_growth"].to_numpy() - TENFOLD


def _unstable_ratios(stability: pd.DataFrame, lambda_: float) -> str:
    """At σ = 0, for how many of the paper's η the expected update is unstable."""
    rows = stability[(stability["sigma"] == 0) & (stability["lambda"] == lambda_)]
    rows = rows[np.isclose(rows["step_size_ratio"].to_numpy()[:, None], PAPER_RATIOS).any(1)]
    unstable = (rows["max_eigenvalue"] > 0).groupby(rows["domain"], sort=False).sum()
    if not unstable.any():
        return "none"
    return listing(f"{n} on {NAMES[str(domain)]}" for domain, n in unstable.items())


def gq_stability_finding(table: pd.DataFrame) -> str:
    least = table.query("sigma == 0 and `lambda` == 0").groupby("domain", sort=False).first()
    needs = listing(
        f"{number(eta)} on {NAMES[str(domain)]}"
        for domain, eta in least["least_step_size_ratio"].items()
    )
    return (
        f"At σ = 0 and λ = 0, GQ's expected update is stable once η is above {needs}. Of the "
        f"{len(PAPER_RATIOS)} values of η that the paper uses on Mountain Car, it is unstable for "
        f"{_unstable_ratios(table, 0)}. At the paper's λ = {PAPER_LAMBDA} it is unstable for "
        f"{_unstable_ratios(table, PAPER_LAMBDA)} of them."
    )


def _noisy_divergence(others: pd.DataFrame) -> str:
    """The setting in which GQ's diverged runs most outnumber the semi-gradient method's."""
    diverged = others.groupby([*_DEMONSTRATION, "step_size_ratio"])["diverged"].sum().unstack()
    excess = diverged.sub(diverged[0.0], axis=0)
    if not excess.to_numpy().max() > 0:
        return ""
    row, column = np.argwhere(excess.to_numpy() == excess.to_numpy().max())[-1]
    domain, lambda_, alpha, sigma = diverged.index[row]
    return (
        f" GQ can also do worse: on {NAMES[domain]} at λ = {lambda_:g}, α = {alpha:g}, "
        f"η = {diverged.columns[column]:g} and σ = {sigma:g}, it diverged in "
        f"{diverged.iloc[row, column]} of {others['run'].nunique()} runs, and the semi-gradient "
        f"method in {diverged.iloc[row, 0]}."
    )


def convergence(
    two_state: pd.DataFrame,
    baird: pd.DataFrame,
    others: pd.DataFrame,
    stability: pd.DataFrame,
    settings: Settings,
) -> Claim:
    """G2. Where the semi-gradient weights do not grow, a demonstration says nothing either way."""
    pairs = _where_the_other_diverges(pd.concat([two_state, baird]))
    gains = np.array([_fall(gq) for _, gq in pairs])
    finding, setting = judge(gains), f"At λ = {settings.lambda_:g} and η = 1"
    if pairs:
        other, gq = pairs[gains.mean(1).argmin()]
        found = (
            f"{setting}, the semi-gradient weights grew at least tenfold in {len(pairs)} of "
            f"{1 + len(settings.baird_sigmas)} demonstrations (two_state_divergence and "
            "baird_divergence). In the one least favourable to GQ, "
            f"they {_change(other['growth'].mean())} while GQ's MSPBE "
            f"{_change(gq['mspbe_growth'].mean())}."
        )
    else:
        found = f"{setting}, the semi-gradient weights did not surely grow tenfold anywhere."
    tried = [gq for _, gq in _where_the_other_diverges(others)]
    elsewhere = [judge(_fall(gq)).verdict for gq in tried]
    fell = {
        gq["lambda_"].iloc[0] for gq, v in zip(tried, elsewhere, strict=True) if v == REPRODUCED
    }
    lambdas = f" (at λ = {listed(sorted(fell))})" if fell else ""
    tally = (
        f" Over {len(elsewhere)} settings of η, λ and α in which the semi-gradient weights grew, "
        f"GQ's MSPBE fell tenfold within {settings.steps:,} steps in "
        f"{elsewhere.count(REPRODUCED)}{lambdas}, and did not in {elsewhere.count(NOT_REPRODUCED)}."
    )
    return Claim(
        finding=finding,
        effect=f"at λ = {settings.lambda_:g} and η = 1, {_fold('MSPBE', finding, -1, TENFOLD)}",
        unit="powers of ten of fall beyond tenfold",
        margin=0,
        runs=settings.runs,
        paper="GQ(σ,λ) is convergent and stable, where the semi-gradient method is not.",
        found=found,
        where=(
            f"The paper uses {len(PAPER_RATIOS)} values of η on Mountain Car. At σ = 0 GQ's own "
            f"expected update is unstable for {_unstable_ratios(stability, 0)} at λ = 0, and for "
            f"{_unstable_ratios(stability, PAPER_LAMBDA)} at λ = {PAPER_LAMBDA}."
            f"{tally if elsewhere else ''}{_noisy_divergence(others)}"
        ),
        depends_on_settings=any(map(finding.differs_from, elsewhere)),
        gains=gains,
    )


def indefiniteness(stability: pd.DataFrame) -> Claim:
    """G7. One off-policy σ is enough."""
    rows, column = _at_paper_lambda(stability, "two_state"), "max_symmetric_eigenvalue"
    finding = exactly(rows.loc[rows["sigma"] < 1, column].max())
    extent = _extent(rows, column, "not negative definite", "negative definite")
    passing = ((rows[column] > 0) & (rows["max_eigenvalue"] < 0)).sum()
    on_policy = "is" if (rows.loc[rows["sigma"] == 1, column] < 0).all() else "is not"
    where = f"On-policy, at σ = 1, it {on_policy} negative definite."
    if passing:
        where += (
            f" For {passing} values of σ it is stable without being negative definite: the "
            "expected weights can grow for a while, and then converge. A short run may show only "
            "the rise."
        )
    return Claim(
        finding=finding,
        effect=f"largest eigenvalue {estimate(finding)}",
        unit="largest eigenvalue of (A + Aᵀ)/2",
        margin=0,
        runs=0,
        paper=(
            "On-policy, the matrix A of the expected update is negative definite. Off-policy "
            "nothing guarantees that, and so θ may diverge."
        ),
        found=(
            f"On the two-state example at λ = {PAPER_LAMBDA}, A is {extent}. The largest "
            f"eigenvalue of its symmetric part reaches {number(finding.effect)}."
        ),
        where=where,
    )


def _late_fall(runs: pd.DataFrame) -> np.ndarray:
    """By (σ, run). A diverged run has stopped, so it counts by its whole growth."""
    growth = runs["late_growth"].where(~runs["diverged"], runs["growth"])
    return -by_cell(runs.assign(late_growth=growth), "late_growth")


def theorem(runs: pd.DataFrame, settings: Settings) -> Claim:
    """G8. The solution is θ = 0, so a run that converges has a falling ‖θ‖."""
    gains, reverse = _late_fall(runs[runs["as_printed"]]), _late_fall(runs[~runs["as_printed"]])
    finding, sigmas = judge(gains), settings.theorem.sigmas
    worst = gains.mean(1).argmin()
    overall = by_cell(runs[runs["as_printed"]], "growth")[worst].mean()

    def falling(by_sigma: np.ndarray) -> str:
        found = [s for s, g in zip(sigmas, by_sigma, strict=True) if judge(g).verdict == REPRODUCED]
        return f"at σ = {listed(found)}" if found else "at no σ that we ran"

    return Claim(
        finding=finding,
        effect=f"{_fold('‖θ‖', finding, -1)} in the last half",
        unit="powers of ten of late fall in ‖θ‖",
        margin=0,
        runs=settings.runs,
        paper=(
            "Theorem 1: GQ converges if the step sizes decrease with β/α → 0. Its Assumption 2 "
            "presumes that the weights stay bounded, so a run whose weights grow without bound "
            "does not contradict the theorem, but gets no guarantee from it."
        ),
        found=(
            f"On the two-state example at λ = {settings.lambda_:g} and σ = {sigmas[worst]:g}, with "
            f"such step sizes, the distance to the solution {_change(-gains[worst].mean())} over "
            f"the last half of {settings.theorem.steps:,} steps, and {_change(overall)} over all "
            f"of them. With α and β exchanged it {_change(-reverse[worst].mean())} over the last "
            "half."
        ),
        where=(
            f"With the theorem's order the distance was surely still falling {falling(gains)}; "
            f"with α/β → 0, {falling(reverse)}. By exact algebra, as β/α → 0 GQ's expected update "
            "is stable only where the semi-gradient method's already is."
        ),
        depends_on_settings=any(finding.differs_from(judge(g).verdict) for g in gains),
        gains=gains,
    )
