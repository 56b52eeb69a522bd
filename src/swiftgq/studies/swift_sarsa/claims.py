"""The claims of the Swift-Sarsa paper."""

import numpy as np
import pandas as pd

from swiftgq.analysis import verdicts
from swiftgq.analysis.evidence import Claim
from swiftgq.environments.operant import BEST_REWARD, START_DENSITY
from swiftgq.stats import by_cell, mean_interval, stacked
from swiftgq.studies.swift_sarsa import Settings
from swiftgq.studies.swift_sarsa.tables import PAPER_OPTIMUM


def _rewards(runs: pd.DataFrame) -> np.ndarray:
    return by_cell(runs, "lifetime_reward") if len(runs) else np.empty((0, 0))


def _ends(runs: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The rewards at the least value of `column` and, if that is not the only one, the greatest."""
    least = runs[column] == runs[column].min()
    return _rewards(runs[least]), _rewards(runs[(runs[column] == runs[column].max()) & ~least])


def meta_step_size(grid: pd.DataFrame, settings: Settings) -> Claim:
    runs = settings.runs
    means = grid.groupby(["meta_step_size", "run"])["lifetime_reward"].mean().unstack()
    adapting = means[means.index > 0]
    profile = ", ".join(
        f"{reward:.4f} at {theta:g}" for theta, reward in means.mean(axis=1).items()
    )
    return Claim(
        verdicts.improves_with_meta_step_size(adapting.to_numpy(), adapting.index.to_numpy()),
        "Lifetime reward gained for each tenfold θ",
        runs,
        f"Mean reward by θ: {profile}.",
    )


def wide_range(grid: pd.DataFrame, assumptions: pd.DataFrame, settings: Settings) -> Claim:
    runs = settings.runs
    rewards, close = _rewards(grid), verdicts.CLOSE
    means, assumed = rewards.mean(1), _rewards(assumptions).mean(1)
    finding = verdicts.wide_range_is_close(rewards, PAPER_OPTIMUM)
    strict = verdicts.wide_range_is_close(rewards, BEST_REWARD)
    return Claim(
        finding,
        f"Reward that the best {verdicts.WIDE:.0%} of the grid all reach, less {close:.0%} of the "
        f"paper's optimum {PAPER_OPTIMUM}",
        runs,
        f"That level is reached by {(means >= close * PAPER_OPTIMUM).sum()} of {len(means)} cells. "
        f"With the exact optimum {BEST_REWARD:.4f} the count is "
        f"{(means >= close * BEST_REWARD).sum()}, and the verdict would be {strict.verdict}. "
        f"Over {len(assumed)} choices of γ and λ, one cell's reward runs from "
        f"{assumed.min():.4f} to {assumed.max():.4f}, and comes close to the "
        f"paper's optimum in {(assumed >= close * PAPER_OPTIMUM).sum()}.",
        finding.differs_from(strict.verdict),
    )


def _too_large(s: Settings, n_features: int) -> float:
    """The initial step size above which the first steps break the bound η."""
    return s.max_step_size / (START_DENSITY * n_features)


def distractors(grid: pd.DataFrame, settings: Settings) -> Claim:
    s = settings
    bound = _too_large(s, s.n_features[-1])
    small = grid["initial_step_size"] <= bound
    overall, below, above = (
        verdicts.earns_more(*_ends(cells, "n_features"))
        for cells in (grid, grid[small], grid[~small])
    )
    split = (
        f"It is {above.effect:.3g} ({above.verdict}) over initial step sizes above {bound:.2g}, "
        f"which break the bound η, and {below.effect:.3g} ({below.verdict}) over the others."
    )
    return Claim(
        overall,
        f"Mean reward with {s.n_features[0]:,} features less that with {s.n_features[-1]:,}",
        s.runs,
        split if np.isfinite(below.effect + above.effect) else "",
        overall.differs_from(below.verdict) or overall.differs_from(above.verdict),
    )


def decay(runs: pd.DataFrame, settings: Settings) -> Claim:
    s = settings
    bound, decays = _too_large(s, s.decay.n_features), s.decay.step_size_decays
    strongest, weakest = _ends(runs[runs["initial_step_size"] > bound], "step_size_decay")
    context = ""
    if len(weakest):
        gains = (strongest - weakest).mean(0)
        context = f"Single runs give {gains.min():.3g} to {gains.max():.3g}."
    return Claim(
        verdicts.earns_more(strongest, weakest),
        f"Reward with decay {decays[0]:g} less that with {decays[-1]:g}, over initial step sizes "
        f"above {bound:.2g}",
        s.runs,
        context,
    )


def credit(swift: pd.DataFrame, baseline: pd.DataFrame, settings: Settings) -> Claim:
    runs = settings.runs
    cues, largest = stacked(swift, "cue_weights")[-1], stacked(swift, "distractor_weights")[-1, -1]
    ours, theirs = _rewards(swift)[0], _rewards(baseline)[0]
    _, low, high = mean_interval(ours - theirs)
    interval = (
        f" (the difference lies from {low:.4f} to {high:.4f})" if runs >= verdicts.FEW_RUNS else ""
    )
    return Claim(
        verdicts.credits_cues(cues, largest),
        "Smallest cue weight less the largest distractor weight, at the end of life",
        runs,
        f"Cue weights average {cues.mean():.3g} and the largest distractor {largest.mean():.3g}. "
        f"Swift-Sarsa earns {ours.mean():.4f}, and True Online Sarsa(λ) with a tuned step size "
        f"{theirs.mean():.4f}{interval}.",
    )
