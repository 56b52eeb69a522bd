"""The claims of the Swift-Sarsa paper. docs/swift-sarsa.md gives the rules and their power."""

from collections.abc import Iterable
from itertools import combinations_with_replacement, groupby

import numpy as np
import pandas as pd

from swiftgq._support.text import listing
from swiftgq.environments.operant import BEST_REWARD
from swiftgq.studies.swift_sarsa import comparisons
from swiftgq.studies.swift_sarsa.comparisons import CLOSE, PAPER_OPTIMUM, UNITS, pooled, rewards
from swiftgq.verdicts import NO_DATA, Claim, Finding, estimate, judge, number, setting

MARGIN = 1e-4  # reward a step: under 1% of the range from a random policy to the best
WIDE = 2  # decades of θ, and of the initial step size


def _decades(values: Iterable[float]) -> float:
    positive = [value for value in values if value > 0] or [1]
    return round(np.log10(max(positive) / min(positive)), 1)


def _span(values: Iterable[float], name: str) -> str:
    low, *_, high = sorted([*values] * 2)
    if low == high:
        return f"{name} = {setting(low)}"
    decades = _decades(values)
    unit = "decade" if decades == 1 else "decades"
    return f"{decades:g} {unit} of {name} ({setting(low)} to {setting(high)})"


def _region(thetas: Iterable[float], alphas: Iterable[float]) -> str:
    return f"{_span(thetas, 'θ')} and {_span(alphas, 'α_init')}"


def _only(runs: pd.DataFrame, column: str) -> str:
    return setting(runs[column].iloc[0])


def _side(breaks: object) -> str:
    return "is too large for the bound η" if breaks else "is within the bound η"


def _answer(finding: Finding) -> str:
    return finding.say("It does.", "It does not.", "These runs cannot tell.")


def _best_meta_step_size(heatmaps: pd.DataFrame) -> str:
    """What θ does in Figure 1, on either side of the bound."""
    sentences = []
    for breaks, cells in heatmaps.groupby("breaks_bound"):
        means = cells.groupby("meta_step_size")["lifetime_reward"].mean()
        sentences.append(
            f"Where α_init {_side(breaks)}, the heatmaps' mean reward is {number(means.min(), 3)} "
            f"at the worst θ and {number(means.max(), 3)} at the best, {setting(means.idxmax())}."
        )
    return " ".join(sentences)


def meta_step_size(runs: pd.DataFrame, heatmaps: pd.DataFrame) -> Claim:
    gains = comparisons.slope(runs)
    finding, means = judge(gains, MARGIN), rewards(runs, "meta_step_size").mean(axis=1)
    profile = listing(
        f"{number(reward, 3)} at θ = {setting(theta)}" for theta, reward in means.items()
    )
    return Claim(
        finding,
        estimate(finding, "a decade of θ"),
        UNITS["S1"],
        MARGIN,
        runs["run"].nunique(),
        "Performance improves as the meta-step-size θ increases.",
        f"{_answer(finding)} From the initial step size α_init = "
        f"{_only(runs, 'initial_step_size')}, reward a step is {profile}. The change for each "
        f"tenfold θ is {estimate(finding)}.",
        _best_meta_step_size(heatmaps),
        gains=gains,
    )


def widest_range(heatmaps: pd.DataFrame) -> tuple[list[float], list[float]]:
    """The θ and initial step sizes of the largest rectangle that is close in every panel."""
    cells = heatmaps[heatmaps["meta_step_size"] > 0]
    close = cells.groupby(["meta_step_size", "initial_step_size"])["close"].all().unstack()
    is_close = close.to_numpy(bool)
    ranges: list[tuple[list[float], list[float]]] = [([], [])]
    for first, last in combinations_with_replacement(range(len(close)), 2):
        throughout = zip(close.columns, is_close[first : last + 1].all(0), strict=True)
        ranges += [
            (list(close.index[first : last + 1]), [alpha for alpha, _ in stretch])
            for holds, stretch in groupby(throughout, lambda pair: pair[1])
            if holds
        ]
    return max(ranges, key=lambda pair: len(pair[0]) * len(pair[1]))


def wide_range(runs: pd.DataFrame, heatmaps: pd.DataFrame, assumptions: pd.DataFrame) -> Claim:
    thetas, alphas = runs["meta_step_size"], runs["initial_step_size"]
    gains, strict = comparisons.closeness(runs), comparisons.closeness(runs, BEST_REWARD)
    if min(_decades(thetas), _decades(alphas)) >= WIDE:
        finding, against_best = judge(gains), judge(strict)
    else:
        finding = against_best = NO_DATA
    percent = Finding(finding.verdict, *(CLOSE + points for points in finding[1:]))
    share = estimate(percent, "% of the optimum", signed=False)
    widest = widest_range(heatmaps)
    seen = f"over {_region(*widest)}" if widest[0] else "nowhere"
    lead = finding.say("confirm", "rule out", "do not settle")
    worst, worst_of_best = (number(CLOSE + g.mean(axis=1).min()) for g in (gains, strict))
    failing = assumptions.groupby("lambda")["close"].any().loc[lambda close: ~close].index
    traces = f", and for none with λ = {listing(map(setting, failing))}" if len(failing) else ""
    return Claim(
        finding,
        f"{_decades(thetas):g}×{_decades(alphas):g} decades: {share}",
        UNITS["S2"],
        0,
        runs["run"].nunique(),
        "For a wide range of its parameters, Swift-Sarsa comes close to the optimal lifetime "
        f"reward of about {PAPER_OPTIMUM}.",
        f"In the heatmaps, reward reaches {CLOSE}% of that at every n {seen}. The verdict's runs "
        f"{lead} a range fixed in advance, {_region(thetas, alphas)}, whose worst corner earns "
        f"{worst}%.",
        f"A policy that needs no time to learn earns {BEST_REWARD:.4f}: that corner earns "
        f"{worst_of_best}% of this, a stricter standard than the paper's, by which the verdict "
        f'would be "{against_best.verdict}". The paper does not state γ and λ. At one setting '
        "inside the range, reward is close to the paper's optimum for "
        f"{assumptions['close'].sum()} of {len(assumptions)} choices of them{traces}.",
        finding.differs_from(against_best.verdict),
        gains=gains,
    )


