"""The control study: its runs, and its table on made-up runs."""

import numpy as np
import pytest
from made_up_runs import computed, made_up

from swiftgq import style
from swiftgq.seeds import Seed
from swiftgq.studies.control import ALGORITHMS, Settings, ablations, simulate, study, tuned
from swiftgq.studies.control.plots import control_sensitivity

SETTINGS = Settings(step_sizes=[0.01, 0.1, 1], steps=1000, runs=12)


def cell_of(algorithm):
    cells = tuned.grid.cells(SETTINGS) + ablations.cells(SETTINGS)
    return next(cell for cell in cells if cell["algorithm"] == algorithm)


def run(algorithm, **changes):
    return simulate.run(Seed(1001, False, 0), **cell_of(algorithm) | changes)


def table_of(score, tuning_score=None, settings=SETTINGS):
    """From runs that earn `score(cell)` and a little noise. GQ ends 20 better than that."""

    def runs(sweep, score):
        def outcome(cell, noise):
            mean = score(cell) + noise
            return {"score": mean, "final_score": mean + 20 * (cell["algorithm"] == "gq")}

        return made_up(sweep, settings, outcome)

    best = computed(tuned.best, settings, runs=runs(tuned.tried, tuning_score or score))
    inputs = {"runs": runs(tuned.grid, score), "ablations": runs(ablations, score)}
    return computed(study.figures[0], settings, best=best, **inputs).reset_index("part")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_learns(algorithm):
    result = run(algorithm, step_size=0.1, steps=40_000)
    assert result["curve"][0] < -195 and result["final_score"] > -170


def test_without_its_three_parts_swift_sarsa_is_true_online_sarsa():
    shared = {"step_size": 0.5, "steps": 10_000}
    bare, plain = run("no_bound", meta_step_size=0, **shared), run("true_online_sarsa", **shared)
    assert bare["score"] > -200
    np.testing.assert_array_equal(bare["curve"], plain["curve"])


@pytest.mark.parametrize(
    ("variant", "changed"),
    [
        ("no_meta_step_size", {"meta_step_size": 0}),
        ("no_decay", {"step_size_decay": 1}),
        ("loose_bound", {"max_step_size": 0.5}),
        ("no_bound", {"max_step_size": 1e15}),
        ("no_bound_slow", {"max_step_size": 1e15, "meta_step_size": 1e-4}),
    ],
)
def test_an_ablation_changes_only_what_it_names(variant, changed):
    assert cell_of(variant) == cell_of("swift_sarsa") | changed | {"algorithm": variant}


def test_a_diverged_run_scores_the_worst_return_from_then_on():
    result = run("sarsa", step_size=100)
    assert result["diverged"] and result["score"] == -200


def test_step_sizes_are_chosen_on_the_tuning_runs_alone():
    table = table_of(
        lambda cell: 100 * cell["step_size"],
        lambda cell: 50 * (cell["step_size"] == (0.01 if cell["algorithm"] == "gq" else 0.1)),
    )
    rows = table.query("part == 'tuned' and task == 'acrobot'")
    assert list(rows["step_size"]) == [0.1, 0.1, 0.1, 0.01]
    assert list(rows["at_edge"]) == [False, False, False, True]
    assert list(rows["gain"]) == pytest.approx([0, 0, 0, -9], abs=1.5)


def test_clear_gains_and_losses_are_marked():
    table = table_of(lambda cell: {"sarsa": 10, "no_bound": -10}.get(cell["algorithm"], 0))
    clear = table[table["beats_swift"].abs() == 1].groupby(["part", "algorithm"])["beats_swift"]
    assert clear.sum().to_dict() == {
        ("tuned", "sarsa"): 3,
        ("last_quarter", "sarsa"): 3,
        ("last_quarter", "gq"): 3,
        ("ablation", "no_bound"): -3,
    }


def test_one_run_shows_nothing_clearly_and_can_be_drawn():
    table = table_of(lambda cell: 99 * (cell["algorithm"] == "gq"), settings=Settings(runs=1))
    assert not table["beats_swift"].any()
    with style.applied():
        assert sum(axes.has_data() for axes in control_sensitivity(table).axes) == 3
