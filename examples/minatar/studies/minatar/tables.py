from swiftgq.stats import summary

from . import published


def minatar_scores(runs, best):
    """A row for each game and arm. `at_edge` says that its rate was tuned to an end of the grid."""
    table = summary(runs, ["return", "seconds"], by=["game", "algorithm", "frames", "rate"])
    return table.sort_values("game", kind="stable").assign(
        at_edge=lambda rows: rows["rate"].isin(best.loc[best["at_edge"], "rate"]),
        dqn=lambda rows: rows["game"].map(published.DQN),
        actor_critic=lambda rows: rows["game"].map(published.ACTOR_CRITIC),
    )
