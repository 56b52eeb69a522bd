"""The Mountain Car study: its runs, its tables, and each claim on made-up runs."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from made_up_worlds import compute, drawn, judged, outcomes

from swiftgq.seeds import Seed
from swiftgq.studies import mountain_car
from swiftgq.studies.mountain_car import cases, simulate, study
from swiftgq.studies.mountain_car.settings import Settings

HOLDS, FAILS, OPEN = "holds", "fails", "inconclusive"
SEED = Seed(1001, False, 0)
CELL = {
    "n_features": 1024, "tiles": "exact", "episodes": 40, "step_limit": 1000, "gamma": 0.99,
    "lambda_": 0.99, "alpha": 0.002, "step_size_ratio": 2**-8, "sigma": 0.5, "sigma_spread": 0.0,
    "schedule": False, "exploration_rate": 0.01,
}  # fmt: skip
SMALL = {
    "runs": 4, "episodes": 8, "tuning_runs": 2, "n_features": [1024], "step_size_ratios": [0.5],
    "tuning_sigmas": [0], "dynamic_sigmas": [0.2, 0.4, 0.6, 0.8],
    "claims": {"runs": 1000, "table_repeats": 2},
    "large_alpha": {"runs": 2000, "sigma_0_runs": 1500}, "near_instability": {"runs": 1000},
}  # fmt: skip


def run(**changes):
    return simulate.run(SEED, **CELL | changes)


def test_a_cell_gives_the_learner_the_papers_settings(monkeypatch):
    made, kind = [], simulate.GQControl
    monkeypatch.setattr(
        simulate, "GQControl", lambda *a, **k: made.append(kind(*a, **k)) or made[0]
    )
    result = run(episodes=200, sigma_spread=0.01)
    wanted = {"gamma": 0.99, "lambda_": 0.99, "alpha": 0.002, "beta": 0.002 / 256, "sigma": 0.5}
    wanted |= {"sigma_spread": 0.01, "gradient": True, "target_exploration_rate": 0}
    assert wanted.items() <= made[0].settings.items()
    assert result["returns"][0] == -1000 and result["returns"][100:].mean() > -200
    assert result["score"] == result["returns"].mean() and not result["diverged"]


def test_a_diverged_run_is_flagged_and_its_episodes_count_as_the_limit():
    result = run(alpha=0.5, step_size_ratio=1.0, sigma=0.0, exploration_rate=0.1)
    assert result["diverged"]
    assert list(result["returns"][-30:]) == [-1000] * 30


def test_a_schedule_passes_through_the_papers_means(monkeypatch):
    fixed, scheduled = (run(episodes=98, sigma=0.02, schedule=s)["returns"] for s in (False, True))
    assert (fixed != scheduled).any()
    monkeypatch.setattr(simulate, "SCHEDULE", [0.02] * 49)
    np.testing.assert_array_equal(run(episodes=98, schedule=True)["returns"], fixed)


def test_a_pair_holds_the_sample_variance_of_two_different_runs():
    pair = simulate.run_twins(SEED, **CELL)
    first, twin = run(), simulate.run(SEED, simulate.TWIN_STREAM, **CELL)
    assert (pair["score"], pair["twin_score"]) == (first["score"], twin["score"])
    variances = np.var([first["returns"], twin["returns"]], axis=0, ddof=1)
    assert pair["variance"] == pytest.approx(variances.mean()) and variances.any()


def test_a_salt_changes_the_slots_but_not_the_tiles():
    points = np.random.default_rng(0).uniform((-1.2, -0.07), (0.6, 0.07), (200, 2))
    plain, salted = (simulate.hashed_tiles(2**30, salt)(points).ravel() for salt in (0, 9999))
    assert (plain != salted).mean() > 0.8
    assert len(set(plain)) == len(set(salted)) == len(set(zip(plain, salted, strict=True)))


@pytest.mark.parametrize("n_features", [96, 128, 512, 1024, 2048])
def test_exact_tiles_fit_into_p(n_features):
    assert 0.5 * n_features < 3 * simulate.exact_tiles(n_features // 3).n_features <= n_features


def cars(mean=lambda c: -200, deviation=lambda c: 20, diverged=lambda c: False):
    """Returns that are normal, and independent from episode to episode."""

    def world(cell, rng, runs):
        first, twin = rng.normal(mean(cell), deviation(cell), (2, runs, cell.episodes))
        results = {"score": first.mean(1), "diverged": diverged(cell)}
        if not cell.twins:
            return results | {"returns": list(first)}
        return results | {
            "twin_score": twin.mean(1),
            "twin_diverged": diverged(cell),
            "differences": list(first - twin),
            "variance": np.var([first, twin], axis=0, ddof=1).mean(1),
        }

    return world


def found(name, config=None, **world):
    return judged(study, name, Settings(**SMALL | (config or {})), cars(**world))


def by_sigma(zero, between, one):
    return lambda cell: {0: zero, 1: one}.get(cell.sigma, between)


@pytest.mark.parametrize(
    ("means", "outcome", "effect"),
    [
        ((-200, -190, -210), HOLDS, 5),
        ((-210, -190, -200), HOLDS, 5),
        ((-220, -210, -200), FAILS, -5),  # it beats only σ = 0
        ((-200, -210, -220), FAILS, -5),  # or only σ = 1
        ((-200, -200, -200), FAILS, 0),
    ],
)
def test_g4(means, outcome, effect):
    for test in found("G4", mean=by_sigma(*means)).values():
        assert test[:2] == (outcome, pytest.approx(effect, abs=0.5))


@pytest.mark.parametrize(
    ("wins", "expected"),
    [
        (lambda c: c.sigma == 0.75, [HOLDS, FAILS, FAILS]),
        (lambda c: c.sigma == 0.8 and c.step_size_ratio < 0.5, [FAILS, HOLDS, FAILS]),
        (lambda c: c.sigma == 0.9, [FAILS, FAILS, HOLDS]),
    ],
)
def test_each_test_of_g4_looks_at_its_own_setting(wins, expected):
    assert outcomes(found("G4", mean=lambda c: -200 + 20 * wins(c))) == expected


@pytest.mark.parametrize(
    ("deviations", "outcome", "effect"),
    [
        ((20, 14, 25), HOLDS, 51),
        ((25, 14, 20), HOLDS, 51),
        ((30, 25, 20), FAILS, -56),
        ((20, 25, 30), FAILS, -56),
        ((20, 20, 20), FAILS, 0),
    ],
)
def test_g5(deviations, outcome, effect):
    tests = found("G5", mean=by_sigma(-300, -400, -100), deviation=by_sigma(*deviations))
    for test in tests.values():
        assert test[:2] == (outcome, pytest.approx(effect, abs=8))


def test_diverged_runs_win_nothing_by_being_constant():
    steady = {"deviation": by_sigma(20, 1, 20), "diverged": by_sigma(False, True, False)}
    assert set(outcomes(found("G5", **steady))) == {OPEN}
    assert set(outcomes(found("G4", mean=by_sigma(-200, -1000, -200), **steady))) == {FAILS}
    lost = found("G4", mean=by_sigma(-1000, -900, -1000), diverged=lambda c: True)
    assert set(outcomes(lost)) == {OPEN}


TABLE = {"dynamic_sigmas": [i / 100 for i in range(1, 100)], "claims": {"table_repeats": 10}}


@pytest.mark.parametrize(
    ("shares", "outcome"), [((70, 15, 15), HOLDS), ((25, 60, 15), FAILS), ((25, 15, 60), FAILS)]
)
def test_g6(shares, outcome):
    means = [-210, *np.repeat([-190, -205, -220], shares)[:-1], -200]
    test = found("G6", TABLE, mean=lambda c: means[round(100 * c.sigma)], deviation=lambda c: 8)
    lead = shares[0] - max(shares[1:])
    assert test["overall"][:2] == (outcome, pytest.approx(lead, abs=5))


def test_g6_does_not_hold_without_an_effect():
    assert outcomes(found("G6", TABLE)) != [HOLDS]


FEW = {
    "runs": 1,
    "claims": {"runs": 1, "schedule_runs": 1},
    "large_alpha": {"runs": 1, "sigma_0_runs": 1},
    "near_instability": {"runs": 1},
    "assumptions": {"runs": 1, "alphas": [0.001], "step_size_ratios": [0.5]},
}


@pytest.mark.parametrize("name", ["G4", "G5", "G6"])
def test_too_few_runs_are_inconclusive(name):
    assert set(outcomes(found(name, FEW, mean=by_sigma(-200, -100, -200)))) == {OPEN}


def test_the_case_table_is_one_table_at_the_papers_runs():
    means = {0: -210, 0.2: -190, 0.4: -200, 0.6: -205, 0.8: -210, 1: -200}
    world = cars(lambda c: -190 if c.alpha == 0.002 and 0 < c.sigma < 1 else means[c.sigma], bool)
    inputs = {
        key: compute(source, Settings(**SMALL), world).round({"score": -1})
        for key, source in mountain_car.case_shares.inputs.items()
    }
    inputs["dynamic"].loc[lambda d: (d["sigma"] == 0.6) & (d["alpha"] == 0.001), "score"] = -205
    inputs["ends"].loc[lambda ends: ends["run"] >= 4, "score"] = 0  # the second repeat wins all
    table = cases.table(**inputs)
    expected = [[25, 50, 25], [100, 0, 0], [62.5, 25, 12.5]]  # a tie is no win
    np.testing.assert_allclose(table[list(cases.NAMES)], expected)
    np.testing.assert_allclose(table["average_case_i"], [25, 50, 37.5])
    assert list(table["runs"]) == [24, 24, 48]
    assert list(table["paper_case_i"]) == [20.4, 6.1, 42.2]
    assert table.iloc[-1][["alpha", "n_features"]].isna().all()


@pytest.mark.parametrize("share", [0, 33.3, 50, 66.7, 100])
def test_chance_is_that_of_every_order_of_the_scores(share):
    orders = np.array(list(permutations(range(5))))
    one = cases.shares(orders[:, 2:], orders[:, :2])[0]
    two = np.add.outer(one, one) / 2
    assert cases.p_value(share, 3, 2) == pytest.approx((two.round(1) >= share).mean())


def test_only_the_papers_first_cell_is_not_in_49ths():
    counts = pd.DataFrame(cases.PAPER) * 0.49
    off = (counts - counts.round()).abs().max()
    assert list(off.index[off > 0.05]) == [(0.001, 512)]


def test_the_tables_count_both_runs_of_a_pair():
    world = cars(deviation=by_sigma(10, 20, 30), diverged=lambda c: c.sigma == 1)
    for figure in mountain_car.returns, mountain_car.variance:
        table = compute(figure, Settings(**SMALL), world).query("group == 'judged'")
        assert list(table["runs"]) == [1000] * 10
        assert list(table["diverged_runs"]) == [0, 0, 0, 0, 1000] * 2
    assert list(table["variance"]) == pytest.approx([100, 400, 400, 400, 900] * 2, rel=0.1)


def test_a_variance_curve_is_in_widening_bins_of_episodes():
    world = cars(deviation=lambda c: np.arange(1, 101) ** 0.5)
    table = compute(mountain_car.variance, Settings(**SMALL | {"episodes": 100}), world)
    curve = table.query("group == 'curve' and alpha == 0.001 and sigma == 0")
    assert list(curve["episode"].iloc[[0, -1]]) == [1, 95.5]
    assert list(curve["variance"]) == pytest.approx(list(curve["episode"]), rel=0.2)


@pytest.mark.parametrize("figure", study.figures, ids=lambda figure: figure.name)
def test_every_figure_is_drawn_from_one_run(figure):
    picture = drawn(figure, Settings(**SMALL | FEW), cars(diverged=lambda c: c.sigma == 0))
    if figure.kind == "typeset":
        assert not any("nan" in text.lower() for text in picture)
    else:
        assert sum(axes.has_data() for axes in picture.axes) >= 4
