"""The three cases of arXiv:1909.02877, Tables 1 and 2, with their uncertainty and chance level.

Scores have σ on the last axis: σ = 0 first and σ = 1 last. An intermediate σ is case I if it is
strictly above both, II if above one, and III if above neither.
"""

import numpy as np

RESAMPLES = 2000
PERMUTATIONS = 20_000
PAPER_SIGMAS = 51
PAPER = {  # by (α, p), in percent
    (0.001, 512): (69.8, 14.1, 16.1),
    (0.001, 1024): (20.4, 36.7, 42.9),
    (0.001, 2048): (55.1, 20.4, 24.5),
    (0.002, 512): (53.1, 38.8, 8.1),
    (0.002, 1024): (6.1, 16.3, 77.6),
    (0.002, 2048): (49.0, 18.4, 32.6),
}
PAPER_OVERALL = (42.2, 24.1, 33.7)


def shares(scores: np.ndarray) -> np.ndarray:
    """The percentage in each case, on a last axis of three."""
    inner = scores[..., 1:-1]
    beaten = (inner > scores[..., :1]).astype(np.int8) + (inner > scores[..., -1:])
    return np.stack([100 * (beaten == n).mean(-1) for n in (2, 1, 0)], axis=-1)


def bootstrap(
    scores: np.ndarray, rng: np.random.Generator, resamples: int = RESAMPLES
) -> np.ndarray:
    """Shares by (resample, cell, case), from scores by (cell, σ, run).

    A run is resampled in all cells at once, because its cells share random numbers.
    """
    n = scores.shape[-1]
    draws = rng.multinomial(n, np.full(n, 1 / n), resamples)
    return np.stack([shares(np.einsum("br,sr->bs", draws, cell)) for cell in scores], axis=1)


def chance(
    means: np.ndarray, rng: np.random.Generator, permutations: int = PERMUTATIONS
) -> np.ndarray:
    """Case I's share by (permutation, cell), with the σ labels of each cell's means shuffled."""
    shuffled = (rng.permuted(np.tile(cell, (permutations, 1)), axis=1) for cell in means)
    return np.stack([shares(cell)[:, 0] for cell in shuffled], axis=1)


def p_value(null: np.ndarray, observed: float) -> float:
    """How often chance reaches the observed share, which may have been rounded to a tenth."""
    return float((1 + (null >= observed - 0.05).sum()) / (1 + len(null)))
