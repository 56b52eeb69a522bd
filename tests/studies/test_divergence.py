"""The divergence study: its runs against exact algebra, and its claims on made-up runs."""

from functools import cache

import numpy as np
import pytest
from made_up_runs import claim_of, computed, made_up, words

from swiftgq.seeds import Seed
from swiftgq.studies.divergence import PAPER_RATIOS, Settings, claims, simulate, study, tables
from swiftgq.studies.prediction.simulate import problem

SETTINGS = Settings(runs=30, map_intervals=10)
VERDICTS = [(1, "reproduced"), (-1, "not reproduced"), (0, "inconclusive")]
EXACT = {"stability_map": tables.stability_map, "gq_stability": tables.gq_stability}


@cache
def exact(name):
    return EXACT[name](SETTINGS)


def judged(name, outcome, settings=SETTINGS):
    claim = claim_of(study, name)
    inputs = {
        key: made_up(source, settings, outcome) if hasattr(source, "cells") else exact(source.name)
        for key, source in claim.inputs.items()
    }
    return computed(claim, settings, **inputs)


def mean_weights(function, runs, **cell):
    results = [function(Seed(1001, False, run), domain="two_state", **cell) for run in range(runs)]
    return results[0]["step"], np.mean([result["weights"] for result in results], axis=0)


def test_with_small_steps_eq_10_follows_the_expected_path():
    step, mean = mean_weights(
        simulate.forward, 40, steps=50_000, lambda_=0.9, alpha=2e-5, sigma=0.5
    )
    path = problem("two_state")[1].objective(0.5, 0.9).expected_path([2, 0], 50_000, 2e-5)
    assert abs(path - [2, 0]).max() > 1
    np.testing.assert_allclose(mean, path[step], atol=0.05)


def test_on_policy_eq_10_converges_where_the_backward_view_blows_up():
    cell = {"domain": "two_state", "steps": 20_000, "lambda_": 0.99, "alpha": 0.05, "sigma": 1.0}
    forward = simulate.forward(Seed(1001, False, 0), **cell)
    assert forward["growth"] < -10 and not forward["diverged"]
    assert simulate.constant(Seed(1001, False, 0), step_size_ratio=0, **cell)["diverged"]


@pytest.mark.parametrize(("as_printed", "norm"), [(True, 10.4), (False, 0.19)])
def test_the_expected_norm_under_each_order_of_step_sizes(as_printed, norm):
    rates = simulate.schedules(100_000, 0.1, as_printed)
    path = problem("two_state")[1].objective(0, 0).expected_path([2, 0], 100_000, *rates)
    assert np.linalg.norm(path[-1]) == pytest.approx(norm, rel=0.01)


@pytest.mark.parametrize("as_printed", [True, False])
def test_runs_with_decreasing_step_sizes_follow_the_expected_path(as_printed):
    cell = {"steps": 2000, "lambda_": 0.0, "sigma": 0.0, "first_step_size": 0.01}
    step, mean = mean_weights(simulate.decreasing, 200, as_printed=as_printed, **cell)
    rates = simulate.schedules(2000, 0.01, as_printed)
    path = problem("two_state")[1].objective(0, 0).expected_path([2, 0], 2000, *rates)
    np.testing.assert_allclose(mean, path[step], atol=0.06)


@pytest.mark.parametrize(("effect", "verdict"), VERDICTS)
def test_g1_needs_growth_at_every_off_policy_sigma(effect, verdict):
    def outcome(cell, noise):
        growth = {0.75: 3 * effect, 1: -50}.get(cell["sigma"], 9) if cell["alpha"] == 0.01 else -9
        return {"growth": growth + noise}

    claim = judged("G1", outcome)
    assert claim.finding.verdict == verdict
    assert claim.depends_on_settings == (effect >= 0)
    assert f"grew at {4 if effect > 0 else 3} of 4 values" in words(claim)
    assert "The expected update is stable for every σ" in claim.found
    assert not effect or f"at σ = 0.75, ‖θ‖ {'rose' if effect > 0 else 'fell'}" in claim.effect


