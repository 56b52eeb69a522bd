"""The rule for each claim, on plain arrays with the runs last. See docs/claims.md."""

from typing import NamedTuple

import numpy as np

from swiftgq.stats import LEVEL, mean_interval

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
FEW_RUNS, MANY_RUNS = 3, 10  # the fewest for means over a lifetime, and for skewed quantities

# An effect that is surely below its margin is too small to count.
REWARD_MARGIN = 1e-4  # a step; under 1% of the range from a random policy to the best
MSPBE_MARGIN = 5  # percent
RETURN_MARGIN = 1  # percent
VARIANCE_MARGIN = 10  # percent
CLOSE, WIDE = 0.9, 0.25  # S2: within this fraction of the optimum, on this share of the grid
DECADES = 1  # G2: the rise that is divergence, and the fall that is convergence


class Finding(NamedTuple):
    verdict: str
    effect: float
    low: float
    high: float

    def differs_from(self, other: str) -> bool:
        """Whether the verdict under another setting is definite, and not this one."""
        return other not in (self.verdict, INCONCLUSIVE)


NO_DATA = Finding(INCONCLUSIVE, np.nan, -np.inf, np.inf)


def _decide(effect: float, low: float, high: float, margin: float) -> Finding:
    verdict = REPRODUCED if low > 0 else NOT_REPRODUCED if high < margin else INCONCLUSIVE
    return Finding(verdict, float(effect), float(low), float(high))


def judge(gains: np.ndarray, margin: float, least_runs: int) -> Finding:
    """Does some candidate gain in every comparison? `gains` is by ([candidate,] [comparison,] run).

    The intervals hold all at once, so they hold for the best candidate's worst comparison.
    """
    gains = np.asarray(gains, float).reshape((1,) * (3 - np.ndim(gains)) + np.shape(gains))
    mean, low, high = mean_interval(gains, gains[..., 0].size)
    unknown = ~(np.ptp(gains, axis=-1) > 0) | (gains.shape[-1] < least_runs)
    bounds = mean, np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high)
    effect, lowest, highest = (bound.min(1).max() for bound in bounds)
    return _decide(effect, lowest, highest, margin)


def improves_with_meta_step_size(rewards: np.ndarray, meta_step_sizes: np.ndarray) -> Finding:
    """S1. `rewards` is by (θ > 0, run); the effect is the slope per decade."""
    if len(meta_step_sizes) < 2:
        return NO_DATA
    return judge(np.polyfit(np.log10(meta_step_sizes), rewards, 1)[0], REWARD_MARGIN, FEW_RUNS)


def wide_range_is_close(rewards: np.ndarray, optimum: float) -> Finding:
    """S2. `rewards` is by (cell, run). Fewer than four cells are no range."""
    if len(rewards) < 1 / WIDE:
        return NO_DATA
    return judge(np.quantile(rewards, 1 - WIDE, axis=0) - CLOSE * optimum, 0, FEW_RUNS)


def earns_more(rewards: np.ndarray, others: np.ndarray) -> Finding:
    """S3 and S4. Both are by (cell, run), paired."""
    if not (len(rewards) and len(others)):
        return NO_DATA
    return judge((rewards - others).mean(0), REWARD_MARGIN, FEW_RUNS)


def credits_cues(cue_weights: np.ndarray, largest_distractor: np.ndarray) -> Finding:
    """S5. `cue_weights` is by (cue, run)."""
    return judge(cue_weights.min(0) - largest_distractor, 0, FEW_RUNS)


def unstable_for_every_sigma(max_eigenvalues: np.ndarray) -> Finding:
    """G1. Exact, so the interval is a point."""
    least = max_eigenvalues.min()
    return _decide(least, least, least, np.inf)


def converges_where_other_diverges(gq_errors: np.ndarray, other_norms: np.ndarray) -> Finding:
    """G2. GQ's MSPBE and the semi-gradient method's ‖θ‖, last over first, by (demonstration, run).

    A demonstration in which the semi-gradient weights do not grow says nothing either way.
    """
    growth = np.log10(other_norms.clip(1e-300)) - DECADES
    diverging = [judge(demo, 0, MANY_RUNS).verdict == REPRODUCED for demo in growth]
    if not any(diverging):
        return NO_DATA
    return judge(-np.log10(gq_errors[diverging].clip(1e-300)) - DECADES, 0, MANY_RUNS)


def has_least_error(errors: np.ndarray) -> Finding:
    """G3. `errors` is by (domain, σ = 0 | dynamic | 1, run); the effect is in percent."""
    logs = np.log(errors)
    gains = (logs[:, [0, -1]] - logs[:, 1:2]).reshape(-1, errors.shape[-1])
    verdict, *bounds = judge(gains, -np.log1p(-MSPBE_MARGIN / 100), MANY_RUNS)
    return Finding(verdict, *(-100 * np.expm1(-np.array(bounds))))


def beats_both_ends(scores: np.ndarray, margin: float) -> Finding:
    """G4 and G5. `scores` is by (setting, σ = 0 | candidates… | 1, run), and higher is better.

    One candidate must beat both ends in every setting. The effect is in percent of the end's mean.
    """
    ends = scores[:, [0, -1]]
    scale = abs(ends.mean(-1, keepdims=True)).clip(1e-12)
    gains = [100 * (inner[:, None] - ends) / scale for inner in scores[:, 1:-1].swapaxes(0, 1)]
    return judge(np.reshape(gains, (len(gains), -1, scores.shape[-1])), margin, MANY_RUNS)


def unless_diverged(finding: Finding, diverged: np.ndarray, *, variance: bool) -> Finding:
    """G4 and G5. `diverged` is by (setting, σ, run). A diverged run's return is a constant, so a σ
    whose runs mostly diverge has no meaningful variance, and if all do there is no best return."""
    failed = diverged.mean(-1) > 0.5
    meaningless = failed.any() if variance else failed.all(-1).any()
    return finding._replace(verdict=INCONCLUSIVE) if meaningless else finding


def case_one_leads(overall: dict[str, float], runs: int) -> Finding:
    """G6, from the overall row of the case table."""
    if runs < MANY_RUNS:
        return Finding(INCONCLUSIVE, overall["lead"], -np.inf, np.inf)
    finding = _decide(overall["lead"], overall["lead_low"], overall["lead_high"], 0)
    by_chance = overall["p_value"] > (1 - LEVEL) / 2
    return (
        finding._replace(verdict=INCONCLUSIVE)
        if finding.verdict == REPRODUCED and by_chance
        else finding
    )
