"""Each algorithm's error by λ, at its tuned step sizes."""

import pandas as pd

from swiftgq.stats import summary


def collision(runs: pd.DataFrame, best: pd.DataFrame) -> pd.DataFrame:
    labels = ["algorithm", "lambda_", "sigma", "alpha", "step_size_ratio", "initial_rmsve"]
    uncorrected = (best["algorithm"] == "gtd") & (best["lambda_"] == 1)  # so η has no effect
    at_edge = best["alpha_at_edge"] | (best["step_size_ratio_at_edge"] & ~uncorrected)
    edges = best[["algorithm", "lambda_"]].assign(at_edge=at_edge)
    table = summary(runs, ["rmsve", "final_rmsve"], labels)
    return table.merge(edges).rename(columns={"lambda_": "lambda"})
