"""The three cases of arXiv:1909.02877, Tables 1 and 2, with their average and their chance level.

A dynamic σ is case I if its mean return is strictly above those of both σ = 0 and σ = 1, II if it
is above one, and III if above neither.
"""

from typing import Any

import numpy as np
import pandas as pd

from swiftgq.stats import by_cell, columns, counts, mean_interval

NAMES = ("case_i", "case_ii", "case_iii")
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


def shares(dynamic: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The percentage in each case, on a first axis of three. The scores have σ last."""
    beaten = (dynamic > ends[..., :1]).astype(np.int8) + (dynamic > ends[..., 1:])
    return np.stack([100 * (beaten == n).mean(-1) for n in (2, 1, 0)])


def means(dynamic: pd.DataFrame, ends: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Mean scores of equally many runs: the dynamic σ by (setting, σ), and the ends by
    (repeat, setting, σ)."""
    settings, runs = ends["cell"].nunique() // 2, dynamic["run"].nunique()
    blocks = by_cell(ends, "score").reshape(settings, 2, -1, runs).mean(-1)
    return by_cell(dynamic, "score").mean(1).reshape(settings, -1), np.moveaxis(blocks, -1, 0)


def repeated(dynamic: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Independent estimates of a table's average shares, by (case, setting, repeat).

    One table's shares swing with its two ends, because every dynamic σ meets the same two. So the
    dynamic σ are dealt among the repeats, and each repeat has ends of its own.
    """
    hands = [dynamic[:, first :: len(ends)] for first in range(len(ends))]
    weight = len(ends) / dynamic.shape[1]  # every σ counts alike, in a large hand or a small one
    found = [shares(hand, own) * hand.shape[1] for hand, own in zip(hands, ends, strict=True)]
    return weight * np.stack(found, axis=-1)


def chance(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Case I's share by (setting, permutation), with each setting's σ labels shuffled."""
    shuffled = (rng.permuted(np.tile(setting, (PERMUTATIONS, 1)), axis=1) for setting in scores)
    return np.stack([shares(setting[:, 2:], setting[:, :2])[0] for setting in shuffled])


def paper_chance(rng: np.random.Generator) -> np.ndarray:
    """The paper's scores are not published, but without ties only their ranks matter."""
    return chance(np.tile(np.arange(PAPER_SIGMAS), (len(PAPER), 1)), rng)


def p_value(null: np.ndarray, observed: float) -> float:
    """How often chance reaches the observed share, which may have been rounded to a tenth."""
    return float((1 + (null >= observed - 0.05).sum()) / (1 + len(null)))


def _against_chance(prefix: str, observed: Any, null: np.ndarray) -> dict[str, Any]:
    found = dict(zip(NAMES, observed, strict=True)) | {"p_value": p_value(null, observed[0])}
    found |= columns("chance", np.array([null.mean(), *np.quantile(null, [0.025, 0.975])]))
    return {prefix + name: value for name, value in found.items()}


def table(
    dynamic: pd.DataFrame, ends: pd.DataFrame, ratios: pd.DataFrame, seed: int
) -> pd.DataFrame:
    """A row for each α and p, and then the overall row."""
    rng, (inner, outer) = np.random.default_rng(seed), means(dynamic, ends)
    once, on_average = shares(inner, outer[0]), repeated(inner, outer)
    null, paper_null = chance(np.hstack([outer[0], inner]), rng), paper_chance(rng)
    runs = pd.concat([dynamic, ends[ends["run"].isin(dynamic["run"])]])

    def row(
        chosen: slice, runs: pd.DataFrame, paper: Any, paper_null: np.ndarray
    ) -> dict[str, Any]:
        found = _against_chance("", once[:, chosen].mean(1), null[chosen].mean(0)) | counts(runs)
        for name, repeats in zip(NAMES, on_average[:, chosen].mean(1), strict=True):
            found |= columns(f"average_{name}", np.clip(mean_interval(repeats), 0, 100))
        return found | (_against_chance("paper_", paper, paper_null) if paper else {})

    rows = [
        row(slice(i, i + 1), group, PAPER.get(setting), paper_null[0])
        for i, (setting, group) in enumerate(runs.groupby(["alpha", "n_features"]))
    ]
    rows.append(row(slice(None), runs, PAPER_OVERALL, paper_null.mean(0)))
    return pd.concat([ratios, pd.DataFrame(rows)], axis=1)
