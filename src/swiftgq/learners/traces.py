"""The families of off-policy traces: e ← γλκe + φ, where only the weight κ differs."""

from typing import Any

import numpy as np

from swiftgq.jit import inline

TRACES = ("none", "tree_backup", "retrace", "importance")
NONE, TREE_BACKUP, RETRACE, IMPORTANCE = range(len(TRACES))


@inline
def weight_of(family: int, target: Any, behaviour: Any) -> Any:
    if family == NONE:
        return 0 * target + 1
    if family == TREE_BACKUP:
        return target
    ratio = target / np.maximum(behaviour, 1e-300)
    return np.minimum(ratio, 1.0) if family == RETRACE else ratio


def trace_weight(trace: str, target: np.ndarray, behaviour: np.ndarray) -> np.ndarray:
    """κ of actions that have these probabilities under π and μ: 1, π, min(1, π/μ) or π/μ."""
    if trace not in TRACES:
        raise ValueError(f"trace must be one of {', '.join(TRACES)}, not {trace!r}")
    return weight_of.py_func(TRACES.index(trace), target, behaviour)
