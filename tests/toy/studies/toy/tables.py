def best(runs):
    return runs.groupby("rate")[["score"]].mean().nlargest(1, "score")


def means(runs):
    return runs.groupby("cell").agg(
        score=("score", "mean"), runs=("run", "size"), diverged_runs=("diverged", "sum")
    )


def finding(table):
    return f"The best mean is {table['score'].max():.1f}."
