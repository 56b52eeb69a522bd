"""The three cases of arXiv:1909.02877, Tables 1 and 2, with their average and their chance level.

A dynamic σ is case I if its mean return is strictly above those of both σ = 0 and σ = 1, II if it
is above one, and III if above neither.
"""

from functools import reduce

import numpy as np
import pandas as pd

from swiftgq.stats import by_cell, columns, counts, mean_interval
from swiftgq.study.typeset import texts

NAMES = ("case_i", "case_ii", "case_iii")
PAPER_SIGMAS = 49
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


def p_value(case_i: float, n_sigmas: int, n_settings: int) -> float:
    """How often case I would reach this percentage, as rounded to a tenth, if σ had no effect.

    Then all orders of a setting's scores are alike, and k of the dynamic σ lie above both ends with
    a chance that is proportional to n_sigmas + 1 − k.
    """
    one = np.arange(n_sigmas + 1, 0, -1)
    chances = reduce(np.convolve, [one / one.sum()] * n_settings)
    return float(chances[np.linspace(0, 100, len(chances)) >= case_i - 0.05].sum())


def table(dynamic: pd.DataFrame, ends: pd.DataFrame, ratios: pd.DataFrame) -> pd.DataFrame:
    """A row for each α and p, and then the overall row."""
    inner, outer = means(dynamic, ends)
    once, on_average = shares(inner, outer[0]), repeated(inner, outer)
    runs = pd.concat([dynamic, ends[ends["run"].isin(dynamic["run"])]])

    def row(chosen: list[int], runs: pd.DataFrame) -> dict[str, float]:
        found = dict(zip(NAMES, once[:, chosen].mean(1), strict=True)) | counts(runs)
        found["p_value"] = p_value(found["case_i"], inner.shape[1], len(chosen))
        for name, repeats in zip(NAMES, on_average[:, chosen].mean(1), strict=True):
            found |= columns(f"average_{name}", np.clip(mean_interval(repeats), 0, 100))
        return found

    def paper(printed: tuple[float, ...], n_settings: int) -> dict[str, float]:
        found = {f"paper_{name}": share for name, share in zip(NAMES, printed, strict=True)}
        return found | {"paper_p_value": p_value(printed[0], PAPER_SIGMAS, n_settings)}

    keys, rows = ["alpha", "n_features"], []
    for i, (setting, group) in enumerate(runs.groupby(keys, sort=False)):
        printed = paper(PAPER[setting], 1) if setting in PAPER else {}
        rows.append(dict(zip(keys, setting, strict=True)) | row([i], group) | printed)
    rows.append(row(list(range(len(rows))), runs) | paper(PAPER_OVERALL, len(PAPER)))
    selected = ratios[[*keys, "step_size_ratio"]].assign(ratio_at_edge=ratios["at_edge"])
    return selected.astype({"n_features": float}).merge(pd.DataFrame(rows), how="right", on=keys)


def typeset(table: pd.DataFrame, preview: bool) -> list[str]:
    def three(row: pd.Series, prefix: str) -> str:
        found = row[[prefix + name for name in NAMES]]
        return "" if found.isna().any() else "/".join(f"{share:.1f}" for share in found)

    def line(row: pd.Series) -> dict[str, str]:
        setting = {"α": "all", "p": "all", "Our η": ""}
        if pd.notna(row["alpha"]):
            ratio = f"{row['step_size_ratio']:.2g}" + ("*" if row["ratio_at_edge"] else "")
            setting = {"α": f"{row['alpha']:g}", "p": f"{row['n_features']:g}", "Our η": ratio}
        return setting | {
            "Paper": three(row, "paper_"),
            "Ours": three(row, ""),
            "Ours, on average": three(row, "average_"),
        }

    overall = table.iloc[-1]
    notes = [
        "Percent of the dynamic σ in cases I/II/III: the paper's Table 2 and, last, its Table 1. "
        "The average repeats both ends on fresh runs. * marks an η at its grid's edge. "
        f"{overall['diverged_runs']} of {overall['runs']:,} runs diverged."
    ]
    lines = pd.DataFrame(line(row) for _, row in table.iterrows())
    return texts(lines, "Mountain Car: cases", notes, preview)
