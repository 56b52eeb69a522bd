"""A claim is a short list of tests, and one rule judges them all. See docs/claims.md."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq._support.text import format_number as format_number
from swiftgq.stats import coverage, mean_interval, runs_needed

HOLDS, FAILS, INCONCLUSIVE = "holds", "fails", "inconclusive"  # a test's outcomes
REPRODUCED, PARTLY, NOT_REPRODUCED = "reproduced", "partly", "not reproduced"  # a claim's verdicts
POWER_COLUMNS = ("deviation", "runs_for_margin", "runs_for_effect", "coverage")
LEAST_RUNS = 10  # with fewer, nothing says that Student's interval suits the runs
ROUNDING = 1e-9  # a smaller effect or spread is rounding: choose units in which real ones are not


class Judgement(NamedTuple):
    """An outcome, with the effect and the interval that it rests on."""

    outcome: str
    effect: float  # positive when the claim is true
    low: float
    high: float


def decide(effect: float, low: float, high: float, margin: float = 0) -> Judgement:
    """It holds if the interval lies above 0, and otherwise fails if it lies below the margin."""
    if math.isnan(effect) or math.isnan(high - low):
        return Judgement(INCONCLUSIVE, float(effect), -math.inf, math.inf)
    if low > ROUNDING:
        outcome = HOLDS
    elif high <= margin + ROUNDING:
        outcome = FAILS
    else:
        outcome = INCONCLUSIVE
    rounded = (0.0 if abs(x) <= ROUNDING else float(x) for x in (effect, low, high))
    return Judgement(outcome, *rounded)


def _by_candidate(gains: ArrayLike) -> np.ndarray:
    return np.array(gains, float, ndmin=3)


def judge(gains: ArrayLike, margin: float = 0, least_runs: int = LEAST_RUNS) -> Judgement:
    """Does some candidate gain in every comparison? `gains` is by ([candidate,] [comparison,] run).

    The intervals hold all at once, so they hold for the best candidate's worst comparison. Runs
    that are too few, or all alike, give no interval.
    """
    gains = _by_candidate(gains)
    if not gains.size or not np.isfinite(gains).all():
        return decide(math.nan, math.nan, math.nan)
    mean, low, high = mean_interval(gains, gains[..., 0].size)
    unknown = (np.ptp(gains, axis=-1) <= ROUNDING) | (gains.shape[-1] < max(least_runs, 2))
    bounds = mean, np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high)
    effect, lowest, highest = (bound.min(1).max() for bound in bounds)
    return decide(effect, lowest, highest, margin)


def design(gains: ArrayLike, margin: float = 0) -> dict[str, float]:
    """What these runs, read as a pilot, say about the comparison that decides `judge`'s outcome.

    `runs_for_margin` have 90% power to tell an effect of the margin's size from none, and
    `runs_for_effect` to decide the test if the effect is as seen. `coverage` is that of one
    comparison's 95% interval, over resamples of these runs.
    """
    gains = _by_candidate(gains)
    if not math.isfinite(judge(gains, least_runs=2).low):
        return {}
    means, comparisons = gains.mean(-1), gains[..., 0].size
    best = means.min(1).argmax()
    deciding = gains[best, means[best].argmin()]
    effect, deviation = deciding.mean(), deciding.std(ddof=1)
    return {
        "deviation": deviation,
        "runs_for_margin": runs_needed(deviation, margin, comparisons),
        "runs_for_effect": runs_needed(deviation, max(effect, margin - effect), comparisons),
        "coverage": coverage(deciding),
    }


@dataclass(frozen=True, eq=False)
class Test:
    """One setting or reading of a claim. Its effect is positive when the claim is true.

    Give the effect in one of three ways: paired `gains`, as `judge` takes them; an `exact` number,
    from algebra; or an `interval` (effect, low, high), with the number of `runs` behind it.
    """

    __test__ = False  # not for pytest

    name: str  # an identifier, which the claim's `outcomes` refer to
    setting: str  # a few words on what is tested, as "λ = 0.99"
    _: KW_ONLY
    unit: str  # what the effect measures
    margin: float = 0  # in that unit: an effect that is surely smaller does not count
    least: float = 0  # the interval must lie above this, for a claim such as "at least tenfold"
    in_scope: bool = True  # whether the claim's own words cover it, so that it enters the verdict
    gains: ArrayLike | None = None
    exact: float | None = None
    interval: Sequence[Any] | None = None
    runs: int | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[A-Za-z]\w*", self.name, re.ASCII):
            raise ValueError(f"a test's name must be like best_sigma, not {self.name!r}")
        if sum(form is not None for form in (self.gains, self.exact, self.interval)) != 1:
            raise ValueError(f"the test {self.name} needs one of gains, exact and interval")
        if (self.interval is None) != (self.runs is None):
            raise ValueError(f"the test {self.name} takes interval and runs together, or neither")
        if not 0 <= self.margin < math.inf:
            raise ValueError(f"the margin of {self.name} must be 0 or more, not {self.margin}")
        if np.ndim(self.gains) > 3:  # type: ignore[arg-type]
            raise ValueError(f"the gains of {self.name} must be by (candidate, comparison, run)")

    def _beyond_least(self) -> tuple[np.ndarray, float]:
        """The gains and the margin, counted from `least`."""
        gains = _by_candidate(() if self.gains is None else self.gains)
        return gains - self.least, max(self.margin - self.least, 0)

    def judgement(self) -> Judgement:
        gains, margin = self._beyond_least()
        if self.exact is not None:
            effect = self.exact - self.least
            outcome, *bounds = decide(effect, effect, effect, margin)
        elif self.interval is not None:
            effect, low, high = np.array(self.interval, float) - self.least
            if (self.runs or 0) < LEAST_RUNS or high - low <= ROUNDING:
                low, high = -math.inf, math.inf
            outcome, *bounds = decide(effect, low, high, margin)
        else:
            outcome, *bounds = judge(gains, margin)
        return Judgement(outcome, *(bound + self.least for bound in bounds))

    def row(self) -> dict[str, Any]:
        """The test's row of claim_tests.csv. An exact effect has 0 runs."""
        gains, margin = self._beyond_least()
        power = design(gains, margin)
        return {
            "test": self.name,
            "setting": self.setting,
            "in_scope": bool(self.in_scope),
            **self.judgement()._asdict(),
            "margin": float(self.margin),
            "least": float(self.least),
            "unit": self.unit,
            "runs": int(self.runs or gains.shape[-1]),
            **{name: float(power.get(name, math.nan)) for name in POWER_COLUMNS},
        }


Claim = list[Test]  # what a claim's function returns


def verdict_of(rows: Iterable[Mapping[Any, Any]]) -> str:
    """A claim's verdict, from its tests' rows. Only those in scope count, and it is inconclusive
    while one that is undecided could still change it."""
    outcomes = {row["outcome"] for row in rows if row["in_scope"]}
    if outcomes >= {HOLDS, FAILS}:
        return PARTLY
    if outcomes == {HOLDS}:
        return REPRODUCED
    return NOT_REPRODUCED if outcomes == {FAILS} else INCONCLUSIVE
