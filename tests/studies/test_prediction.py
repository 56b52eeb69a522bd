"""The prediction study: a run against the paper's algorithm, and G3 from made-up runs."""

import numpy as np
import pytest
from literal import LiteralGQ
from made_up_runs import claim_of, computed, made_up

from swiftgq.domains import domain
from swiftgq.seeds import Seed
from swiftgq.studies import prediction
from swiftgq.studies.prediction import CRITERIA, DOMAINS, Settings, simulate, study

SEED = Seed(1001, False, 0)
CELL = {"domain": "boyan", "steps": 1000, "lambda_": 0.5, "alpha": 0.002, "curves": True}
CELL |= {"step_size_ratio": 0.5, "sigma": 0.3, "sigma_spread": 0.2, "empirical_steps": 0}
GRID = {"alphas": [0.01, 0.02, 0.04], "step_size_ratios": [0, 0.25, 1]}
SETTINGS = Settings(
    runs=20,
    tuning_runs=1,
    dynamic_sigmas=[0.2, 0.5, 0.8],
    coarse_sigmas=[0, 1],
    **dict.fromkeys(DOMAINS, GRID),
)


@pytest.mark.parametrize("name", DOMAINS)
def test_a_run_is_the_papers_update(name):
    result, problem = simulate.run(SEED, **CELL | {"domain": name}), domain(name)
    start, gamma = problem.initial_weights, problem.process.gamma
    paper = LiteralGQ(start, gamma=gamma, lambda_=0.5, alpha=0.002, beta=0.001)
    noise = SEED.generator(simulate.NOISE_STREAM).standard_normal(1000)
    sigmas, path = (0.3 + 0.2 * noise).clip(0, 1), [start]
    sample = problem.process.sample(1000, SEED.generator(simulate.STREAM))
    for *transition, terminal, sigma in zip(*sample[:5], sigmas, strict=True):
        paper.learn(*transition, sigma)
        paper.e *= not terminal
        path.append(paper.theta)
    errors = problem.model.objective(0.3, 0.5).mspbe(path)
    np.testing.assert_allclose(result["mspbe"], errors[result["step"]], rtol=1e-8)
    assert result["score"] == result["mean_mspbe"] == pytest.approx(errors.mean(), rel=0.01)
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


@pytest.mark.parametrize("name", DOMAINS)
def test_with_the_printed_features_every_sigma_has_the_same_run(name):
    cell = CELL | {"domain": name, "state_only": True}
    first, second = (simulate.run(SEED, **cell | {"sigma": s})["mspbe"] for s in (0.0, 0.7))
    np.testing.assert_allclose(first, second, rtol=1e-7)


def test_a_grid_of_ratios_without_gq_is_refused():
    with pytest.raises(ValueError, match="a value above 0"):
        Settings(baird={"step_size_ratios": [0]})


def results(log_error):
    """Made-up results, for which `log_error(cell, criterion)` is true."""

    def outcome(cell, noise):
        scale = np.exp(0.02 * noise * (cell["sigma"] in (0, 1)))
        scores = {name: scale * np.exp(log_error(cell, name)) for name in CRITERIA}
        return scores | {"score": scores[cell.get("criterion", "mean_mspbe")]}

    return outcome


def tuned(outcome):
    runs = made_up(prediction.coarse_runs, SETTINGS, outcome)
    coarse = computed(prediction.coarse, SETTINGS, runs=runs)
    runs = made_up(prediction.fine_runs, SETTINGS, outcome, coarse=coarse)
    return computed(prediction.best, SETTINGS, runs=runs)


def test_each_criterion_finds_its_step_sizes_and_gq_never_takes_a_ratio_of_0():
    targets = {"mean_mspbe": (0.0283, 0), "late_mspbe": (0.005, 1)}

    def log_error(cell, criterion):
        alpha, eta = targets[criterion]
        distance = abs(np.log(cell["alpha"] / alpha)) + abs(cell["step_size_ratio"] - eta)
        return distance + abs(cell["sigma"] - 0.5)

    best = tuned(results(log_error))
    gq = best[best["gradient"]]
    assert set(gq.loc[gq["compared"], "sigma"]) == {0, 0.5, 1}
    assert set(
        gq[["criterion", "alpha", "step_size_ratio", "alpha_at_edge"]].itertuples(False)
    ) == {
        ("mean_mspbe", 0.0283, 0.25, False),
        ("late_mspbe", 0.00707, 1, True),
    }
    for sweep, ratio in (prediction.gq_curves, 0.25), (prediction.semi_gradient_curves, 0):
        cells = sweep.cells(SETTINGS, best=best.to_dict("records"))
        assert [cell["step_size_ratio"] for cell in cells] == [ratio] * 9


@pytest.fixture(scope="module")
def best():
    return tuned(results(lambda cell, criterion: abs(cell["sigma"] - 0.5)))


def g3(best, log_error, settings=SETTINGS, printed_fall=0):
    def same_run(cell, noise):
        return {"score": np.exp(-printed_fall * (cell["sigma"] == 0.5))}

    tests = computed(
        claim_of(study, "G3"),
        settings,
        printed=made_up(prediction.printed_runs, settings, same_run),
        altered=made_up(prediction.compared_runs, settings, results(log_error), best=best),
    )
    assert [test.in_scope for test in tests] == [True] + [False] * 6
    return {test.name: test.judgement().outcome for test in tests}


@pytest.mark.parametrize(
    ("fall", "expected"), [(0.5, "holds"), (-0.5, "fails"), (0.02, "fails"), (0.05, "inconclusive")]
)
def test_g3_needs_a_gain_of_5_percent_over_both_ends_by_either_criterion(best, fall, expected):
    def log_error(cell, criterion):
        wins = (cell["domain"], cell["lambda_"], criterion) == ("boyan", 0.99, "late_mspbe")
        return {0: 3, 1: 0}.get(cell["sigma"], -fall if wins else 1)

    outcomes = g3(best, log_error)
    assert list(outcomes) == list(claim_of(study, "G3").outcomes)
    assert outcomes.pop("boyan_second_lambda") == expected
    assert set(outcomes.values()) == {"fails"}


def test_g3_would_hold_if_sigma_mattered_with_the_printed_features(best):
    assert g3(best, lambda cell, criterion: 0, printed_fall=1)["as_printed"] == "holds"


def test_a_win_among_negligible_errors_is_none(best):
    def log_error(cell, criterion):
        return -40 - 9 * (cell["sigma"] == 0.5) if criterion == "late_mspbe" else 0

    assert set(g3(best, log_error).values()) == {"fails"}


def test_too_few_runs_decide_nothing(best):
    few = SETTINGS.model_copy(update={"runs": 3})
    assert g3(best, lambda cell, criterion: -(cell["sigma"] == 0.5), few)["baird"] == "inconclusive"


def test_the_error_against_sigma_is_relative_to_the_better_end(best):
    outcome = results(lambda cell, criterion: -cell["sigma"])
    compared, others = (
        made_up(sweep, SETTINGS, outcome, best=best)
        for sweep in (prediction.compared_runs, prediction.other_runs)
    )
    table = computed(prediction.by_sigma, SETTINGS, compared=compared, others=others, best=best)
    assert len(table) == 3 * 2 * 2 * 5
    np.testing.assert_allclose(table["ratio"], np.exp(1 - table["sigma"]), rtol=0.05)
