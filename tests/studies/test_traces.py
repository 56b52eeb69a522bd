"""The study of trace families: its runs, its tuning and its tables."""

import numpy as np
import pandas as pd
import pytest
from made_up_runs import computed, made_up

from swiftgq.domains import checkpoints, domain, time_average
from swiftgq.seeds import Seed
from swiftgq.studies.traces import TRACES, Settings, simulate, tables, tuned


@pytest.mark.parametrize("trace", TRACES)
@pytest.mark.parametrize("ratio", [0, 4])
def test_a_run_follows_its_familys_expected_path(trace, ratio):
    cell = {"domain": "boyan", "steps": 20_000, "sigma": 0.0, "lambda_": 0.8, "alpha": 3e-4}
    cell |= {"trace": trace, "step_size_ratio": ratio}
    found = pd.DataFrame(simulate.run(Seed(1001, False, i), **cell) for i in range(4)).mean()
    boyan = domain("boyan")
    objective = boyan.model.objective(0, 0.8, trace)
    path = objective.expected_path(boyan.initial_weights, 20_000, 3e-4, 3e-4 * ratio)
    assert found["final_rmsve"] == pytest.approx(boyan.model.rmsve(path[-1]), rel=0.01)
    assert found["rmsve"] == pytest.approx(boyan.model.rmsve(path).mean(), rel=0.01)


def test_the_checkpoints_catch_an_error_that_falls_at_once():
    errors, step = 0.9 ** np.arange(5001), checkpoints(5000)
    assert time_average(errors[step], step) == pytest.approx(np.trapezoid(errors) / 5000, rel=0.01)


def test_the_stable_traces_at_the_papers_lambda():
    table = tables.trace_stability(Settings(map_intervals=4))
    stable = table.query("`lambda` == 0.99 and max_eigenvalue < 0").groupby("domain")["trace"]
    assert stable.agg(set).to_dict() == {
        "two_state": {"none", "importance"},
        "baird": {"importance"},
    }


def test_every_lambda_gets_its_own_step_sizes_and_an_edge_is_marked():
    settings = Settings(
        runs=2, tuning_runs=1, lambdas=[0, 1], alphas=[0.1, 0.2, 0.4], step_size_ratios=[0, 1]
    )

    def outcome(cell, noise):
        error = 1 + abs(cell["alpha"] - 0.2 - cell["lambda_"]) + cell["step_size_ratio"]
        return {"rmsve": error, "final_rmsve": error, "initial_rmsve": 9.0}

    best = computed(tuned.best, settings, runs=made_up(tuned.tried, settings, outcome))
    runs = made_up(tuned.runs, settings, outcome, choose_baselines=best)
    table = tables.off_policy_baselines(runs, best)
    assert len(table) == 3 * 6 * 2
    chosen = table[["lambda", "alpha", "step_size_ratio", "at_edge"]].drop_duplicates()
    assert chosen.to_numpy().tolist() == [[0, 0.2, 0, False], [1, 0.4, 0, True]]