def distractors(runs: pd.DataFrame) -> Claim:
    losses = comparisons.loss_to_distractors(runs)
    finding = judge(pooled(losses), MARGIN)
    parts = {alpha: judge(loss, MARGIN) for alpha, loss in losses.iterrows()}
    breaks = comparisons.too_large(runs).groupby(runs["initial_step_size"]).any()
    where = (
        f"From α_init = {setting(alpha)}, which {_side(breaks[alpha])}, "
        f"there is {part.say('a loss', 'no loss that matters', 'no sure loss')}: "
        f"{estimate(part)}."
        for alpha, part in parts.items()
    )
    lead = finding.say("On average it does.", "On average it does not.", "These runs cannot tell.")
    return Claim(
        finding,
        estimate(finding, "reward lost a step"),
        UNITS["S3"],
        MARGIN,
        runs["run"].nunique(),
        "More distractors make the problem harder, and performance worsens.",
        f"{lead} Going from {runs['n_features'].min():,} features to {runs['n_features'].max():,}, "
        f"the reward lost a step is {estimate(finding)}.",
        " ".join(where),
        any(finding.differs_from(part.verdict) for part in parts.values()),
        gains=pooled(losses),
    )


def _does(gain: Finding) -> str:
    return gain.say("helps", "loses" if gain.high < 0 else "gains nothing", "shows no sure gain")


def decay(runs: pd.DataFrame) -> Claim:
    kept, dropped = (comparisons.gain_from_decay(runs, reset=reset) for reset in (True, False))
    finding, n = judge(pooled(kept), MARGIN), runs["run"].nunique()
    others = {theta: judge(gains, MARGIN) for theta, gains in dropped.iterrows()}
    depends = any(finding.differs_from(other.verdict) for other in others.values())
    if depends:
        reading = "The verdict depends on that reading."
    elif all(other.verdict == finding.verdict for other in others.values()):
        reading = "The verdict is the same under both readings."
    else:
        reading = "These runs cannot tell whether the verdict depends on that reading."
    by_theta = "; ".join(
        f"at θ = {setting(theta)} decay {_does(other)}, {estimate(other)}"
        for theta, other in others.items()
    )
    found = (
        f"{_answer(finding)} From α_init = {_only(runs, 'initial_step_size')}, the gain from "
        f"decay ε = {runs['step_size_decay'].min():g} is {estimate(finding, 'a step')}, and it is "
        f"positive in {(kept.mean() > 0).sum()} of {n} runs."
    )
    where = (
        'Our "no decay" keeps the reset of h and z̄, which the pseudocode colours as part of '
        f"decay. If it drops that too, then {by_theta}. {reading}"
    )
    if kept.empty:
        found, where = "This config has no decay, or no α_init that breaks the bound η.", ""
    return Claim(
        finding,
        estimate(finding, "reward a step"),
        UNITS["S4"],
        MARGIN,
        n,
        "Step-size decay improves performance when the initial step size is too large.",
        found,
        where,
        depends,
        gains=pooled(kept),
    )


def credit(swift: pd.DataFrame, baseline: pd.DataFrame) -> Claim:
    gains = comparisons.lead_of_cues(swift)
    finding = judge(gains)
    cue, distractor = swift["smallest_cue_weight"], swift["largest_distractor_weight"]
    ours, theirs = (runs["lifetime_reward"].to_numpy() for runs in (swift, baseline))
    diverged = baseline["diverged"].sum()
    lost = f" The baseline diverged in {diverged} of {len(baseline)} runs." if diverged else ""
    return Claim(
        finding,
        estimate(finding, "more weight on cues"),
        UNITS["S5"],
        0,
        len(swift),
        "Swift-Sarsa learns to assign credit to the relevant signals, with no prior knowledge.",
        f"{_answer(finding)} Among {_only(swift, 'n_features')} features, the smallest weight "
        f"of a cue ends at {number(cue.mean())} on average, and the largest of any distractor at "
        f"{number(distractor.mean())}.",
        f"This is one cell, at θ = {_only(swift, 'meta_step_size')}. There Swift-Sarsa "
        f"earns {number(ours.mean(), 3)} a step, and True Online Sarsa(λ) with a tuned step size "
        f"{number(theirs.mean(), 3)}: the difference is {estimate(judge(ours - theirs))}.{lost}",
        gains=gains,
    )
