"""The divergence study: its runs against exact algebra, and its claims on made-up runs."""

from functools import cache

import numpy as np
import pytest
from made_up_runs import claim_of, computed, made_up

from swiftgq.domains import domain
from swiftgq.seeds import Seed
from swiftgq.studies.divergence import PAPER_RATIOS, Settings, simulate, study, tables
from swiftgq.verdicts import verdict_of

SETTINGS = Settings(runs=30, map_intervals=4)
OUTCOMES = [(3, "holds"), (-3, "fails"), (0, "inconclusive")]
SEED = Seed(1001, False, 0)


@cache
def exact(name):
    return getattr(tables, name)(SETTINGS)


def judged(name, outcome, settings=SETTINGS, **given):
    """The claim's verdict, and its tests' outcomes."""
    claim = claim_of(study, name)
    inputs = {
        key: made_up(source, settings, outcome) if key == "runs" else exact(source.name)
        for key, source in claim.inputs.items()
    }
    tests = computed(claim, settings, **inputs | given)
    outcomes = {test.name: test.judgement().outcome for test in tests}
    assert list(outcomes) == list(claim.outcomes)
    rows = [{"in_scope": test.in_scope, "outcome": outcomes[test.name]} for test in tests]
    return verdict_of(rows), outcomes


def expected_path(sigma, lambda_, steps, *rates):
    return domain("two_state").model.objective(sigma, lambda_).expected_path([2, 0], steps, *rates)


def test_with_small_steps_eq_10_follows_the_expected_path():
    cell = {"steps": 50_000, "points": 11, "lambda_": 0.9, "alpha": 2e-5, "sigma": 0.5}
    results = [simulate.forward(Seed(1001, False, run), **cell) for run in range(40)]
    path = expected_path(0.5, 0.9, 50_000, 2e-5)[results[0]["step"]]
    assert abs(path - [2, 0]).max() > 1
    np.testing.assert_allclose(np.mean([r["weights"] for r in results], 0), path, atol=0.05)


def test_on_policy_eq_10_converges_where_the_backward_view_blows_up():
    cell = {"steps": 20_000, "lambda_": 0.99, "alpha": 0.05, "sigma": 1.0}
    forward = simulate.forward(SEED, points=2, **cell)
    assert forward["growth"] < -10 and not forward["diverged"]
    assert simulate.constant(SEED, domain="two_state", step_size_ratio=0, **cell)["diverged"]


def test_on_bairds_star_gq_stalls_where_its_expected_update_does():
    cell = {"steps": 20_000, "lambda_": 0.0, "alpha": 0.01, "sigma": 0.0, "step_size_ratio": 1.0}
    result, star = simulate.constant(SEED, domain="baird", **cell), domain("baird")
    path = star.model.objective(0, 0).expected_path(star.initial_weights, 20_000, 0.01, 0.01)
    first, last = star.model.rmsve(path[[0, -1]])
    assert result["rmsve_growth"] == pytest.approx(np.log10(last / first), abs=0.01)
    assert result["mspbe_growth"] < -6 < -1 < result["rmsve_growth"]


@pytest.mark.parametrize("as_printed", [True, False])
def test_runs_with_decreasing_step_sizes_follow_the_expected_path(as_printed):
    cell = {"steps": 2000, "lambda_": 0.0, "sigma": 0.0, "first_step_size": 0.01}
    results = [
        simulate.decreasing(Seed(1001, False, run), as_printed=as_printed, **cell)
        for run in range(100)
    ]
    alpha, beta = simulate.schedules(2000, 0.01, as_printed)
    assert (beta[-1] < alpha[-1]) == as_printed
    norms = np.linalg.norm(expected_path(0, 0, 2000, alpha, beta)[results[0]["step"]], axis=1)
    np.testing.assert_allclose(np.mean([r["norm"] for r in results], 0), norms, rtol=0.06)


def test_a_stopped_run_is_not_taken_for_a_settled_one():
    cell = {"steps": 20_000, "lambda_": 0.99, "sigma": 0.0, "first_step_size": 1.0}
    result = simulate.decreasing(SEED, as_printed=True, **cell)
    assert result["norm"][50] == result["norm"][-1] and result["late_growth"] > 50


