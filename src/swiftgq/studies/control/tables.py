"""The control study's table, and what it shows."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from swiftgq._support.text import listing
from swiftgq.stats import at_edge, by_cell, columns, counts, mean_interval, stacked
from swiftgq.studies.control.names import ALGORITHMS, PARTS, RIVALS, SWIFT, TASKS
from swiftgq.verdicts import REPRODUCED, judge


def _against_swift(runs: pd.DataFrame, swift: pd.DataFrame, score: str = "score") -> dict[str, Any]:
    """The paired gain over Swift-Sarsa, averaged over the cells; and whether it is surely above 0
    (`beats_swift` is 1) or below (−1), allowing for all the comparisons of its kind."""
    gains = (by_cell(runs, score) - by_cell(swift, score)).mean(0)
    alike = np.tile(gains, (len(TASKS) * len(RIVALS), 1))
    ahead, behind = (judge(sign * alike).verdict == REPRODUCED for sign in (1, -1))
    return columns("gain", mean_interval(gains)) | {"beats_swift": ahead - behind}


def _return(cell: pd.DataFrame, score: str) -> dict[str, np.ndarray]:
    return columns("return", mean_interval(cell[score].to_numpy()))


def _tuned(tried: pd.DataFrame) -> float:
    """The least step size within one standard error of the best, so that on a plateau noise does
    not carry the choice to the grid's edge."""
    means, errors = (tried.groupby("step_size")["score"].agg(kind) for kind in ("mean", "sem"))
    return means.index[means >= means.max() - errors.fillna(0)[means.idxmax()]].min()


def _task_rows(runs: pd.DataFrame, tuning: pd.DataFrame) -> list[pd.DataFrame]:
    tuned = {name: _tuned(tried) for name, tried in tuning.groupby("algorithm")}
    cells = dict(list(runs.groupby(["algorithm", "step_size"], sort=False)))
    swift, rows, curves = runs[runs["algorithm"] == SWIFT], [], []
    for (name, step_size), cell in cells.items():
        labels = cell[["task", "algorithm", "step_size"]].iloc[0].to_dict() | counts(cell)
        rows.append({"part": "step_size"} | labels | _return(cell, "score"))
        if tuned.get(name) == step_size:
            labels["at_edge"] = at_edge(tuning, "step_size", step_size)
            for part, score in ("tuned", "score"), ("last_quarter", "last_score"):
                gain = _against_swift(cell, cells[SWIFT, tuned[SWIFT]], score)
                rows.append({"part": part} | labels | _return(cell, score) | gain)
            curve = stacked(cell, "returns")
            middles = (np.arange(len(curve)) + 0.5) * cell["steps"].iloc[0] / len(curve)
            band = columns("return", mean_interval(curve))
            curves.append(pd.DataFrame({"part": "curve"} | labels | {"step": middles} | band))
    for name in PARTS:
        ablated = runs[runs["algorithm"] == name]
        gain = _against_swift(ablated, swift[swift["step_size"].isin(ablated["step_size"])])
        labels = {"part": "ablation", "task": runs["task"].iloc[0], "algorithm": name}
        rows.append(labels | counts(ablated) | gain)
    return [pd.DataFrame(rows), *curves]


def sensitivity(runs: pd.DataFrame, tuning: pd.DataFrame) -> pd.DataFrame:
    """Rows by `part`: each `step_size`; the `tuned` one, with its `last_quarter` and its
    learning `curve`; and each `ablation`, averaged over its step sizes."""
    return pd.concat(
        part
        for task, of_task in runs.groupby("task", sort=False)
        for part in _task_rows(of_task, tuning[tuning["task"] == task])
    )


def _where(rows: pd.DataFrame) -> str:
    tasks = [words for task, words in TASKS.items() if task in set(rows["task"])]
    return "every task" if len(tasks) == len(TASKS) else listing(tasks)


def _rivals(rows: pd.DataFrame) -> str:
    """The algorithms in these rows, and on which tasks."""
    by_place = defaultdict(list)
    for name, own in rows.groupby("algorithm", sort=False):
        by_place[_where(own)].append(RIVALS[str(name)])
    clauses = (f"{listing(names)} on {where}" for where, names in by_place.items())
    return "; ".join(clauses)


def _wins(rows: pd.DataFrame) -> str:
    wins, lost = (rows["beats_swift"] == -1).sum(), rows[rows["beats_swift"] == 1]
    losses = f"{len(lost)} (to {_rivals(lost)})" if len(lost) else "none"
    return f"wins {wins or 'none'} and loses {losses}"


def _untuned(rows: pd.DataFrame) -> str:
    rows = rows[rows["algorithm"].isin(ALGORITHMS)]
    worst, best = (rows.groupby("task")["return"].transform(end) for end in ("min", "max"))
    works = rows["return"] > (worst + best) / 2
    by_task = works.groupby([rows["algorithm"], rows["task"]]).sum()
    ours, theirs = (
        " to ".join(map(str, sorted({counted.min(), counted.max()})))
        for counted in (by_task[SWIFT], by_task.drop(SWIFT))
    )
    return (
        f"Swift-Sarsa gets more than halfway from a task's worst return to its best at {ours} of "
        f"the {rows['step_size'].nunique()} step sizes, and its rivals at {theirs}."
    )


def _when_ablated(ablations: pd.DataFrame) -> str:
    clauses = []
    for name, part in PARTS.items():
        rows = ablations[ablations["algorithm"] == name]
        effects = [
            f"{verb} on {_where(rows[rows['beats_swift'] == sign])}"
            for verb, sign in (("helps", -1), ("hurts", 1))
            if (rows["beats_swift"] == sign).any()
        ]
        clauses.append(f"{part} {' but '.join(effects) or 'makes no clear difference'}")
    return f"Averaged over step sizes, Swift-Sarsa's {'; its '.join(clauses)}."


def finding(table: pd.DataFrame) -> str:
    parts = dict(list(table.groupby("part")))
    sentences = (
        _untuned(parts["step_size"]),
        f"Of {len(RIVALS) * len(TASKS)} comparisons at tuned step sizes, it clearly "
        f"{_wins(parts['tuned'])}; judged on the last quarter alone, it "
        f"{_wins(parts['last_quarter'])}.",
        _when_ablated(parts["ablation"]),
    )
    return " ".join(sentences)
