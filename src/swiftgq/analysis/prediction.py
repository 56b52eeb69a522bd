"""Selection and learning curves on the prediction domains."""

import pandas as pd

from swiftgq.pipeline.lab import Lab
from swiftgq.pipeline.study import Choice, Sweep
from swiftgq.stats import at_edge, columns, counts, mean_interval, stacked
from swiftgq.studies import prediction as study

_STEP_SIZES = ["alpha", "step_size_ratio"]


def _choose(runs: pd.DataFrame) -> pd.DataFrame:
    """For each domain: σ = 0, the best dynamic σ and σ = 1, each with its best step sizes."""
    rows = []
    for domain, tried in runs.groupby("domain"):
        scores = tried.groupby(["sigma", *_STEP_SIZES])["mean_mspbe"].mean()
        dynamic = tried[~tried["sigma"].isin([0, 1])]
        for candidates in scores.loc[[0.0]], scores.drop([0.0, 1.0]), scores.loc[[1.0]]:
            best = dict(zip(scores.index.names, candidates.idxmin(), strict=True))
            edges = {f"{name}_at_edge": at_edge(tried, name, best[name]) for name in _STEP_SIZES}
            edges["sigma_at_edge"] = at_edge(dynamic, "sigma", best["sigma"])
            rows.append({"domain": domain} | best | edges)
    return pd.DataFrame(rows)


def choose_prediction(lab: Lab) -> pd.DataFrame:
    return _choose(lab.runs(study.tuning))


def choose_as_printed(lab: Lab) -> pd.DataFrame:
    return _choose(lab.runs(study.printed_tuning))


def _curves(lab: Lab, sweep: Sweep, choice: Choice) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            chosen
            | {"step": cell["step"].iloc[0]}
            | columns("mspbe", mean_interval(stacked(cell, "mspbe")))
            | columns("rmsve", mean_interval(stacked(cell, "rmsve")))
            | counts(cell)
        )
        for chosen, (_, cell) in zip(
            lab.chosen(choice), lab.runs(sweep).groupby("cell"), strict=True
        )
    )


def mspbe_curves(lab: Lab) -> pd.DataFrame:
    return _curves(lab, study.curve_runs, study.BEST)


def mspbe_as_printed(lab: Lab) -> pd.DataFrame:
    return _curves(lab, study.printed_runs, study.PRINTED_BEST)