def test_g1_without_an_off_policy_sigma_is_inconclusive():
    settings = Settings(runs=30, paper={"sigma": 1, "other_sigmas": [1]})
    claim = judged("G1", lambda cell, noise: {"growth": noise - 9}, settings)
    assert claim.finding.verdict == "inconclusive" and "In no setting" in words(claim)


@pytest.mark.parametrize(("effect", "verdict"), VERDICTS)
def test_g2_needs_gq_to_converge_wherever_the_other_diverges(effect, verdict):
    def outcome(cell, noise):
        ratio = cell["step_size_ratio"]
        fall = {"two_state": 1 + 3 * effect, "baird": 6}[cell["domain"]] if ratio == 1 else -3
        if cell["sigma"] == 0.25:  # nothing diverges here, so GQ's failure must not count
            return {"growth": noise - 3, "mspbe_growth": 5 + noise}
        blown_up = ratio == 0.25 and cell["alpha"] == 0.001
        return {
            "growth": 5 * (not ratio) + noise,
            "mspbe_growth": noise - fall,
            "diverged": blown_up,
        }

    claim = judged("G2", outcome)
    assert claim.finding.verdict == verdict
    assert "in 2 of 3 demonstrations" in words(claim)
    assert "8 on the two-state example and 7 on Baird's star at λ = 0, and for none" in claim.where
    assert "η = 0.25 and σ = 0.5, it diverged in 30 of 30 runs" in claim.where
    assert claim.depends_on_settings


def test_g2_is_inconclusive_if_nothing_diverges():
    claim = judged("G2", lambda cell, noise: {"growth": noise - 5, "mspbe_growth": noise - 9})
    assert claim.finding.verdict == "inconclusive" and "did not surely grow" in words(claim)


@pytest.mark.parametrize(
    ("off_policy", "verdict"), [(2, "reproduced"), (-2, "not reproduced"), (0, "not reproduced")]
)
def test_g7_reads_the_two_state_example_at_the_papers_lambda(off_policy, verdict):
    table = exact("stability_map").assign(max_symmetric_eigenvalue=9.0)
    at_paper = (table["domain"] == "two_state") & (table["lambda"] == 0.99) & (table["sigma"] < 1)
    table.loc[at_paper, "max_symmetric_eigenvalue"] = off_policy - table["sigma"]
    claim = computed(claim_of(study, "G7"), SETTINGS, stability=table)
    assert (claim.finding.verdict, claim.finding.effect) == (verdict, off_policy)
    assert "at σ = 1, it is not negative definite" in words(claim)


def test_g7_holds_by_algebra():
    claim = judged("G7", None)
    assert claim.finding.verdict == "reproduced" and "up to 0.9" in claim.found
    assert "at σ = 1, it is negative definite" in claim.where


@pytest.mark.parametrize(("effect", "verdict"), VERDICTS)
def test_g8_judges_the_printed_order(effect, verdict):
    def outcome(cell, noise):
        fall = 3 if cell["sigma"] else 3 * effect * (1 if cell["as_printed"] else -1)
        return {"late_growth": noise - fall, "growth": 0}

    claim = judged("G8", outcome)
    assert claim.finding.verdict == verdict
    assert ("still falling at σ = 0 and 0.75;" in words(claim)) == (effect > 0)


def test_g8_does_not_take_a_stopped_run_for_a_settled_one():
    stopped = {"late_growth": 0, "diverged": True}
    claim = judged("G8", lambda cell, noise: stopped | {"growth": 99 + noise})
    assert claim.finding.verdict == "not reproduced"


def test_as_the_ratio_vanishes_gq_is_stable_only_where_the_semi_gradient_method_is():
    """G8 says so in words."""
    for domain, sigma, lambda_, eigenvalue, _ in exact("stability_map").to_numpy()[::7]:
        assert problem(domain)[1].objective(sigma, lambda_).gq_stable(1e-6) == (eigenvalue < 0)


def test_gq_stability_covers_the_papers_ratios_and_its_areas_are_all_unstable():
    table = exact("gq_stability")
    assert set(PAPER_RATIOS) <= set(table["step_size_ratio"])
    below = table["step_size_ratio"] < table["least_step_size_ratio"]
    assert ((table["max_eigenvalue"] > 0) == below).all()
    assert "above 0.14 on the two-state example and 0.081" in claims.gq_stability_finding(table)
