"""The control study: its runs, and its table and finding on made-up runs."""

import numpy as np
import pandas as pd
import pytest

from swiftgq import style
from swiftgq.run.control import EPISODE
from swiftgq.seeds import Seed
from swiftgq.studies import control as study
from swiftgq.studies.control import plots, simulate, tables

SETTINGS = study.Settings(step_sizes=[0.01, 0.1, 1], steps=1000)


def cells(sweep, **wanted):
    return [cell for cell in sweep.cells(SETTINGS) if wanted.items() <= cell.items()]


def run(**changes):
    (cell,) = cells(study.reported, algorithm=changes["algorithm"], task="cart_pole", step_size=1)
    return simulate.run(Seed(1, False, 0), **cell | changes)


def made_up(sweep, score, runs=12, late=None):
    """Runs that earn `score(task, algorithm, step_size)`, and a little noise. `late` ends best."""
    rng, parts = np.random.default_rng(0), []
    for number, cell in enumerate(cells(sweep)):
        scores = rng.normal(score(cell["task"], cell["algorithm"], cell["step_size"]), 1, runs)
        results = {
            "score": scores,
            "last_score": scores + 20 * (cell["algorithm"] == late),
            "returns": list(np.outer(scores, [0.5, 1.5])),
            "diverged": False,
        }
        parts.append(pd.DataFrame(cell | {"cell": number} | results))
    return pd.concat(parts, ignore_index=True)


def table_of(score, tuning_score=None, runs=12, late=None):
    tuning = made_up(study.tuning, tuning_score or score, 3)
    return tables.sensitivity(made_up(study.reported, score, runs, late), tuning)


def test_each_step_scores_the_return_of_its_episode():
    episodes = np.array([(5, 2, True), (7, 3, True)], EPISODE)
    assert list(simulate.by_step(episodes, 4, -9)) == [5, 5, 7, 7]
    assert list(simulate.by_step(episodes, 7, -9)) == [5, 5, 7, 7, 7, -9, -9]


@pytest.mark.parametrize("steps", range(100, 140, 3))
def test_the_last_episode_is_played_out(steps, monkeypatch):
    monkeypatch.setitem(simulate.TASKS, "cart_pole", (simulate.CartPole, np.nan))
    assert run(algorithm="sarsa", step_size=0.1, steps=steps)["score"] > 0


@pytest.mark.parametrize("algorithm", ["swift_sarsa", "true_online_sarsa", "sarsa", "gq"])
def test_every_algorithm_learns(algorithm):
    result = run(algorithm=algorithm, task="mountain_car", step_size=0.1, steps=40_000)
    assert result["returns"][0] < -195 and result["returns"][-5:].mean() > -170
    assert result["score"] == pytest.approx(result["returns"].mean())
    assert result["last_score"] == pytest.approx(result["returns"][-5:].mean())


def test_without_its_three_parts_swift_sarsa_is_true_online_sarsa():
    bare = run(algorithm="no_bound", meta_step_size=0, step_size=0.75)
    plain = run(algorithm="true_online_sarsa", step_size=0.75)
    np.testing.assert_array_equal(bare["returns"], plain["returns"])


@pytest.mark.parametrize(
    ("algorithm", "changed"),
    [("no_meta_step_size", "meta_step_size"), ("no_bound", "max_step_size"),
     ("no_decay", "step_size_decay")],
)  # fmt: skip
def test_an_ablation_changes_one_setting(algorithm, changed):
    whole, ablated = (
        simulate.new_learner(name, (4, 2), 0.1, **dict(SETTINGS.swift_sarsa))
        for name in ("swift_sarsa", algorithm)
    )
    names = dict(SETTINGS.swift_sarsa)
    assert [name for name in names if getattr(whole, name) != getattr(ablated, name)] == [changed]


def test_a_diverged_run_scores_the_worst_return_from_then_on():
    result = run(algorithm="sarsa", task="acrobot", step_size=100)
    assert result["diverged"] and result["score"] == -500


def test_every_algorithm_has_the_same_tuning_budget():
    tried = pd.DataFrame(cells(study.tuning)).groupby(["algorithm", "task"])["step_size"].agg(tuple)
    assert study.tuning.tuning and not study.reported.tuning
    assert list(tried) == [(0.01, 0.1, 1)] * 12


def test_step_sizes_are_chosen_on_the_tuning_runs_alone():
    table = table_of(
        lambda task, name, size: 100 * size,
        lambda task, name, size: 50 * (size == (0.01 if name == "gq" else 0.1)),
    ).query("task == 'acrobot'")
    tuned = table.query("part == 'tuned'").set_index("algorithm")
    assert list(tuned["step_size"]) == [0.1, 0.1, 0.1, 0.01]
    assert list(tuned["at_edge"]) == [False, False, False, True]
    assert tuned.loc["gq", "gain"] == pytest.approx(-9, abs=1.5)
    curve = table.query("part == 'curve' and algorithm == 'sarsa'")
    np.testing.assert_allclose(curve[["step", "return"]], [[250, 5], [750, 15]], atol=1.5)


def test_a_plateau_is_tuned_to_its_start():
    tuning = made_up(study.tuning, lambda *cell: 0, 2)
    tuning["score"] = tuning["step_size"].map({0.01: 0, 0.1: 99, 1: 100}) + 5 * (tuning.index % 2)
    table = tables.sensitivity(made_up(study.reported, lambda *cell: 0), tuning)
    assert set(table.query("part == 'tuned'")["step_size"]) == {0.1}


def test_the_finding_says_where_a_baseline_wins():
    def score(task, name, size):
        if (task, name) == ("cart_pole", "sarsa"):
            return 110 if size == 0.1 else 0
        ablated = {"no_bound": 50, "no_meta_step_size": 150 if task == "acrobot" else 100}
        return ablated.get(name, 100 if name in ("swift_sarsa", "no_decay") else 95 * (size == 0.1))

    finding = tables.finding(table_of(score, late="gq"))
    assert "it clearly wins 8 and loses 1 (to Sarsa(λ) on CartPole); judged" in finding
    assert "loses 4 (to GQ(σ,λ) on every task; Sarsa(λ) on CartPole)." in finding
    assert "at 3 of the 3 step sizes, and its rivals at 1." in finding
    assert "meta-step-size hurts on Acrobot; its bound helps on every task" in finding
    assert "its decay makes no clear difference" in finding


@pytest.mark.parametrize("runs", [1, 12])
def test_without_differences_nothing_wins(runs):
    table = table_of(lambda *cell: 100, runs=runs)
    finding = tables.finding(table)
    assert finding.count("wins none and loses none") == 2
    assert not any(word in finding for word in ("helps", "hurts", "nan"))
    with style.applied():
        assert sum(axes.has_data() for axes in plots.sensitivity(table).axes) == 9
