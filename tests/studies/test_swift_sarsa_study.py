"""S1 to S5 on runs where each is true, false or absent, and the study's tables."""

import numpy as np
import pandas as pd
import pytest
from made_up_worlds import compute, drawn, judged, outcomes

from swiftgq.studies.swift_sarsa import decay, study, tables
from swiftgq.studies.swift_sarsa.settings import Settings

HOLDS, FAILS, OPEN = "holds", "fails", "inconclusive"
CLAIMS = [claim.name for claim in study.claims]


def lifetimes(reward=lambda c: 0.01, cue=lambda c: 0.5, noise=2e-5):
    """Runs of one number share a shift, which only pairing cancels. Curves have two points."""

    def world(cell, rng, runs):
        earned = reward(cell) + noise * (10 * np.sin(np.arange(runs)) + rng.normal(size=runs))
        kinds = "cue_weights", "cue_step_sizes", "distractor_weights", "distractor_step_sizes"
        return {
            "lifetime_reward": earned,
            "bounded_steps": int(getattr(cell, "initial_step_size", 0) >= 1e-3),
            "smallest_cue_weight": cue(cell) + 100 * noise * rng.normal(size=runs),
            "largest_distractor_weight": 0.3,
            "step": [np.array([1, 2])] * runs,
            "reward": list(np.outer(earned, [1, 1])),
        } | {kind: [np.ones((2, 2))] * runs for kind in kinds}

    return world


def found(name, config=None, **world):
    return judged(study, name, Settings(**config or {}), lifetimes(**world))


TRUE = {  # in each, the effect of the first test is `size` thousandths of a reward a step
    "S1": lambda size: {"reward": lambda c: 0.01 + size / 1000 * np.log10(c.meta_step_size or 1)},
    "S2": lambda size: {"reward": lambda c: 0.0126 + size / 1000},
    "S3": lambda size: {"reward": lambda c: 0.01 + size / 1000 * (c.n_features == 30_000)},
    "S4": lambda size: {"reward": lambda c: 0.01 + size / 1000 * (c.step_size_decay < 1)},
    "S5": lambda size: {"cue": lambda c: 0.3 + size / 10},
}


@pytest.mark.parametrize(("size", "outcome"), [(3, HOLDS), (-3, FAILS)])
@pytest.mark.parametrize(
    ("name", "none", "unit"),
    [("S1", 0, 1e-3), ("S2", 90, 100 / 14), ("S3", 0, 1e-3), ("S4", 0, 1e-3), ("S5", 0, 0.1)],
)
def test_every_test_of_a_true_claim_holds_and_of_a_false_one_fails(name, none, unit, size, outcome):
    tests = found(name, **TRUE[name](size))
    assert set(outcomes(tests)) == {outcome}
    assert next(iter(tests.values())).effect - none == pytest.approx(size * unit, rel=0.05)


@pytest.mark.parametrize("size", [0, 0.05])
@pytest.mark.parametrize("name", ["S1", "S3", "S4"])
def test_an_absent_or_trifling_effect_fails(name, size):
    assert set(outcomes(found(name, **TRUE[name](size)))) == {FAILS}


@pytest.mark.parametrize("name", ["S2", "S5"])
def test_an_effect_on_the_line_is_inconclusive_where_there_is_no_margin(name):
    assert outcomes(found(name, **TRUE[name](0)))[0] == OPEN


@pytest.mark.parametrize("name", CLAIMS)
@pytest.mark.parametrize(("runs", "noise"), [(1, 2e-5), (9, 2e-5), (12, 1e-19)])
def test_runs_that_are_few_or_all_alike_are_inconclusive(name, runs, noise):
    tests = found(name, {"claims": {"runs": runs}}, noise=noise, **TRUE[name](3))
    assert set(outcomes(tests)) == {OPEN}


def _without_reset(c):
    if not c.reset_when_bounded and c.meta_step_size == 0.1:
        return 0.014
    return 0.012 if c.step_size_decay < 1 else 0.009


@pytest.mark.parametrize(
    ("name", "world", "expected"),
    [
        ("S1", {"reward": lambda c: 0.01 * (c.meta_step_size > 0.1 > 1e3 * c.initial_step_size)},
         [HOLDS, FAILS]),
        ("S2", {"reward": lambda c: 0.014 if c.lambda_ == 0.9 else 0.005}, [HOLDS, FAILS, FAILS]),
        ("S2", {"reward": lambda c: 0.016 * (c.meta_step_size * c.initial_step_size < 1e-5)},
         [FAILS, FAILS, HOLDS]),  # one corner is enough to fail
        ("S3", {"reward": lambda c: 0.01 * (c.n_features * c.initial_step_size < 500)},
         [FAILS, HOLDS]),
        ("S4", {"reward": _without_reset}, [HOLDS, HOLDS, FAILS]),
        ("S5", {"cue": lambda c: 0.5 * (c.initial_step_size < 1e-3)}, [HOLDS, FAILS]),
    ],
)  # fmt: skip
def test_each_test_looks_at_its_own_setting(name, world, expected):
    assert outcomes(found(name, **world)) == expected


NOTHING = {
    "n_features": [30_000],
    "meta_step_sizes": [0],
    "decay": {"step_size_decays": [1]},
    "claims": {"rising_meta_step_sizes": [0, 0.1], "close_meta_step_sizes": [0.1, 1]},
}


@pytest.mark.parametrize(
    ("name", "config"),
    [*((f"S{i}", NOTHING) for i in range(1, 5)), ("S4", {"claims": {"large_step_size": 1e-4}})],
)
def test_a_config_with_nothing_to_compare_is_inconclusive(name, config):
    assert outcomes(found(name, config, **TRUE[name](3)))[:2] == [OPEN, OPEN]


def test_a_heatmap_cell_is_the_mean_of_its_runs():
    runs = pd.DataFrame(
        {"n_features": 30_000, "step_size_decay": 1, "meta_step_size": 0.1}
        | {"initial_step_size": [6e-4, 6e-4, 7e-4, 7e-4], "diverged": [False, False, False, True]}
        | {"lifetime_reward": [0.0125, 0.0129, 0.0149, 0.0101]}
    )
    table = tables.heatmaps(runs, Settings())
    assert list(table["lifetime_reward"]) == pytest.approx([0.0127, 0.0125])
    marks = table[["runs", "diverged_runs", "close", "breaks_bound"]].to_numpy().tolist()
    assert marks == [[2, 0, True, False], [2, 1, False, True]]


def test_figure_2_runs_again_only_the_cells_that_reach_the_bound():
    world = lifetimes(lambda c: c.step_size_decay, noise=0)
    table = compute(decay, Settings(), world)
    ran_at = table["step_size_decay"].where(table["initial_step_size"] >= 1e-3, 0.9999)
    assert list(table["lifetime_reward"]) == pytest.approx(list(ran_at))
    assert list(table["runs"]) == [3] * 96


@pytest.mark.parametrize("figure", study.figures, ids=lambda figure: figure.name)
def test_figures_are_drawn_from_one_run_of_a_config_with_nothing_to_compare(figure):
    settings = Settings(**NOTHING | {"runs": 1, "claims": {"runs": 1}})
    assert all(axes.has_data() for axes in drawn(figure, settings, lifetimes()).axes)
