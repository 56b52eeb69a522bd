"""The simulated models, as tables to draw."""

import numpy as np
import pandas as pd

from swiftgq import FiniteMDP, domains


def _edges(name: str) -> pd.DataFrame:
    """Each transition, counting states and actions from 1. An end is one state past the last."""
    mdp = domains.domain(name).process
    assert isinstance(mdp, FiniteMDP)
    ends = 1 - mdp.transitions.sum(-1, keepdims=True)
    probabilities = np.concatenate([mdp.transitions, ends], axis=-1)
    return pd.DataFrame(
        {
            "state": s + 1,
            "action": a + 1,
            "next_state": following + 1,
            "probability": probabilities[s, a, following],
            "behaviour": mdp.behaviour[s, a],
            "target": mdp.target[s, a],
            "reward": mdp.rewards[s, a],
            "features": f"({', '.join(f'{x:.3g}' for x in mdp.features[s, a])})",
        }
        for s, a, following in np.argwhere(probabilities > 0)
    )


def two_state_diagram() -> pd.DataFrame:
    return _edges("two_state")


def boyan_chain() -> pd.DataFrame:
    edges = _edges("boyan").eval("probability = probability * behaviour")
    return edges.groupby(["state", "next_state", "reward"], as_index=False)["probability"].sum()


def boyan_features() -> pd.DataFrame:
    rows = [(s + 1, i + 1, value) for (s, i), value in np.ndenumerate(domains.boyan_features())]
    return pd.DataFrame(rows, columns=["state", "feature", "value"])
