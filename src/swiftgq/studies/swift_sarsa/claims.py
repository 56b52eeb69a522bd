"""The tests of S1 to S5. docs/swift-sarsa.md gives their power."""

from functools import partial

import numpy as np
import pandas as pd

from swiftgq import OperantConditioning
from swiftgq.studies.swift_sarsa.settings import Settings
from swiftgq.studies.swift_sarsa.tables import CLOSE, PAPER_OPTIMUM, breaks_bound
from swiftgq.verdicts import Test

MARGIN = 1e-4  # reward a step: under 1% of the range from a random policy to the best
WIDE = 100  # the factor that a wide range spans, in θ and in the initial step size

_reward_test = partial(Test, margin=MARGIN, least=MARGIN)


def _rewards(runs: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """A row for each setting, and a column for each run."""
    return runs.pivot(index=list(keys), columns="run", values="lifetime_reward")


def _starts(settings: Settings) -> dict[str, float]:
    claims = settings.claims
    return {"small_start": claims.small_step_size, "large_start": claims.large_step_size}


def meta_step_size(runs: pd.DataFrame, settings: Settings) -> list[Test]:
    """S1: the least-squares slope of reward on log₁₀ θ, from each initial step size."""

    def slopes(start: float) -> np.ndarray:
        chosen = runs[(runs["initial_step_size"] == start) & (runs["meta_step_size"] > 0)]
        rewards = _rewards(chosen, "meta_step_size")
        if len(rewards) < 2:
            return np.empty(0)
        return np.polyfit(np.log10(rewards.index), rewards, 1)[0]

    unit = "reward gained for each tenfold θ"
    return [
        _reward_test(name, f"initial step size {start:g}", unit=unit, gains=slopes(start))
        for name, start in _starts(settings).items()
    ]


def wide_range(corners: pd.DataFrame, short_traces: pd.DataFrame) -> list[Test]:
    """S2: every corner of a wide range earns `CLOSE` percent of the optimum."""
    keys = ["meta_step_size", "initial_step_size"]
    is_wide = (corners[keys].max() / corners[keys].min()).round(6).ge(WIDE).all()
    rewards = _rewards(corners, *keys).to_numpy() if is_wide else np.empty(0)
    close = partial(Test, unit="% of that optimum", least=CLOSE)
    return [
        close(
            "papers_optimum",
            f"the range's worst corner, against {PAPER_OPTIMUM}",
            gains=100 * rewards / PAPER_OPTIMUM,
        ),
        close(
            "true_optimum",
            "the same, against the best policy",
            gains=100 * rewards / OperantConditioning.best_reward,
            in_scope=False,
        ),
        close(
            "short_traces",
            f"λ = {short_traces['lambda_'].iloc[0]:g} inside the range, against {PAPER_OPTIMUM}",
            gains=100 * short_traces["lifetime_reward"] / PAPER_OPTIMUM,
            in_scope=False,
        ),
    ]


def distractors(runs: pd.DataFrame, settings: Settings) -> list[Test]:
    """S3: reward with the fewest features less that with the most, from each initial step size."""

    def losses(start: float) -> np.ndarray:
        rewards = _rewards(runs[runs["initial_step_size"] == start], "n_features").to_numpy()
        return rewards[0] - rewards[1:]

    unit = "reward lost to the extra distractors"
    return [
        _reward_test(name, f"initial step size {start:g}", unit=unit, gains=losses(start))
        for name, start in _starts(settings).items()
    ]


def decay(runs: pd.DataFrame, settings: Settings) -> list[Test]:
    """S4: reward with decay less that without, where the initial step size breaks the bound."""
    runs = runs[breaks_bound(runs, settings)]

    def gains(thetas: list[float], *, reset: bool) -> pd.DataFrame:
        chosen = runs[runs["meta_step_size"].isin(thetas)]
        decays = chosen["step_size_decay"] < 1
        without = chosen[~decays & (chosen["reset_when_bounded"] == reset)]
        return _rewards(chosen[decays], "meta_step_size") - _rewards(without, "meta_step_size")

    thetas = settings.claims.decay_meta_step_sizes
    test = partial(_reward_test, unit="reward gained from decay")
    return [
        test("reset_kept", "against ε = 1, at the worst θ", gains=gains(thetas, reset=True)),
        test(
            "no_reset_slow",
            f"against ε = 1 without the reset, θ = {thetas[0]:g}",
            gains=gains(thetas[:1], reset=False),
            in_scope=False,
        ),
        test(
            "no_reset_fast",
            f"against ε = 1 without the reset, θ = {thetas[-1]:g}",
            gains=gains(thetas[-1:], reset=False),
            in_scope=False,
        ),
    ]


def credit(small_start: pd.DataFrame, large_start: pd.DataFrame) -> list[Test]:
    """S5: at the end of life, every cue has more weight than any distractor."""
    return [
        Test(
            name,
            f"initial step size {runs['initial_step_size'].iloc[0]:g}",
            unit="smallest cue weight less largest distractor weight",
            gains=runs["smallest_cue_weight"] - runs["largest_distractor_weight"],
        )
        for name, runs in (("small_start", small_start), ("large_start", large_start))
    ]
