"""The Mountain Car study: its runs, its tables, and each claim on made-up runs."""

import re
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from swiftgq import TileCoder, style
from swiftgq.environments.mountain_car import HIGH, LOW, move
from swiftgq.seeds import Seed
from swiftgq.studies import mountain_car as study
from swiftgq.studies.mountain_car import (
    case_table,
    cases,
    claims,
    measures,
    other_settings,
    plots,
    simulate,
    tables,
)
from swiftgq.studies.mountain_car.settings import Settings

YES, NO, UNSURE = "reproduced", "not reproduced", "inconclusive"
CELL = {
    "n_features": 1024, "tiles": "exact", "episodes": 40, "step_limit": 1000, "gamma": 0.99,
    "lambda_": 0.99, "alpha": 0.002, "step_size_ratio": 2**-8, "sigma": 0.5, "sigma_spread": 0.0,
    "schedule": False, "exploration_rate": 0.01,
}  # fmt: skip
RATIOS = pd.DataFrame(
    {"alpha": [0.001, 0.002], "n_features": 1024, "step_size_ratio": 0.5, "ratio_at_edge": False}
)


def run(number=0, **changes):
    return simulate.run(Seed(1, False, number), **CELL | changes)


def made_up(means, deviations=20, *, runs=300, sigmas=None, seed=0, episodes=8, **columns):
    """Runs at two step sizes, whose returns have these means and deviations, by σ or by (α, σ)."""
    rng, cells = np.random.default_rng(seed), []
    shape = 2, np.shape(means)[-1]
    sigmas = np.linspace(0, 1, shape[1]) if sigmas is None else sigmas
    given = {"mean": means, "deviation": deviations, "diverged": 0, "stalled": 0} | columns
    given = {name: np.broadcast_to(values, shape) for name, values in given.items()}
    for cell, at in enumerate(product(*map(range, shape))):
        own = {name: values[at] for name, values in given.items()}
        returns = rng.normal(own.pop("mean"), own.pop("deviation"), (runs, episodes))
        labels = CELL | {"alpha": RATIOS["alpha"][at[0]], "sigma": sigmas[at[1]], "cell": cell}
        flags = {name: rng.random(runs) < own.pop(name) for name in ("diverged", "stalled")}
        results = {"run": range(runs), "returns": list(returns), "score": returns.mean(1)}
        cells.append(pd.DataFrame(labels | own | flags | results))
    return pd.concat(cells, ignore_index=True)


FLAT = made_up([-200] * 3)


