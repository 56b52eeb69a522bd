"""The study of trace families: its runs, its tuning budget and its findings."""

import numpy as np
import pandas as pd
import pytest
from made_up_runs import computed, made_up

from swiftgq.seeds import Seed
from swiftgq.studies import traces
from swiftgq.studies.prediction.simulate import problem
from swiftgq.studies.traces import ALGORITHM, Settings, findings, simulate, tables

SETTINGS = Settings(
    runs=20, tuning_runs=1, lambdas=[0, 1], alphas=[0.1, 0.2, 0.4], step_size_ratios=[0, 1, 2]
)


@pytest.mark.parametrize("trace", traces.TRACES)
@pytest.mark.parametrize("gradient", [False, True])
def test_a_run_follows_its_familys_expected_path(trace, gradient):
    cell = {"domain": "boyan", "steps": 20_000, "sigma": 0.0, "lambda_": 0.8, "alpha": 3e-4}
    cell |= {"trace": trace, "gradient": gradient, "step_size_ratio": 4.0}
    found = np.mean([simulate.run(Seed(1001, False, i), **cell)["final_rmsve"] for i in range(4)])
    (_, start), model = problem("boyan")
    path = model.objective(0, 0.8, trace).expected_path(start, 20_000, 3e-4, 12e-4 * gradient)
    assert found == pytest.approx(model.rmsve(path[-1]), rel=0.01)


@pytest.mark.parametrize("settings", [Settings(), Settings(**traces.study.quick)])
def test_every_algorithm_tries_equally_many_settings(settings):
    cells = pd.DataFrame(traces.tuning.cells(settings))
    assert not cells.duplicated().any()
    assert cells.groupby(["domain", *ALGORITHM]).size().nunique() == 1


def test_the_stability_finding_names_the_stable_traces():
    two_state, baird, _ = findings.stability(tables.stability(Settings(map_intervals=4))).split(
        ". "
    )
    assert (
        "stable with the paper's trace and importance sampling, and unstable with Tr" in two_state
    )
    assert "is stable with importance sampling, and unstable with the paper's trace," in baird


def baselines(log_error):
    def outcome(cell, noise):
        error = np.exp(log_error(cell) + abs(cell["alpha"] - 0.2) + 0.01 * noise)
        return {"rmsve": error, "final_rmsve": error, "initial_rmsve": 9.0}

    best = computed(traces.best, SETTINGS, runs=made_up(traces.tuning, SETTINGS, outcome))
    return tables.baselines(made_up(traces.runs, SETTINGS, outcome, best=best), best)


@pytest.mark.parametrize(
    ("gap", "outcome"),
    [
        (1, "beats every other"),
        (-1, "loses to gradient Retrace"),
        (-0.03, "cannot be told"),
        (0, "cannot be told"),
    ],
)
def test_the_finding_says_who_wins(gap, outcome):
    def log_error(cell):
        if not cell["gradient"]:
            return 3
        error = {"none": cell["sigma"], "retrace": gap}.get(cell["trace"], 3)
        return error + abs(cell["step_size_ratio"] - 1)

    table = baselines(log_error)
    assert findings.baselines(table).count(outcome) == 3
    assert "At σ = 1 its errors are 2.7, 2.7 and 2.7." in findings.baselines(table)
    assert not table["at_edge"].any()


def test_a_winner_at_an_edge_is_marked_and_a_real_limit_is_not():
    table = baselines(lambda cell: -cell["step_size_ratio"] - cell["lambda_"])
    assert (table["lambda"] == 1).all() and (table["at_edge"] == table["gradient"]).all()
    assert not baselines(lambda cell: 9 * cell["alpha"])["at_edge"].any()
