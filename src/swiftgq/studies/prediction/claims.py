"""The tests of the GQ(σ,λ) paper's claim about prediction. See docs/gq.md."""

import numpy as np
import pandas as pd

from swiftgq.domains import TITLES
from swiftgq.stats import by_cell, logarithm
from swiftgq.studies.prediction import DOMAINS, SOLVED, Settings
from swiftgq.verdicts import Test

UNIT = "100·ln(better end's MSPBE ÷ dynamic σ's), about percent"
WIN = 5  # a smaller gain is no win


def _logs(runs: pd.DataFrame) -> np.ndarray:
    """The logarithms of the scores at σ = 0, the dynamic σ and σ = 1, by run."""
    return logarithm(by_cell(runs.sort_values(["sigma", "run"]), "score"))


def _gains(runs: pd.DataFrame) -> np.ndarray:
    """The dynamic σ's gain, by (end, run)."""
    low, dynamic, high = _logs(runs)
    return 100 * np.array([low - dynamic, high - dynamic])


def _is_solved(runs: pd.DataFrame) -> bool:
    low, _, high = np.exp(_logs(runs).mean(-1))
    return min(low, high) < SOLVED


def least_error(printed: pd.DataFrame, altered: pd.DataFrame, settings: Settings) -> list[Test]:
    """G3: a dynamic σ beats both ends, by the time average or over the last half of a run.

    Only the features as printed are the paper's. With them every σ makes the same run, so the
    largest gain of any run is exact.
    """
    largest = max(_gains(runs).max() for _, runs in printed.groupby("domain"))
    setting = "All three domains, with the paper's features"
    tests = [Test("as_printed", setting, exact=round(largest, 6), unit=UNIT, least=WIN)]
    for domain in DOMAINS:
        names = domain, f"{domain}_second_lambda"
        for name, lambda_ in zip(names, settings.lambdas(domain), strict=False):
            runs = altered[(altered["domain"] == domain) & (altered["lambda_"] == lambda_)]
            criteria = [rows for _, rows in runs.groupby("criterion") if not _is_solved(rows)]
            tests.append(
                Test(
                    name,
                    f"{TITLES[domain]}, features by action, λ = {lambda_:g}, better criterion",
                    gains=[_gains(rows) for rows in criteria],
                    unit=UNIT,
                    least=WIN,
                    in_scope=False,
                )
            )
    return tests