@pytest.mark.parametrize(
    ("growth", "verdict"),
    [
        (lambda sigma: 4, "reproduced"),
        (lambda sigma: 4 - 10 * sigma, "partly"),
        (lambda sigma: 0, "not reproduced"),
        (lambda sigma: 1, "inconclusive"),
    ],
)
def test_g1_needs_tenfold_growth_at_every_sigma_and_only_at_the_papers_alpha(growth, verdict):
    def outcome(cell, noise):
        return {"growth": noise + (growth(cell["sigma"]) if cell["alpha"] == 0.01 else 9)}

    assert judged("G1", outcome)[0] == verdict


def test_a_test_whose_cells_were_not_run_is_inconclusive():
    settings = Settings(runs=30, paper={"sigma": 1, "other_sigmas": [1]})
    verdict, outcomes = judged("G1", lambda cell, noise: {"growth": noise - 9}, settings)
    assert (verdict, outcomes["sigma_1"]) == ("inconclusive", "fails")


@pytest.mark.parametrize(("effect", "expected"), OUTCOMES)
def test_g2_needs_the_value_error_to_fall_at_some_ratio(effect, expected):
    def outcome(cell, noise):
        works = (cell["lambda_"], cell["alpha"], cell["step_size_ratio"]) == (0.99, 0.01, 0.25)
        return {"rmsve_growth": noise + (-1 - effect if works else 5), "mspbe_growth": noise - 9}

    _, outcomes = judged("G2", outcome)
    assert outcomes["two_state_paper_lambda"] == outcomes["baird_paper_lambda"] == expected
    assert (outcomes["baird"], outcomes["baird_mspbe"]) == ("fails", "holds")


def test_g2_is_inconclusive_if_the_semi_gradient_method_does_not_diverge():
    falling = judged("G2", lambda _, noise: {"rmsve_growth": noise - 5, "mspbe_growth": noise - 9})
    assert falling[0] == "inconclusive"


def test_g7_holds_by_algebra_and_would_fail_on_other_matrices():
    assert judged("G7", None)[0] == "reproduced"
    table = exact("at_paper_lambda")
    assert judged("G7", None, stability=table.assign(max_symmetric_eigenvalue=-1))[0] == "partly"
    opposite = table.assign(max_symmetric_eigenvalue=table["sigma"] - 0.99)
    assert judged("G7", None, stability=opposite)[0] == "not reproduced"


@pytest.mark.parametrize(("effect", "expected"), OUTCOMES)
def test_g8_judges_the_printed_order(effect, expected):
    def outcome(cell, noise):
        return {"late_growth": noise - (effect if cell["as_printed"] else 3)}

    _, outcomes = judged("G8", outcome)
    assert outcomes["stable"] == outcomes["unstable"] == expected
    assert outcomes["reversed"] == "holds"


def test_as_the_ratio_vanishes_gq_is_stable_just_where_the_semi_gradient_method_is():
    """G8's exact tests rest on this."""
    for row in exact("stability_map").to_dict("records"):
        objective = domain(row["domain"]).model.objective(row["sigma"], row["lambda"])
        assert objective.gq_stable(1e-6) == (row["max_eigenvalue"] < 0)


def test_the_maps_regions_are_nested_as_they_are_drawn():
    columns = ["max_symmetric_eigenvalue", "max_eigenvalue", *tables.MAP_RATIOS]
    inside = (exact("stability_map")[columns] > 0).to_numpy()
    assert inside.any(0).all() and (inside[:, 1:] <= inside[:, :-1]).all()


def test_gq_stability_covers_the_papers_ratios_and_its_areas_are_all_unstable():
    table = exact("gq_stability")
    assert set(PAPER_RATIOS) <= set(table["step_size_ratio"])
    below = table["step_size_ratio"] < table["least_step_size_ratio"]
    assert ((table["max_eigenvalue"] > 0) == below).all()
