"""The rule that turns an effect into a verdict, and a verdict into words. See docs/claims.md."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.stats import coverage, mean_interval, runs_needed

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE = "reproduced", "not reproduced", "inconclusive"
LEAST_RUNS = 10  # with fewer, nothing says that Student's interval suits the runs
ROUNDING = 1e-9  # a smaller effect or spread is rounding: choose units in which real ones are not
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Finding(NamedTuple):
    """An effect that is positive when the claim is true, its interval, and the verdict."""

    verdict: str
    effect: float
    low: float
    high: float

    def differs_from(self, other: str) -> bool:
        """Whether the verdict under another setting is definite, and not this one."""
        return other not in (self.verdict, INCONCLUSIVE)

    def say(self, reproduced: str, not_reproduced: str, inconclusive: str) -> str:
        """The words that fit the verdict."""
        words = {REPRODUCED: reproduced, NOT_REPRODUCED: not_reproduced, INCONCLUSIVE: inconclusive}
        return words[self.verdict]


NO_DATA = Finding(INCONCLUSIVE, math.nan, -math.inf, math.inf)


def decide(effect: float, low: float, high: float, margin: float = 0) -> Finding:
    """Reproduced if the interval lies above 0, and otherwise not if it lies below the margin."""
    if math.isnan(effect) or math.isnan(high - low):
        return NO_DATA._replace(effect=float(effect))
    if low > ROUNDING:
        verdict = REPRODUCED
    else:
        verdict = NOT_REPRODUCED if high <= margin + ROUNDING else INCONCLUSIVE
    return Finding(verdict, *(0.0 if abs(x) <= ROUNDING else float(x) for x in (effect, low, high)))


def exactly(effect: float) -> Finding:
    """The finding for an effect that comes from algebra: its interval is a point."""
    return decide(effect, effect, effect)


def _by_candidate(gains: ArrayLike) -> np.ndarray:
    return np.array(gains, float, ndmin=3)


def judge(gains: ArrayLike, margin: float = 0, least_runs: int = LEAST_RUNS) -> Finding:
    """Does some candidate gain in every comparison? `gains` is by ([candidate,] [comparison,] run).

    The intervals hold all at once, so they hold for the best candidate's worst comparison. Runs
    that are too few, or all alike, give no interval.
    """
    gains = _by_candidate(gains)
    if not gains.size or not np.isfinite(gains).all():
        return NO_DATA
    mean, low, high = mean_interval(gains, gains[..., 0].size)
    unknown = (np.ptp(gains, axis=-1) <= ROUNDING) | (gains.shape[-1] < max(least_runs, 2))
    bounds = mean, np.where(unknown, -np.inf, low), np.where(unknown, np.inf, high)
    effect, lowest, highest = (bound.min(1).max() for bound in bounds)
    return decide(effect, lowest, highest, margin)


def design(gains: ArrayLike, margin: float = 0) -> dict[str, float]:
    """What these runs, read as a pilot, say about the comparison that decides `judge`'s verdict.

    `runs_for_margin` have 90% power to tell an effect of the margin's size from none, and
    `runs_for_effect` to give a verdict if the effect is as seen. `coverage` is that of one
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


def number(value: float, digits: int = 2, *, signed: bool = False) -> str:
    """For a sentence: 0.0032, −12, 4,371 or 2.2×10²⁰, with at least `digits` significant digits."""
    if math.isnan(value):
        return "unknown"
    sign = "−" if value < 0 else "+" if signed and value > 0 else ""
    if math.isinf(value):
        return f"{sign}∞"
    if value == 0:
        return "0"
    mantissa, _, power = f"{abs(value):.{digits - 1}e}".partition("e")
    exponent = int(power)
    if -6 <= exponent < 6:
        return f"{sign}{abs(value):,.{max(digits - 1 - exponent, 0)}f}"
    return f"{sign}{mantissa}×10{str(exponent).translate(_RAISED)}"


def setting(value: float) -> str:
    """A setting, as one would write it: 0.01, 10⁻⁶ or 3×10⁻⁴."""
    if value == 0 or 1e-3 <= abs(value) < 1e6:
        return f"{value:,g}"
    mantissa, _, power = f"{value:.5e}".partition("e")
    return f"{float(mantissa):g}×10{str(int(power)).translate(_RAISED)}".removeprefix("1×")


def estimate(finding: Finding, unit: str = "", digits: int = 2, *, signed: bool = True) -> str:
    """+0.0032 reward a step (0.0023 to 0.0041), −3.0% (−9.5 to 3.4), or −0.69 (exact).

    It takes more digits where the effect and its interval's ends would look alike.
    """
    _, effect, low, high = finding
    if math.isnan(effect):
        return "not measured"
    if low == high:
        interval = "exact"
    elif math.isfinite(high - low):
        marks = {effect, low, high}
        while digits < 6 and len({number(mark, digits) for mark in marks}) < len(marks):
            digits += 1
        interval = f"{number(low, digits)} to {number(high, digits)}"
    else:
        interval = "no interval"
    gap = " " if unit[:1].isalpha() else ""
    return f"{number(effect, digits, signed=signed)}{gap}{unit} ({interval})"


class Claim(NamedTuple):
    """What a claim's function returns: the finding, and the words for the verdict page."""

    finding: Finding
    effect: str  # a short cell, as `estimate` gives it
    unit: str  # what the effect measures, in a few words
    margin: float  # in that unit: an effect that is surely smaller does not count
    runs: int  # 0 for exact algebra
    paper: str  # what the paper says
    found: str  # what we found
    where: str = ""  # where it holds, and where not
    depends_on_settings: bool = False  # whether another setting that we ran changes the verdict
    gains: ArrayLike = ()  # what `judge` was given, in that unit: the row then has its `design`

    def row(self, name: str, claim: str) -> dict[str, Any]:
        """The claim's row of claims.csv."""
        verdict, effect, low, high = self.finding
        return {
            "id": name,
            "claim": claim,
            "verdict": verdict,
            "evidence": f"{self.found} {self.where}".strip(),
            "effect": effect,
            "low": low,
            "high": high,
            "runs": self.runs,
            "depends_on_settings": bool(self.depends_on_settings),
            "summary": self.effect,
            "unit": self.unit,
            "margin": self.margin,
            "paper": self.paper,
            "found": self.found,
            "where": self.where,
        } | design(self.gains, self.margin)