def test_a_run_is_the_papers_update_in_a_plain_loop(monkeypatch):
    """A random policy makes σ matter, and random weights leave no tie to rounding."""
    made, start = [], np.random.default_rng(0).normal(0, 0.1, (3, 342))
    kind = partial(simulate.GQControl, initial_weights=start)
    monkeypatch.setattr(
        simulate, "GQControl", lambda *a, **k: made.append(kind(*a, **k)) or made[-1]
    )
    alpha, ratio, sigma, gamma, lambda_ = 0.01, 0.25, 0.3, 0.95, 0.5
    run(episodes=2, step_limit=60, exploration_rate=1.0, alpha=alpha, step_size_ratio=ratio,
        sigma=sigma, gamma=gamma, lambda_=lambda_)  # fmt: skip

    coder, (starts, choices) = TileCoder(LOW, HIGH, 5), map(Seed(1, False, 0).generator, (0, 1))
    theta, omega = start[:, : coder.n_features].flatten(), np.zeros(3 * coder.n_features)

    def look(car):
        active = np.kron(np.eye(3), np.bincount(coder(car), minlength=coder.n_features))
        values = active @ theta
        return active[int(3 * choices.random())], active[values == values.max()].mean(0)

    for _ in range(2):
        car, trace = (-0.6 + 0.2 * starts.random(), 0.0), 0
        phi, _ = look(car)
        for _ in range(60):
            car, _ = move.py_func(car, phi.argmax() // coder.n_features)
            (following, greedy), trace = look(car), gamma * lambda_ * trace + phi
            mixed = sigma * following + (1 - sigma) * greedy
            delta = -1 + gamma * theta @ mixed - theta @ phi
            theta += alpha * (
                delta * trace - gamma * (mixed - lambda_ * following) * (trace @ omega)
            )
            omega += alpha * ratio * (delta * trace - phi * (omega @ phi))
            phi = following
    np.testing.assert_allclose(made[0].weights[:, : coder.n_features].ravel(), theta, atol=1e-9)


def test_a_diverged_run_is_flagged_and_its_episodes_count_as_the_limit():
    result = run(alpha=0.5, step_size_ratio=1.0, sigma=0.0, exploration_rate=0.1)
    assert result["diverged"] and result["stalled"]
    assert list(result["returns"][-30:]) == [-1000] * 30


def test_only_a_late_episode_at_the_limit_is_a_stall():
    learned, slow = run(episodes=200), run(episodes=8)
    assert learned["returns"][0] == -1000 and learned["returns"][50:].min() > -1000
    assert (learned["stalled"], slow["stalled"]) == (False, True)
    assert learned["score"] == learned["returns"].mean()


def test_a_schedule_passes_through_the_papers_means(monkeypatch):
    fixed, scheduled = (run(episodes=98, sigma=0.02, schedule=s)["returns"] for s in (False, True))
    assert (fixed != scheduled).any()
    monkeypatch.setattr(simulate, "SCHEDULE", np.full(49, 0.02))
    np.testing.assert_array_equal(run(episodes=98, schedule=True)["returns"], fixed)


def test_each_run_has_its_own_hash(monkeypatch):
    salts, coder = [], simulate.coder
    monkeypatch.setattr(simulate, "coder", lambda *given: salts.append(given[2]) or coder(*given))
    for number, sigma in (0, 0.0), (0, 1.0), (1, 0.0):
        run(number, tiles="hashed", sigma=sigma, episodes=1)
    assert salts[0] == salts[1] != salts[2]


def test_a_collision_table_with_room_learns_better_than_hashing():
    table, hashed = (
        np.mean([run(i, tiles=tiles, episodes=150)["score"] for i in range(8)])
        for tiles in ("collision_table", "hashed")
    )
    assert table > hashed + 50


@pytest.mark.parametrize("n_features", [96, 128, 512, 1024, 2048])
def test_exact_tiles_fit_into_p(n_features):
    used = 3 * (simulate.coder("exact", n_features, 0).tiles.max() + 1)
    assert 0.5 * n_features < used <= n_features


def test_the_default_design_is_the_documented_one():
    s, ratios = Settings(), RATIOS.to_dict("records")
    judged = pd.DataFrame(study.claim_runs.cells(s, ratios=ratios))
    assert list(judged["sigma"]) == [0, 0.25, 0.5, 0.75, 1] * 2
    assert list(judged["sigma_spread"]) == [0, 0.01, 0.01, 0.01, 0] * 2
    assert (study.claim_runs.runs(s), study.curve_runs.runs(s)) == (3000, 100)
    assert [sweep.runs(s) for sweep in study.case_runs.values()] == [100, 1000]
    assert not any(sweep.tuning for claim in study.study.claims for sweep in claim.sweeps())


def test_the_ratio_with_the_best_mean_is_chosen():
    runs = made_up([[-3, -1, -2], [-1, -2, -3]], 0, runs=2, step_size_ratio=[0.25, 0.5, 1])
    chosen = tables.choose_ratios(runs)
    assert list(chosen["step_size_ratio"]) == [0.5, 0.25]
    assert list(chosen["ratio_at_edge"]) == [False, True]


@pytest.mark.parametrize(
    ("means", "verdict", "effect"),
    [
        ([-200, -205, -190, -205, -210], YES, 5),
        ([-200, -210, -220, -210, -200], NO, -5),
        ([-220, -215, -212, -210, -200], NO, -5),  # it beats only σ = 0
        ([-200, -210, -212, -215, -220], NO, -5),  # or only σ = 1
        ([[-200, -180, -200], [-200, -240, -200]], NO, -5),  # or only at one α
        ([-200] * 5, NO, 0),
    ],
)
def test_g4(means, verdict, effect):
    claim = claims.best_return(made_up(means), FLAT)
    assert (claim.finding.verdict, claim.runs) == (verdict, 300)
    assert claim.finding.effect == pytest.approx(effect, abs=0.6)
    assert ("does beat" in claim.found) == (verdict == YES)


@pytest.mark.parametrize(
    ("unstable", "right"), [([-900, -800, -300, -500], True), ([-900, -800, -600, -500], False)]
)
def test_g4_reports_the_setting_near_instability_apart(unstable, right):
    near = made_up(unstable, sigmas=[0, 0.5, 0.9, 1], diverged=[1, 0.7, 0, 0.4])
    claim = claims.best_return(FLAT, near.query("alpha == 0.001"))
    assert claim.finding.verdict == NO
    assert claim.depends_on_settings == ("authors are right" in claim.where) == right
    assert re.search(r"σ = 0.9 gains .* 0% of its runs diverge, against 100% at σ = 0", claim.where)


@pytest.mark.parametrize(
    ("deviations", "verdict", "effect"),
    [
        ([20, 22, 14, 22, 25], YES, 51),
        ([20, 25, 30, 25, 20], NO, -56),
        ([30, 28, 26, 25, 20], NO, -56),
        ([20, 25, 26, 28, 30], NO, -56),
        ([20] * 5, NO, 0),
    ],
)
def test_g5(deviations, verdict, effect):
    claim = claims.least_variance(made_up([-300, -200, -400, -100, -50], deviations), FLAT)
    assert claim.finding.verdict == verdict
    assert claim.finding.effect == pytest.approx(effect, abs=8)
    assert ("does have" in claim.found) == (verdict == YES)


@pytest.mark.parametrize(
    ("stalled", "beaten"),
    [
        ([0.1, 0.1, 0.4], "σ = 1."),
        ([0.4, 0.1, 0.1], "σ = 0."),
        ([0.4, 0.1, 0.4], "σ = 0 and σ = 1."),
        ([0.1, 0.4, 0.1], None),
    ],
)
def test_g5_gives_credit_for_fewer_stalls(stalled, beaten):
    where = claims.least_variance(made_up([-200] * 3, stalled=stalled), FLAT).where
    assert f"less often than {beaten}" in where if beaten else "less often" not in where


def test_g5_gives_the_range_over_p():
    sizes = made_up([-200] * 3, [30, 10, 20], runs=3000, n_features=[128, 256, 512])
    where = claims.least_variance(FLAT, sizes).where
    assert re.search(r"from (9\d|10\d) at p = 256 to [89]\d\d at p = 128", where)


def test_diverged_runs_win_nothing_by_being_constant():
    steady = made_up([-200, -1000, -200], [20, 1, 20], diverged=[0, 0.9, 0])
    assert claims.least_variance(steady, FLAT).finding.verdict == UNSURE
    assert claims.best_return(steady, FLAT).finding.verdict == NO
    lost = made_up([-1000, -900, -1000], diverged=0.9)
    assert claims.best_return(lost, FLAT).finding.verdict == UNSURE


def case_runs(dynamic, ends=(-210, -200), deviation=5, runs=4, repeats=10, seed=0):
    sigmas = np.linspace(0.02, 0.98, np.shape(dynamic)[-1])
    return (
        made_up(dynamic, deviation, runs=runs, sigmas=sigmas, seed=seed),
        made_up(ends, deviation, runs=runs * repeats, seed=seed + 1000),
    )


@pytest.mark.parametrize(
    ("shares", "verdict"),
    [((70, 15, 15), YES), ((25, 60, 15), NO), ((25, 15, 60), NO), ((40, 55, 5), NO)],
)
@pytest.mark.parametrize("ends", [(-210, -200), (-200, -210)])
def test_g6(shares, verdict, ends):
    means = np.repeat([-190, -205, -220], shares)[:-1]
    claim = claims.case_one(*case_runs(means, ends, deviation=8), seed=0)
    assert claim.finding.verdict == verdict
    assert claim.finding.effect == pytest.approx(shares[0] - max(shares[1:]), abs=5)


def test_without_an_effect_no_claim_is_reproduced(monkeypatch):
    monkeypatch.setattr(cases, "PERMUTATIONS", 10)
    found = [claims.case_one(*case_runs([-200] * 20, [-200] * 2, seed=i), 0) for i in range(20)]
    assert YES not in {claim.finding.verdict for claim in found}
    assert abs(np.mean([claim.gains for claim in found])) < 6  # each case takes a third


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("deviation", [0, 20])
def test_too_little_is_inconclusive_in_plain_words(runs, deviation):
    few = made_up([-200, -100, -200], deviation, runs=runs, stalled=1)
    for claim in (
        claims.best_return(few, few),
        claims.least_variance(few, few),
        claims.case_one(*case_runs([-100] * 3, deviation=deviation, runs=runs, repeats=3), 0),
    ):
        assert claim.finding.verdict == UNSURE
        assert not re.search(r"\b(nan|inf)\b", claim.effect + claim.found + claim.where)


def test_the_case_table_is_one_table_at_the_papers_runs():
    dynamic, ends = case_runs([[-190, -200, -205, -210], [-190] * 4], deviation=0, repeats=2)
    ends.loc[ends["run"] >= 4, "score"] = 0  # the second repeat beats everything
    table = cases.table(dynamic, ends, RATIOS, 0)
    expected = [[25, 50, 25], [100, 0, 0], [62.5, 25, 12.5]]  # a tie is no win
    np.testing.assert_allclose(table[list(cases.NAMES)], expected)
    np.testing.assert_allclose(table["average_case_i"], [25, 50, 37.5])
    assert list(table["runs"]) == [24, 24, 48]
    assert list(table["paper_case_i"]) == [20.4, 6.1, 42.2]
    assert table.iloc[-1][["alpha", "n_features"]].isna().all()
    assert not any("nan" in text.lower() for text in case_table.typeset(table, preview=False))


def test_the_papers_table_is_within_chance():
    null = cases.paper_chance(np.random.default_rng(0)).mean(0)
    assert null.mean() == pytest.approx(100 / 3, abs=0.3)
    assert cases.p_value(null, 42.2) == pytest.approx(0.18, abs=0.015)


def test_only_the_papers_first_cell_is_not_in_49ths():
    off = {cell: abs(np.multiply(row, 0.49) - np.rint(np.multiply(row, 0.49))).max()
           for cell, row in cases.PAPER.items()}  # fmt: skip
    assert [cell for cell, distance in off.items() if distance > 0.05] == [(0.001, 512)]


def test_the_variance_table_holds_variances_of_its_runs():
    runs = made_up([-200] * 3, runs=30, episodes=100, stalled=0.3)
    table = tables.variance(runs, RATIOS, judged=runs).query("alpha == 0.002 and sigma == 1")
    cell = runs.query("cell == 5")
    returns, steady = np.stack(cell["returns"]), ~cell["stalled"].to_numpy()
    by_episode, (*curve, overall) = returns.var(0, ddof=1), table.to_dict("records")
    assert (curve[0]["episode"], curve[-1]["episode"]) == (1, 95.5)
    assert curve[0]["variance"] == pytest.approx(by_episode[0])
    assert curve[-1]["variance"] == pytest.approx(by_episode[90:].mean())
    assert overall["variance"] == pytest.approx(by_episode.mean())
    assert overall["stalled_percent"] == pytest.approx(100 - 100 * steady.mean())
    assert overall["later_variance"] == pytest.approx(returns[steady, 25:].var(0, ddof=1).mean())


@pytest.mark.parametrize("flagged", [0, 1, 7, 40])
def test_the_interval_of_a_share_is_wilsons(flagged):
    _, *ends = measures.share_interval(np.arange(40) < flagged)
    expected = stats.binomtest(flagged, 40).proportion_ci(method="wilson")
    np.testing.assert_allclose(ends, np.multiply(expected, 100), atol=1e-9)


def grown(means, runs=30):
    rows = made_up(means, runs=runs, diverged=[1, 0, 0])
    near = made_up([-900, -300, -500], runs=runs).query("alpha == 0.001")
    keys = "alpha", "step_size_ratio", "exploration_rate"
    return tables.by_group(**dict.fromkeys(keys, rows), near_instability=near)


@pytest.mark.parametrize(("means", "wins"), [([-900, -300, -200], (2, 0)), ([-1, -9, -90], (0, 2))])
def test_the_robustness_finding_names_the_better_end(means, wins):
    finding = claims.robustness(grown(means))
    assert "σ = 1 has the clearly better return in {} and σ = 0 in {}.".format(*wins) in finding
    assert "100% at σ = 0, 0% in between" in finding
    assert "best return is at σ = 0.5" in finding


@pytest.mark.parametrize("runs", [1, 5])
def test_every_figure_is_drawn_from_few_runs(runs):
    few = made_up([-200] * 3, runs=runs, episodes=runs, stalled=0.5, diverged=0.5)
    groups = "step_sizes", "n_features", "hashed", "collision_table", "exploration"
    with style.applied():
        figures = (
            plots.returns(tables.returns(few, RATIOS, judged=few, grid=few, schedule=few)),
            plots.variance(tables.variance(few, RATIOS, judged=few, sizes=few)),
            other_settings.robustness(grown([-200] * 3, runs)),
            other_settings.assumptions(tables.by_group(**dict.fromkeys(groups, few))),
        )
    assert [sum(axes.has_data() for axes in figure.axes) for figure in figures] == [4, 6, 8, 6]
