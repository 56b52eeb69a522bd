import math

import pandas as pd

from swiftgq.study.typeset import texts

from .names import ARMS, GAMES


def returned(row):
    mean, low, high = row["return"], row["return_low"], row["return_high"]
    return f"{mean:.1f} ({low:.1f} to {high:.1f})" if math.isfinite(high - low) else f"{mean:.1f}"


def minatar_scores(table, preview):
    cells = [
        {
            "Game": GAMES[row["game"]],
            "Learner": ARMS[row["algorithm"]],
            "α‖φ‖²": f"{row['rate']:g}{'*' if row['at_edge'] else ''}",
            "Return": returned(row),
            "DQN": row["dqn"],
            "AC(λ)": row["actor_critic"],
            "Seconds a run": f"{row['seconds']:.1f}",
            "Diverged": row["diverged_runs"],
        }
        for row in table.to_dict("records")
    ]
    notes = [
        f"Mean of {table['runs'].max()} runs of {table['frames'].max():,} frames; in brackets: 95% "
        "interval. Seconds are of one core, with the game and without compiling."
    ]
    if table["at_edge"].any():
        notes.append("* marks a step size that was tuned to the edge of its grid.")
    return texts(pd.DataFrame(cells), "Final returns and processor time", notes, preview)
