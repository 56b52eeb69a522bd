"""S1 to S5, through their declared inputs, on runs where each is true, false or absent."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from made_up_lifetimes import compute

from swiftgq.studies.swift_sarsa import effects, study
from swiftgq.studies.swift_sarsa.claims import widest_range
from swiftgq.studies.swift_sarsa.settings import Settings

YES, NO, OPEN = "reproduced", "not reproduced", "inconclusive"
CLAIMS = {claim.name: claim for claim in study.claims}
SMALL = {
    "meta_step_sizes": [1e-4, 0.01, 0.1, 1],
    "initial_step_sizes": [1e-7, 1e-6, 1e-4, 0.01],
    "assumptions": {"gammas": [0.98], "lambdas": [0, 0.9]},
}


def judged(name, reward, config=None, **world):
    return compute(CLAIMS[name], Settings(**SMALL | (config or {})), reward=reward, **world)


def world_of(name, size):
    """Lifetimes in which only this claim has an effect: `size` thousandths of a reward a step."""
    rewards = {
        "S1": lambda c: 0.01 + size / 1000 * np.log10(c.meta_step_size),
        "S2": lambda c: 0.0126 + size / 1000 + 0.01 * (c.initial_step_size > 1e-6),
        "S3": lambda c: 0.01 + size / 1000 * (c.n_features == 30_000),
        "S4": lambda c: 0.01 + size / 1000 * (c.step_size_decay < 1),
        "S5": lambda c: 0.01,
    }
    return {"reward": rewards[name], "cue": 0.3 + 0.1 * size * (name == "S5"), "distractor": 0.3}


@pytest.mark.parametrize(("size", "verdict"), [(1, YES), (-1, NO)])
@pytest.mark.parametrize(
    ("name", "unit"), [("S1", 1e-3), ("S2", 100 / 14), ("S3", 1e-3), ("S4", 1e-3), ("S5", 0.1)]
)
def test_a_true_claim_is_reproduced_and_a_false_one_is_not(name, unit, size, verdict):
    claim = judged(name, **world_of(name, size))
    assert claim.finding[:2] == (verdict, pytest.approx(size * unit, rel=0.05))
    assert claim.runs == 12
    assert bool(re.search("does not|rule out", claim.found)) == (verdict == NO)


@pytest.mark.parametrize(
    ("name", "verdict"), [("S1", NO), ("S2", OPEN), ("S3", NO), ("S4", NO), ("S5", OPEN)]
)
def test_an_absent_effect_is_not_reproduced_where_there_is_a_margin(name, verdict):
    assert judged(name, **world_of(name, 0)).finding.verdict == verdict


@pytest.mark.parametrize("name", CLAIMS)
@pytest.mark.parametrize(
    ("config", "noise"),
    [({"claims": {"runs": 1}, "runs": 1}, 2e-5), ({"claims": {"runs": 9}}, 2e-5), ({}, 1e-19)],
    ids=["one run", "few runs", "rounding"],
)
def test_runs_that_cannot_tell_are_inconclusive(name, config, noise):
    claim = judged(name, config=config, noise=noise, **world_of(name, 1))
    assert claim.finding.verdict == OPEN
    assert not re.search(r"\b(nan|inf)\b", claim.effect + claim.found + claim.where)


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
    claim = judged(name, lambda c: 0.016 - 1e-3 * c.step_size_decay, config)
    assert claim.finding.verdict == OPEN
    assert "not measured" in claim.effect
    assert not re.search(r"\b(nan|inf|unknown)\b", claim.effect + claim.found + claim.where)


def test_s1_says_where_theta_matters():
    claim = judged("S1", lambda c: 0.015 if c.meta_step_size == 0.1 > c.initial_step_size else 0.01)
    assert re.search(
        r"within the bound η, .* 0.0101 at the worst θ and 0.0151 at the best, 0.1", claim.where
    )


def test_s2_leads_with_the_range_that_is_close_at_every_size():
    def reward(c):
        largest = 1e-4 if c.n_features == 60_000 else 1
        close = c.meta_step_size >= 0.01 and c.initial_step_size <= largest and c.lambda_ > 0
        return 0.014 if close else 0.005

    claim = judged("S2", reward)
    assert "2 decades of θ (0.01 to 1) and 3 decades of α_init (10⁻⁷ to 10⁻⁴)" in claim.found
    assert claim.effect.startswith("2×2 decades: 100% of the optimum")
    assert "earns 84% of this" in claim.where
    assert 'would be "not reproduced"' in claim.where
    assert "1 of 2 choices of them, and for none with λ = 0." in claim.where
    assert claim.depends_on_settings
    assert not judged("S2", lambda c: 0.016).depends_on_settings


def test_the_widest_range_is_a_whole_rectangle():
    rows = ["x..x", ".xxx", "xxxx", "x..x"]
    cells = pd.DataFrame(
        {"meta_step_size": i + 1, "initial_step_size": j, "close": mark == "x"}
        for i, row in enumerate(rows)
        for j, mark in enumerate(row)
    )
    assert widest_range(cells) == ([2, 3], [1, 2, 3])
    assert widest_range(cells.assign(close=False)) == ([], [])


def test_s3_says_on_which_side_of_the_bound_it_holds():
    claim = judged("S3", lambda c: 0.01 - 2e-3 * (c.n_features * c.initial_step_size > 500))
    assert claim.finding[:2] == (YES, pytest.approx(1e-3, rel=0.05))
    assert "within the bound η, there is no loss that matters" in claim.where
    assert "too large for the bound η, there is a loss" in claim.where
    assert claim.depends_on_settings


@pytest.mark.parametrize(
    ("without_reset", "words", "depends"),
    [(0.014, "θ = 0.1 decay loses", True), (0.009, "same under both readings", False)],
)
def test_s4_says_whether_it_depends_on_the_reset(without_reset, words, depends):
    def reward(c):
        if not c.reset_when_bounded and c.meta_step_size == 0.1:
            return without_reset
        return 0.012 if c.step_size_decay < 1 else 0.009

    claim = judged("S4", reward)
    assert claim.finding[:2] == (YES, pytest.approx(0.003, rel=0.05))
    assert "positive in 12 of 12 runs" in claim.found
    assert "θ = 10⁻⁴ decay helps" in claim.where
    assert words in claim.where
    assert claim.depends_on_settings == depends


def test_s5_compares_with_the_tuned_baseline():
    def reward(c):
        return 0.014 if not hasattr(c, "alpha") else 0.008 if c.alpha == 3e-4 else 0.005

    where = judged("S5", reward).where
    assert re.search(r"earns 0.0140 .* step size 0.0080\d: the difference is \+0.0060", where)


@pytest.mark.parametrize("name", CLAIMS)
def test_the_figure_of_effects_shows_the_gains_that_were_judged(name):
    world = world_of(name, 1)
    table = compute(effects, Settings(), **world).query("claim == @name and judged")
    assert table["mean_gain"].min() == pytest.approx(judged(name, **world).finding.effect)


@pytest.mark.parametrize("figure", study.figures, ids=lambda figure: figure.name)
def test_figures_are_drawn_from_one_run_of_a_config_with_nothing_to_compare(figure):
    settings = Settings(**NOTHING | {"runs": 1, "claims": NOTHING["claims"] | {"runs": 1}})
    table = compute(figure, settings, reward=lambda c: 0.01)
    drawn = figure.plot.call(table, offered={"settings": settings})
    drawn.savefig(io.BytesIO(), dpi=30)
    assert all(axes.has_data() for axes in drawn.axes)
