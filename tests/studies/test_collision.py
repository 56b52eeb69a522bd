"""The Collision study: its runs, its equal tuning and its table."""

import numpy as np
import pandas as pd
import pytest
from made_up_runs import computed, made_up

from swiftgq.domains import collision
from swiftgq.seeds import Seed
from swiftgq.studies.collision import Settings, simulate, study, tables, tuned

SEED = Seed(1001, False, 0)
SLOW = {"steps": 100_000, "lambda_": 0.5, "alpha": 1e-4}


@pytest.mark.parametrize(
    "algorithm", ["td", "gtd", "tdrc", "emphatic_td", "v_trace", "tree_backup"]
)
def test_a_run_follows_its_algorithms_expected_path(algorithm):
    ratio = {"step_size_ratio": 4} if algorithm == "gtd" else {}
    found = simulate.run(SEED, algorithm=algorithm, **SLOW, **ratio)
    model = collision(SEED.generator(0)).model
    path = model.analyse(algorithm, 0.5, **ratio).expected_path(np.zeros(6), 100_000, 1e-4)
    assert found["rmsve"] == pytest.approx(model.rmsve(path).mean(), rel=0.03)


@pytest.mark.parametrize("sigma", [0, 0.5])
def test_gq_is_scored_by_the_state_values_that_its_action_values_imply(sigma):
    found = simulate.run(SEED, algorithm="gq", sigma=sigma, step_size_ratio=4, **SLOW)
    task = collision(SEED.generator(0), state_only=False)
    path = task.model.objective(sigma, 0.5).expected_path(np.zeros(12), 100_000, 1e-4, 4e-4)
    values = np.einsum("sa,sap,tp->ts", task.process.target, task.process.features, path)
    errors = np.sqrt((values - 0.9 ** np.arange(7, -1, -1)) ** 2 @ task.process.visits)
    assert found["rmsve"] == pytest.approx(errors.mean(), rel=0.03)


@pytest.mark.parametrize("settings", [Settings(), Settings(**study.quick)])
def test_every_algorithm_tries_equally_many_settings_over_the_same_range(settings):
    cells = pd.DataFrame(tuned.tried.cells(settings))
    assert not cells.duplicated().any()
    alphas = cells.groupby(["algorithm", "lambda_"])["alpha"].agg(["size", "min", "max"])
    assert len(alphas.round(7).drop_duplicates()) == 1


def test_the_table_has_a_row_for_each_algorithm_and_lambda():
    settings = Settings(
        runs=2, tuning_runs=1, lambdas=[0, 1], alphas=[0.1, 0.2, 0.4], step_size_ratios=[1, 2]
    )

    def outcome(cell, noise):
        error = abs(cell["alpha"] - 0.2)
        return {"rmsve": error, "final_rmsve": error, "initial_rmsve": 9.0}

    best = computed(tuned.best, settings, runs=made_up(tuned.tried, settings, outcome))
    table = tables.collision(made_up(tuned.runs, settings, outcome, choose_collision=best), best)
    table = table.set_index(["algorithm", "lambda"])
    assert table.index.is_unique and len(table) == 8 * 2
    assert (table["rmsve"] < 0.03).all()
    assert table.loc["gtd", "at_edge"].tolist() == [True, False]  # at λ = 1, η has no effect
    assert not table.loc["td", "at_edge"].any()
