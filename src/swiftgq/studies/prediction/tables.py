"""Selection and learning curves on the prediction domains."""

import pandas as pd

from swiftgq.stats import at_edge, columns, counts, mean_interval, stacked

_STEP_SIZES = ["alpha", "step_size_ratio"]


def choose(runs: pd.DataFrame) -> pd.DataFrame:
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


def curves(runs: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            chosen
            | {"step": cell["step"].iloc[0]}
            | columns("mspbe", mean_interval(stacked(cell, "mspbe")))
            | columns("rmsve", mean_interval(stacked(cell, "rmsve")))
            | counts(cell)
        )
        for chosen, (_, cell) in zip(best.to_dict("records"), runs.groupby("cell"), strict=True)
    )
