"""The ready figures' tables. Their inputs are `runs`, `runs_2`, …, and a tuning's `best` beside."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swiftgq import stats
from swiftgq._support.labels import comparable, values_of
from swiftgq.study.view import INTERVALS, LINES, PANELS, View


def tuned_keys(table: pd.DataFrame) -> list[str]:
    return [name.removesuffix("_at_edge") for name in table.columns if name.endswith("_at_edge")]


def _with_selection(table: pd.DataFrame, best: pd.DataFrame, varied: str | None) -> pd.DataFrame:
    """The rows whose tuned settings are as selected, but for the one that is `varied`."""
    flags = ["at_edge", *(f"{key}_at_edge" for key in tuned_keys(best))]
    varied = varied if varied in tuned_keys(best) else None
    fixed = [key for key in best.columns if key not in (*flags, "tuning_score", varied)]
    winners = {values_of(row, fixed): row for row in best.to_dict("records")}
    table = table[[values_of(row, fixed) in winners for row in table.to_dict("records")]]
    marks = []
    for row in table.to_dict("records"):
        winner = winners[values_of(row, fixed)]
        selected = not varied or comparable(row[varied]) == comparable(winner[varied])
        edges = {flag: selected and winner[flag] for flag in flags}
        marks.append({"selected": selected} | edges if varied else edges)
    return table.join(pd.DataFrame(marks, table.index))


def _require_apart(cells: pd.DataFrame, view: View, varied: str | None) -> None:
    """Each cell must have a place of its own in the figure."""
    keys = [key for key in (view.panels, view.lines, varied) if key]
    if absent := [key for key in keys if key not in (*cells.columns, LINES, PANELS)]:
        raise ValueError(f"the cells have no {absent[0]!r}, only {', '.join(cells.columns)}")
    places: dict[Any, Any] = {}
    for cell in cells.to_dict("records"):
        other = places.setdefault(values_of(cell, keys), cell)
        if other is not cell:
            differing = [str(k) for k in cell if comparable(cell[k]) != comparable(other[k])]
            raise ValueError(
                f"two cells have the same {' and '.join(keys)}, and differ in "
                f"{', '.join(differing) or 'nothing'}: tune that setting, or name the one that "
                "tells them apart as lines= or panels="
            )


def _summaries(
    view: View, inputs: dict[str, pd.DataFrame], points: str | None, varied: str | None
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """For each sweep its summary, and the settings of the cells in it."""
    interval = getattr(stats, INTERVALS[view.interval][0])
    for key, runs in inputs.items():
        if key.startswith("runs"):
            for y in view.y:
                if y in runs and (runs[y].dtype == object) != bool(points):
                    wanted = "an array" if points else "one number a run"
                    raise ValueError(f"{y} must be {wanted} for this figure")
            table = stats.summary(runs, view.y, x=points, interval=interval)
            if (best := inputs.get(key.replace("runs", "best"))) is not None:
                table = _with_selection(table, best, varied)
            settings = stats.settings_of(runs)
            cells = {values_of(row, settings): row for row in table[settings].to_dict("records")}
            yield table, pd.DataFrame(list(cells.values()))


def _table(
    view: View,
    inputs: dict[str, pd.DataFrame],
    points: str | None = None,
    varied: str | None = None,
) -> pd.DataFrame:
    tables, cells = zip(*_summaries(view, inputs, points, varied), strict=True)
    _require_apart(pd.concat(cells), view, varied)
    table = pd.concat(tables, ignore_index=True)
    flags = [name for name in table.columns if name == "selected" or name.endswith("at_edge")]
    table[flags] = table[flags].eq(True)  # a sweep that was not tuned has none
    return table


def curves(view: dict[str, Any], **inputs: pd.DataFrame) -> pd.DataFrame:
    return _table(View(**view), inputs, points=view["x"])


def sensitivity(view: dict[str, Any], **inputs: pd.DataFrame) -> pd.DataFrame:
    """Any other tuned setting stays at its selected value."""
    return _table(View(**view), inputs, varied=view["x"])


def scores(view: dict[str, Any], **inputs: pd.DataFrame) -> pd.DataFrame:
    return _table(View(**view), inputs)


score_table = scores
