"""Tuning and the ready figures, on made-up runs whose best settings are known."""

import json
import math
import os
import subprocess
import sys
from io import BytesIO
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from made_up_runs import computed, made_up

from swiftgq import style
from swiftgq.study import Runs, Section, Study, real, vary
from swiftgq.study.typeset import texts

ODD = r"_Mine $a$ & <b> | 5% \x [λ]"


class Settings(Section):
    runs: Runs = 5
    tuning_runs: Runs = 2


SETTINGS = Settings()
CELLS = [
    *vary({"algorithm": "mine", "tiles": [4, 4]}, task=["b", "a"], step_size=[0.001, 0.01, 0.1]),
    *vary({"algorithm": "rival"}, task=["b", "a"], step_size=[0.01, 1, 10], depth=[1, 2, 3]),
]


def outcome(cell, noise):
    """The best step size is 0.01, and the best depth 2."""
    score = -abs(math.log10(cell["step_size"]) + 2) - abs(cell.get("depth", 2) - 2) + noise / 100
    curve = {"step": np.array([10, 20]), "curve": np.array([score, score + 1])}
    return curve | {"score": score, "final_score": score + 1, "diverged": cell["step_size"] == 10}


def through_json(table):
    return pd.DataFrame(json.loads(json.dumps(table.to_dict("records"))))


def table_of(table):
    """As the pipeline computes it."""
    inputs = {}
    for key, source in table.inputs.items():
        if hasattr(source, "simulate"):
            chosen = {name: through_json(table_of(c)) for name, c in source.after.items()}
            inputs[key] = made_up(source, SETTINGS, outcome, **chosen)
        else:
            inputs[key] = through_json(table_of(source))
    return computed(table, SETTINGS, **inputs)


def drawn(figure):
    with style.applied():
        result = figure.plot.call(table_of(figure), offered={"preview": False})
        if figure.kind == "picture":
            result.savefig(BytesIO(), format="svg")
    return result


@pytest.fixture
def study():
    return Study(Settings, names={"mine": ODD, "a": "Task A"})


@pytest.fixture
def tuned(study):
    return study.tune("best", "sim:run", CELLS, over=["step_size", "depth"], maximise="score")


def test_each_group_reports_its_best_cell_as_it_was_tried_on_other_runs(tuned):
    best = through_json(table_of(tuned.best))
    reported = tuned.runs.cells(SETTINGS, best=best.to_dict("records"))
    expected = [c for c in CELLS if c["step_size"] == 0.01 and c.get("depth", 2) == 2]
    assert json.dumps(reported) == json.dumps(expected)  # a depth of 2.0 would not do
    assert best["at_edge"].tolist() == [False, False, True, True]
    sweeps = tuned.tried, tuned.runs, tuned.grid
    assert [(s.tuning, s.runs(SETTINGS)) for s in sweeps] == [(True, 2), (False, 5), (False, 5)]
    guess = tuned.best.guess(SETTINGS)
    assert set(guess[0]) == set(best)
    assert len(tuned.runs.cells(SETTINGS, best=guess)) == 4


@pytest.mark.parametrize("value", [{"b", "a"}, {1: 0.5, 10: (1, 2)}, {True: {2, 1}}, np.arange(2)])
def test_a_winner_is_found_though_json_changes_its_settings(study, value):
    cells = vary({"extra": value}, step_size=[0.01, 1])
    tuned = study.tune("best", "sim:run", cells, over="step_size", maximise="score")
    rows = json.loads(json.dumps(cells[:1], default=lambda items: np.sort([*items]).tolist()))
    assert tuned.runs.cells(SETTINGS, best=rows) == cells[:1]


def test_a_tuning_can_pool_cells_and_follow_another(study):
    cells = vary({}, task=["a", "b"], step_size=[0.003, 0.1])
    coarse = study.tune("coarse", "sim:run", cells, over="step_size", maximise="score", by=[])
    rows = table_of(coarse.best).to_dict("records")
    assert coarse.runs.cells(SETTINGS, coarse=rows) == cells[::2]

    @study.tune("fine", "sim:run", over="step_size", maximise="score", after={"last": coarse.best})
    def fine(settings, last):
        return vary({}, step_size=[last[0]["step_size"] * factor for factor in (1, 3, 9)])

    assert table_of(study.scores("shown", fine))["step_size"].tolist() == [pytest.approx(0.009)]
    assert len(fine.best.guess(SETTINGS)) == 1


def test_curves_show_each_algorithm_and_reference_in_its_panel(study, tuned):
    figure = drawn(study.curves("shown", tuned, references={"Deep": {"a": 7}, "Chance": -3}))
    assert [axes.get_title() for axes in figure.axes] == ["b", "Task A"]
    levels = [[round(line.get_ydata()[-1]) for line in axes.lines] for axes in figure.axes]
    assert levels == [[1, 1, -3], [1, 1, 7, -3]]
    labels = [text.get_text().replace(r"\$", "$") for text in figure.legends[0].texts]
    assert labels == [ODD, "rival", "Chance", "Deep"]


def test_every_line_has_a_look_and_a_label_of_its_own(study):
    cells = vary({"step_size": 1}, limit=[None, *range(12)])
    (legend,) = drawn(study.curves("shown", study.sweep("sim:run", cells), lines="limit")).legends
    assert [text.get_text() for text in legend.texts[:2]] == ["Limit = None", "Limit = 0"]
    looks = {(line.get_color(), str(line._unscaled_dash_pattern)) for line in legend.get_lines()}
    assert len(looks) == 13


