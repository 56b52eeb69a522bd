"""G4, G5 and G6, and what the robustness figure shows. docs/mountain-car.md gives the rules."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from swiftgq._support.text import listing
from swiftgq.studies.mountain_car import cases
from swiftgq.studies.mountain_car.measures import later_spreads, spreads
from swiftgq.study import listed
from swiftgq.verdicts import (
    INCONCLUSIVE,
    REPRODUCED,
    Claim,
    Finding,
    estimate,
    judge,
    number,
)

RETURN_MARGIN, VARIANCE_MARGIN = 1, 10  # percent
LEAD_MARGIN = 5  # percentage points


def _by_sigma(runs: pd.DataFrame, measure: Callable[[pd.DataFrame], np.ndarray]) -> np.ndarray:
    """A measure by (σ, run), averaged over the step sizes."""
    by_alpha = (rows.groupby("alpha") for _, rows in runs.groupby("sigma"))
    return np.array([np.mean([measure(cell) for _, cell in cells], axis=0) for cells in by_alpha])


def _scores(cell: pd.DataFrame) -> np.ndarray:
    return cell["score"].to_numpy()


def _gains(scores: np.ndarray) -> np.ndarray:
    """By (dynamic σ, end, run), in percent of the end's mean. Higher scores are better."""
    ends = scores[[0, -1]]
    return 100 * (scores[1:-1, None] - ends) / abs(ends.mean(-1, keepdims=True)).clip(1e-12)


def _mostly_diverged(runs: pd.DataFrame) -> pd.Series:
    """By (α, σ). A diverged run's return is a constant, which has no variance and no best σ."""
    return runs.groupby(["alpha", "sigma"])["diverged"].mean() > 0.5


def _judge_returns(runs: pd.DataFrame) -> tuple[Finding, np.ndarray]:
    gains = _gains(_by_sigma(runs, _scores))
    finding = judge(gains, RETURN_MARGIN)
    void = _mostly_diverged(runs).groupby("alpha").all().any()
    return finding._replace(verdict=INCONCLUSIVE) if void else finding, gains


def _profile(values: Iterable[float], unit: str = "", digits: int = 3) -> str:
    """Values by σ, in words."""
    zero, *dynamic, one = values
    words = [number(x, digits) + unit for x in (zero, min(dynamic), max(dynamic), one)]
    between = " to ".join(dict.fromkeys(words[1:3]))
    return f"{words[0]} at σ = 0, {between} in between and {words[3]} at σ = 1"


def _step_sizes(runs: pd.DataFrame) -> str:
    return f"α = {listed(runs['alpha'].unique())}"


def _scope(runs: pd.DataFrame) -> str:
    return f"With η tuned, and averaged over {_step_sizes(runs)}, "


def _none_of(runs: pd.DataFrame) -> str:
    return f"none of σ = {listed(sorted(set(runs['sigma']) - {0, 1}))}"


def _setting(rows: pd.DataFrame) -> str:
    return f"{_step_sizes(rows)}, η = {rows['step_size_ratio'].iloc[0]:g}"


def best_return(runs: pd.DataFrame, unstable: pd.DataFrame) -> Claim:
    """G4, at the tuned setting of Figure 4; and apart, at one setting near instability."""
    (finding, gains), (there, gains_there) = _judge_returns(runs), _judge_returns(unstable)
    means = runs.groupby("sigma")["score"].mean()
    outcomes = unstable.groupby("sigma")[["score", "diverged"]].mean()
    best = outcomes.iloc[1 + gains_there.mean(-1).min(1).argmax()]
    diverged = 100 * outcomes["diverged"]
    return Claim(
        finding,
        estimate(finding, "% return"),
        "% of return, over the better end",
        RETURN_MARGIN,
        gains.shape[-1],
        paper="On Mountain Car an intermediate σ performs better than both σ = 0 and σ = 1 "
        "(Figure 4).",
        found=_scope(runs)
        + finding.say(
            "an intermediate σ does beat both ends.",
            f"{_none_of(runs)} beats both ends by {RETURN_MARGIN}%.",
            "these runs cannot tell whether an intermediate σ beats both ends.",
        )
        + f" The return is {_profile(means, digits=4)}. The "
        f"best intermediate σ's gain on the better end is {estimate(finding, '%')}.",
        where=there.say(
            "The authors are right near instability:",
            "Near instability an intermediate σ does not win:",
            "Near instability these runs do not decide it:",
        )
        + f" at {_setting(unstable)}, σ = {best.name:g} gains {estimate(there, '%')} on the better "
        f"end, and {diverged[best.name]:.0f}% of its runs diverge, against {diverged[0]:.0f}% at "
        f"σ = 0 and {diverged[1]:.0f}% at σ = 1. Its return there is {number(best['score'], 3)}, "
        f"against a tuned {number(means.max(), 3)}.",
        depends_on_settings=finding.differs_from(there.verdict),
        gains=gains,
    )


