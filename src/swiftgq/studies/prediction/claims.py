"""The GQ(σ,λ) paper's claim about prediction."""

import numpy as np
import pandas as pd

from swiftgq.analysis import verdicts
from swiftgq.analysis.evidence import Claim
from swiftgq.stats import by_cell, stacked
from swiftgq.studies.prediction import Settings

_DOMAINS = {"baird": "Baird", "boyan": "Boyan", "cart_pole": "cart-pole"}


def least_error(
    runs: pd.DataFrame, printed_runs: pd.DataFrame, best: pd.DataFrame, settings: Settings
) -> Claim:
    n = settings.runs
    errors = by_cell(runs, "mean_mspbe").reshape(-1, 3, n)
    value_errors = stacked(runs, "rmsve").mean(0).reshape(-1, 3, n).mean(-1)
    printed = by_cell(printed_runs, "mean_mspbe").reshape(-1, 3, n)
    as_printed, printed = verdicts.has_least_error(printed).verdict, printed.mean(-1)
    overall, notes = verdicts.has_least_error(errors), []
    for i, (domain, cells) in enumerate(runs.groupby("domain")):
        sigmas, finding = cells["sigma"].unique(), verdicts.has_least_error(errors[i : i + 1])
        notes.append(
            f"{_DOMAINS[domain]} {finding.effect:+.1f}% with σ = {sigmas[1]:g} ({finding.verdict}; "
            f"least value error at σ = {sigmas[value_errors[i].argmin()]:g})"
        )
    chosen = best.to_dict("records")
    at_edge = sum(row["alpha_at_edge"] or row["step_size_ratio_at_edge"] for row in chosen)
    return Claim(
        overall,
        "Percent by which the selected dynamic σ lowers the time-averaged MSPBE, against the "
        "better end on the least favourable domain",
        n,
        f"By domain: {'; '.join(notes)}. With the features as printed, σ changes the MSPBE by at "
        f"most {100 * (np.ptp(printed, axis=1) / printed.min(1)).max():.2f}%. In {at_edge} of "
        f"{len(chosen)} selections, α or η lies at the edge of our grid.",
        overall.differs_from(as_printed),
    )
