"""What the two figures show, in a few sentences."""

import pandas as pd

from swiftgq._support.text import listing
from swiftgq.studies.prediction import NAMES, PAPER_LAMBDA
from swiftgq.studies.traces import DOMAINS, TRACES
from swiftgq.verdicts import number

CLEARLY = 0.95  # an error must be below this share of another, and surely smaller, to win


def stability(table: pd.DataFrame) -> str:
    sentences = []
    for domain, rows in table[table["lambda"] == PAPER_LAMBDA].groupby("domain", sort=False):
        stable = rows["max_eigenvalue"] < 0
        sentences.append(
            f"On {NAMES[str(domain)]} at the paper's λ = {PAPER_LAMBDA}, the semi-gradient update "
            f"is stable with {listing(rows['trace'][stable].map(TRACES))}, and unstable with "
            f"{listing(rows['trace'][~stable].map(TRACES))}."
        )
    least_stable = table.loc[table["max_eigenvalue"] < 0, "lambda"].min()
    if (below := table.loc[table["lambda"] < least_stable, "lambda"].max()) > 0:
        sentences.append(f"Up to λ = {below:g} no trace is stable on either.")
    return " ".join(sentences)


def _name(row: pd.Series) -> str:
    if row["trace"] == "none":
        return "its semi-gradient form"
    return f"{'gradient' if row['step_size_ratio'] > 0 else 'semi-gradient'} {TRACES[row['trace']]}"


def _is_gq(rows: pd.DataFrame) -> pd.Series:
    return rows["gradient"] & (rows["trace"] == "none")


def _wins(row: pd.Series, other: pd.Series) -> bool:
    return bool(row["rmsve_high"] < other["rmsve_low"] and row["rmsve"] < CLEARLY * other["rmsve"])


def _contest(domain: str, rows: pd.DataFrame) -> str:
    """GQ(σ,λ) against the best of the others."""
    gq, other = rows[_is_gq(rows)].iloc[0], rows.loc[rows.loc[~_is_gq(rows), "rmsve"].idxmin()]
    if _wins(other, gq):
        outcome = f"loses to {_name(other)}"
    else:
        outcome = (
            "beats every other method" if _wins(gq, other) else "cannot be told from the best other"
        )
    return f"{outcome} on {NAMES[domain]} ({number(gq['rmsve'])} against {number(other['rmsve'])})"


def baselines(table: pd.DataFrame) -> str:
    at_zero, gq = table[table["sigma"] == 0], table[_is_gq(table)]
    contests = listing(_contest(name, at_zero[at_zero["domain"] == name]) for name in DOMAINS)
    text = f"At σ = 0, where every method evaluates the target policy, GQ(σ,λ) {contests}."
    if sigma := gq["sigma"].max():
        errors = gq[gq["sigma"] == sigma].set_index("domain").loc[list(DOMAINS), "rmsve"]
        text += (
            f" At σ = {sigma:g} its errors are {listing(map(number, errors))}. The first two "
            "domains flatter a large σ: their rewards are all 0, so every policy has the same "
            "values."
        )
    return text