def _stalls(runs: pd.DataFrame) -> str:
    stalled = _by_sigma(runs, lambda cell: 100.0 * cell["stalled"].to_numpy())
    fewer = stalled[[0, -1]] - stalled[1:-1].mean(0)
    beaten = [f"σ = {end}" for end in (0, 1) if judge(fewer[[end, end]]).verdict == REPRODUCED]
    credit = f"so an intermediate σ does stall less often than {listing(beaten)}"
    later = runs.groupby(["sigma", "alpha"]).apply(lambda cell: later_spreads(cell).mean())
    return (
        f"The share of runs that stall late is {_profile(stalled.mean(-1), '%', 2)}"
        f"{f', {credit}' if beaten else ''}. Among the other runs the later variance is "
        f"{_profile(later.groupby('sigma').mean())}."
    )


def _across_sizes(sizes: pd.DataFrame) -> str:
    by_cell = sizes.groupby(["n_features", "sigma"]).apply(lambda cell: spreads(cell).mean())
    by_size = by_cell.groupby("n_features").mean()
    if len(by_size) < 2 or not by_size.min() > 0:
        return ""
    return (
        " The paper reports similar outcomes for every p. With our tiles, which widen as p "
        f"falls, the variance runs from {number(by_size.min())} at p = {by_size.idxmin()} to "
        f"{number(by_size.max())} at p = {by_size.idxmax()}."
    )


def least_variance(runs: pd.DataFrame, sizes: pd.DataFrame) -> Claim:
    """G5."""
    parts = _by_sigma(runs, spreads)
    gains = _gains(-parts)
    finding = judge(gains, VARIANCE_MARGIN)
    if _mostly_diverged(runs).any():
        finding = finding._replace(verdict=INCONCLUSIVE)
    return Claim(
        finding,
        estimate(finding, "% variance saved"),
        "% less variance than the better end",
        VARIANCE_MARGIN,
        gains.shape[-1],
        paper="The return varies least with a dynamic σ, and not with σ = 0 or σ = 1 (Figure 5).",
        found=_scope(runs)
        + finding.say(
            "an intermediate σ does have less variance than both ends.",
            f"{_none_of(runs)} has {VARIANCE_MARGIN}% less variance than both ends.",
            "these runs cannot tell whether an intermediate σ has less variance than both ends.",
        )
        + f" Its mean over episodes is {_profile(parts.mean(-1))}."
        f" The best intermediate σ's saving on the better end is {estimate(finding, '%')}.",
        where=_stalls(runs) + _across_sizes(sizes),
        gains=gains,
    )


def case_one(dynamic: pd.DataFrame, ends: pd.DataFrame, seed: int) -> Claim:
    """G6. Case I must lead each other case. To lead their mean follows from that, but has less
    noise, and is the same as to exceed chance's third."""
    shares = cases.repeated(*cases.means(dynamic, ends)).mean(1)
    gains = shares[0] - np.array([shares[1], shares[2], shares[1:].mean(0)])
    finding, (first, second, third) = judge(gains, LEAD_MARGIN), shares.mean(1)
    by_chance = cases.paper_chance(np.random.default_rng(seed)).mean(0)
    claimed = cases.PAPER_OVERALL[0]
    return Claim(
        finding,
        estimate(finding, "points of lead"),
        "points by which that case leads",
        LEAD_MARGIN,
        ends["run"].nunique(),
        paper=f"Most often an intermediate σ beats both ends: {claimed}% of them do, "
        f"{cases.PAPER_OVERALL[1]}% beat one and {cases.PAPER_OVERALL[2]}% neither (Table 1).",
        found=finding.say(
            "Beating both ends is the most frequent case.",
            "Beating both ends does not stand out as the most frequent case.",
            "These runs cannot tell which case is the most frequent.",
        )
        + f" In an average table of {dynamic['run'].nunique()} runs, {first:.0f}% of the "
        f"intermediate σ beat both, {second:.0f}% one and {third:.0f}% neither: a lead of "
        f"{estimate(finding, 'points')}.",
        where="One such table swings with the luck of the two ends that every σ meets. If σ had no "
        f"effect, each case would average a third, and {cases.p_value(by_chance, claimed):.0%} of "
        f"tables would reach the paper's {claimed}%.",
        gains=gains,
    )


def robustness(table: pd.DataFrame) -> str:
    """The finding of `mountain_car_robustness`."""
    near = table[table["group"] == "near_instability"].set_index("sigma")
    keys = ["alpha", "step_size_ratio", "exploration_rate"]
    grown = table[table["group"].isin(keys)].drop_duplicates([*keys, "sigma"]).set_index(keys)
    zero, one = (grown[grown["sigma"] == end] for end in (0, 1))
    sampling, expecting = (
        (better["return_low"] > worse["return_high"]).sum()
        for better, worse in ((one, zero), (zero, one))
    )
    diverged = 100 * grown.groupby("sigma")["diverged_runs"].sum() / zero["runs"].sum()
    best = near.loc[near["return"].idxmax()]
    return (
        f"Of the {len(zero)} settings in which one thing grows, σ = 1 has the clearly better "
        f"return in {sampling} and σ = 0 in {expecting}. Over them all, the share that diverged is "
        f"{_profile(diverged, '%', 2)}. At {_setting(near)} the best return is at "
        f"σ = {best.name:g}: {number(best['return'], 3)}, against {number(near['return'][0], 3)} "
        f"at σ = 0 and {number(near['return'][1], 3)} at σ = 1."
    )
