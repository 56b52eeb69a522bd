"""From the runs to the numbers that are plotted, which become the figure's CSV file."""

import pandas as pd

from swiftgq.stats import columns, counts, mean_interval


def errors(runs: pd.DataFrame) -> pd.DataFrame:
    """`runs` has a row for each run: its cell's settings, `run`, `diverged` and its results."""
    return pd.DataFrame(
        {"lambda": lambda_}
        | counts(cell)
        | columns("error", mean_interval(cell["error"].to_numpy()))
        for lambda_, cell in runs.groupby("lambda_")
    )