def test_sensitivity_holds_the_other_settings_at_their_selected_values(study, tuned):
    figure = study.sensitivity("shown", tuned)
    rival = table_of(figure).query("algorithm == 'rival' and task == 'a'")
    assert rival[["step_size", "depth", "selected", "at_edge"]].to_numpy().tolist() == [
        [0.01, 2, True, True],
        [1, 2, False, False],
        [10, 2, False, False],
    ]
    lines = (line for line in drawn(figure).axes[0].lines if len(line.get_xdata()))
    marks = {line.get_marker(): line.get_xdata() for line in lines}
    assert {mark: list(marks[mark]) for mark in "o^x"} == {"o": [0.01], "^": [0.01], "x": [10]}


def test_sensitivity_to_an_untuned_setting_shows_each_points_winner_on_fresh_runs(study):
    cells = [
        *vary({"depth": 1}, step_size=[0.001, 0.01, 0.1]),
        *vary({"depth": 2}, step_size=[0.1, 1]),
    ]
    tuned = study.tune("best", "sim:run", cells, over="step_size", maximise="score")
    figure = study.sensitivity("shown", tuned, x="depth")
    rows = table_of(figure)[["depth", "step_size", "runs", "at_edge"]]
    assert rows.to_numpy().tolist() == [[1, 0.01, 5, False], [2, 0.1, 5, True]]
    assert drawn(figure).get_supxlabel().endswith("interval; ▲ tuned to the edge of its grid")


def test_scores_take_tunings_and_plain_sweeps_together(study, tuned):
    plain = study.sweep("sim:run", [{"algorithm": "fixed", "task": "a", "step_size": 10}])
    _, axes = drawn(study.scores("shown", tuned, plain)).axes
    assert [round(line.get_xdata()[0]) for line in axes.lines[1::2]] == [1, 1, -2]
    assert [text.get_text() for text in axes.texts] == ["5 of 5 diverged"]
    page = drawn(study.score_table("typeset", tuned, plain, y="score"))[1]
    assert "| Task | Algorithm | Step size | Depth | Score | Diverged |" in page
    assert r"| Task A | rival | 0.01\* | 2 |" in page
    assert "| Task A | fixed | 10 |  | −3.00" in page


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"colour": "red"}, TypeError, "no option 'colour'"),
        ({"x": "step"}, TypeError, "no option 'x'"),
        ({"y": "curve"}, ValueError, "one number a run"),
        ({"y": "reward"}, ValueError, "no 'reward'"),
        ({"lines": "agent"}, ValueError, "no 'agent'"),
        ({"lines": "task"}, ValueError, "differ in algorithm"),
        ({"colours": {"other": "red"}}, ValueError, "colours names 'other'"),
        ({"references": {"Deep": {"A": 1}}}, ValueError, "'Deep' is for none"),
    ],
)
def test_a_ready_figure_refuses_what_it_cannot_show(study, tuned, options, error, message):
    with pytest.raises(error, match=message):
        drawn(study.scores("shown", tuned, **options))


def test_text_stays_text_in_a_typeset_table():
    html, markdown, latex = texts(pd.DataFrame({ODD: [ODD, "2×10⁻³", "α₀ ϵ", None]}), ODD, [ODD])
    shown = r"_Mine $a$ &amp; &lt;b&gt; | 5% \x [λ]"
    assert html.count(shown) == 5
    assert markdown.replace(r"\|", "|").count(r"\_Mine \$a\$ \& \<b\> | 5% \\x \[λ\]") == 3
    escaped = r"\_Mine \$a\$ \& $<$b$>$ $|$ 5\% \textbackslash{}x {[}$\lambda${]}"
    assert latex.count(escaped) == 4
    assert r"2$\times$10$^{-3}$ \\" in latex
    assert r"$\alpha$$_{0}$ $\epsilon$ \\" in latex
    assert latex.isascii()


def test_a_setting_may_be_infinite():
    class Limits(Section):
        plain: float = math.inf
        ranged: Annotated[float, real(0, math.inf)] = math.inf

    assert Limits.model_validate(json.loads(Limits().model_dump_json())) == Limits()
    assert Limits().model_dump(mode="json") == {"plain": math.inf, "ranged": math.inf}


@pytest.mark.filterwarnings("error")
def test_sets_are_written_without_a_warning():
    class Sets(Section):
        plain: set[str] = {"b", "a"}
        frozen: frozenset[int] = frozenset({8, 1})

    assert Sets().model_dump() == {"plain": {"a", "b"}, "frozen": {1, 8}}
    assert [*Sets().plain, *Sets().frozen] == ["a", "b", 1, 8]


def test_declarations_import_little_and_order_sets_alike_in_every_process():
    code = """
import sys
from swiftgq.study import Section
class Settings(Section):
    tasks: set[str] = set("hgfedcba")
s = Settings()
print(*s.tasks, *s.model_dump(mode="json")["tasks"], s.model_dump_json(), sep="")
print({"matplotlib", "numba", "pandas", "scipy"} & set(sys.modules))
"""
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    shown = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert shown.split() == ['abcdefghabcdefgh{"tasks":["a","b","c","d","e","f","g","h"]}', "set()"]
