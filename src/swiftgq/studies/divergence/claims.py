"""The GQ(σ,λ) paper's claims about divergence."""

import numpy as np
import pandas as pd

from swiftgq.analysis import verdicts
from swiftgq.analysis.evidence import Claim
from swiftgq.stats import stacked
from swiftgq.studies.divergence import PAPER_LAMBDA, Settings
from swiftgq.study import listed

_DOMAINS = {"baird": "Baird", "two_state": "two-state"}


def instability(stability: pd.DataFrame, runs: pd.DataFrame) -> Claim:
    table = stability.query("domain == 'two_state'")
    at_paper = table.loc[table["lambda"] == PAPER_LAMBDA, "max_eigenvalue"].to_numpy()
    unstable = table.loc[table["max_eigenvalue"] > 0, "lambda"]
    sampled = runs.groupby(["alpha", "sigma"])["diverged"].mean().unstack()
    shares = ", ".join(
        " to ".join(f"{share:.0%}" for share in sorted({row.min(), row.max()}))
        + f" at α = {alpha:g}"
        for alpha, row in sampled.iterrows()
    )
    return Claim(
        verdicts.unstable_for_every_sigma(at_paper),
        "The expected update's largest eigenvalue, at the σ where it is least",
        0,
        f"It is positive for {(at_paper > 0).sum()} of {len(at_paper)} values of σ; some σ is "
        f"unstable up to λ = {unstable.max():g}. Sampled runs can still blow up, and our α decides "
        f"how many. Over σ = {listed(sampled.columns)} the share that diverged is {shares}.",
    )


def convergence(two_state: pd.DataFrame, baird: pd.DataFrame, settings: Settings) -> Claim:
    runs = pd.concat([two_state, baird])
    falls, rises, notes = [], [], []
    for (domain, sigma), demo in runs.groupby(["domain", "sigma"], sort=False):
        is_gq = demo["step_size_ratio"] > 0
        errors = stacked(demo[is_gq], "mspbe")
        norms = np.linalg.norm(stacked(demo[~is_gq], "weights"), axis=1)
        falls.append(errors[-1] / errors[0])
        rises.append(norms[-1] / norms[0])
        medians = f"{np.median(rises[-1]):.2g} and {np.median(falls[-1]):.2g}"
        notes.append(f"{medians} ({_DOMAINS[domain]}, σ = {sigma:g})")
    return Claim(
        verdicts.converges_where_other_diverges(np.array(falls), np.array(rises)),
        "Decades by which GQ's MSPBE falls beyond tenfold, in the least favourable demonstration",
        settings.runs,
        "The semi-gradient method's ‖θ‖ and GQ's MSPBE change by median factors of "
        f"{'; '.join(notes)}.",
    )
