"""The prediction study: a run against the paper's algorithm, and G3 from made-up runs."""

import numpy as np
import pytest
from literal import LiteralGQ
from made_up_runs import claim_of, computed, made_up, words

from swiftgq import LinearModel
from swiftgq.domains import domain
from swiftgq.seeds import Seed
from swiftgq.studies import prediction
from swiftgq.studies.prediction import Settings, simulate, study

SEED = Seed(1001, False, 0)
CELL = {"domain": "boyan", "state_only": False, "steps": 1000, "lambda_": 0.5, "alpha": 0.002}
CELL |= {"step_size_ratio": 0.5, "sigma": 0.3, "sigma_spread": 0.2, "empirical_steps": 0}
GRID = {"alphas": [0.01, 0.02, 0.04], "step_size_ratios": [0, 1]}
SETTINGS = Settings(
    runs=30,
    tuning_runs=1,
    dynamic_sigmas=[0.2, 0.5, 0.8],
    coarse_sigmas=[0, 1],
    **dict.fromkeys(prediction.DOMAINS, GRID),
)


@pytest.mark.parametrize("name", ["two_state", "baird", "boyan", "cart_pole"])
def test_a_run_is_the_papers_update(name):
    result = simulate.run(SEED, **CELL | {"domain": name})
    process, start = domain(name).process, domain(name).initial_weights
    paper = LiteralGQ(start, gamma=process.gamma, lambda_=0.5, alpha=0.002, beta=0.001)
    sigmas, path = (0.3 + 0.2 * SEED.generator(1).standard_normal(1000)).clip(0, 1), [start]
    sample = process.sample(1000, SEED.generator(0))
    for *transition, terminal, sigma in zip(*sample[:5], sigmas, strict=True):
        paper.learn(*transition, sigma)
        paper.e *= not terminal
        path.append(paper.theta)
    errors = LinearModel(process).objective(0.3, 0.5).mspbe(path)
    np.testing.assert_allclose(result["mspbe"], errors[result["step"]], rtol=1e-8)
    assert result["mean_mspbe"] == pytest.approx(errors.mean(), rel=0.01)
    assert result["late_mspbe"] == pytest.approx(errors[500:].mean(), rel=0.01)


def test_a_run_whose_second_weights_overflow_is_flagged_and_finite():
    changes = {"steps": 10_000, "lambda_": 1.0, "alpha": 0.1, "step_size_ratio": 100.0}
    result = simulate.run(SEED, **CELL | changes | {"sigma": 1.0, "sigma_spread": 0.0})
    assert result["diverged"] and np.isfinite(result["mspbe"]).all()


def test_the_empirical_mspbe_is_near_the_exact_one():
    exact, empirical = (
        simulate.run(SEED, **CELL | {"empirical_steps": n})["mspbe"] for n in (0, 10**6)
    )
    assert (exact != empirical).all()
    np.testing.assert_allclose(empirical, exact, rtol=0.02)


@pytest.mark.parametrize("name", prediction.DOMAINS)
def test_with_the_printed_features_every_sigma_has_the_same_run(name):
    cell = CELL | {"domain": name, "state_only": True}
    first, second = (simulate.run(SEED, **cell | {"sigma": s})["mspbe"] for s in (0.0, 0.7))
    np.testing.assert_allclose(first, second, rtol=1e-7)


def pipeline(log_error, settings=SETTINGS):
    """Both stages of tuning, and the reported runs, where `log_error(cell, criterion)` is true."""

    def outcome(cell, noise):
        scale = np.exp(0.02 * noise * (cell["sigma"] in (0, 1)))
        return {name: scale * np.exp(log_error(cell, name)) for name in prediction.CRITERIA}

    first, second = prediction.coarse, prediction.best
    coarse = computed(first, settings, runs=made_up(first.inputs["runs"], settings, outcome))
    fine = made_up(second.inputs["runs"], settings, outcome, coarse=coarse)
    best = computed(second, settings, runs=fine)
    return {"runs": made_up(prediction.runs, settings, outcome, best=best), "best": best}


def g3(log_error, settings=SETTINGS):
    return computed(claim_of(study, "G3"), settings, **pipeline(log_error, settings))


def test_tuning_finds_each_criterions_step_sizes_between_the_grids_points():
    targets = {"mean_mspbe": (0.0283, 0), "late_mspbe": (0.005, 1)}

    def log_error(cell, criterion):
        alpha, eta = targets[criterion]
        distance = abs(np.log(cell["alpha"] / alpha)) + abs(cell["step_size_ratio"] - eta)
        return distance + abs(cell["sigma"] - 0.5)

    best = pipeline(log_error)["best"]
    assert set(best.loc[best["compared"], "sigma"]) == {0, 0.5, 1}
    columns = ["criterion", "alpha", "step_size_ratio", "alpha_at_edge", "step_size_ratio_at_edge"]
    assert set(best[columns].itertuples(index=False)) == {
        ("mean_mspbe", 0.0283, 0, False, False),
        ("late_mspbe", 0.00707, 1, True, True),
    }


def dip(cell):
    return -float(cell["sigma"] == 0.5)


@pytest.mark.parametrize(
    ("fall", "verdict"), [(0.5, "reproduced"), (-0.5, "not reproduced"), (0, "not reproduced")]
)
def test_g3_needs_the_dynamic_sigma_to_beat_both_ends_on_every_domain(fall, verdict):
    def log_error(cell, criterion):
        if cell["domain"] == "cart_pole":  # far ahead of σ = 0, so that σ = 1 decides
            return {0: 3, 1: 0}.get(cell["sigma"], np.log(1 - fall))
        return dip(cell)

    claim = g3(log_error)
    assert claim.finding.verdict == verdict
    assert claim.finding.effect == pytest.approx(100 * fall, abs=1.5)
    assert ("cart-pole (" in claim.where) == (fall > 0) and "Boyan's chain (" in words(claim)
    assert not claim.depends_on_settings


def test_g3_holds_if_one_reading_does():
    claim = g3(lambda c, name: dip(c) * (1 if (c["lambda_"], name) == (0.99, "late_mspbe") else -1))
    assert claim.finding.verdict == "reproduced"
    assert claim.where.count("σ ≈ 0.5 at λ = 0.99, last half") == 3


def test_g3_says_when_each_domain_needs_its_own_reading():
    def log_error(cell, criterion):
        wins = (cell["lambda_"] == 0.99) == (cell["domain"] == "boyan")
        return dip(cell) if wins else float(0 < cell["sigma"] < 1)

    claim = g3(log_error)
    assert claim.finding.verdict == "not reproduced" and claim.depends_on_settings
    assert "the authors are right if" in words(claim)


def test_g3_is_inconclusive_on_too_few_runs():
    claim = g3(lambda cell, criterion: dip(cell), SETTINGS.model_copy(update={"runs": 3}))
    assert claim.finding.verdict == "inconclusive" and "On no domain" in words(claim)


def test_the_error_against_sigma_is_relative_to_the_better_end():
    inputs = pipeline(lambda cell, criterion: -cell["sigma"])
    table = computed(prediction.by_sigma, SETTINGS, **inputs)
    np.testing.assert_allclose(table["ratio"], np.exp(1 - table["sigma"]), rtol=0.02)
