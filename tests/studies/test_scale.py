"""The study of scale: its floors, and a finding that follows the runs."""

import io
import math

import pytest
from made_up_lifetimes import compute

from swiftgq.studies import swift_sarsa
from swiftgq.studies.scale import Settings, study
from swiftgq.studies.scale.plots import scale
from swiftgq.studies.scale.tables import finding

(FIGURE,) = study.figures


def falling(cell):
    return (
        0.005 if 0.05 * cell.n_features * cell.min_step_size > 1 else 0.014 + cell.n_features / 1e9
    )


def test_each_floor_takes_the_share_of_the_bound_that_it_stands_for():
    table = compute(FIGURE, Settings(), reward=falling, noise=0)
    assert list(table["stands_for"]) == [600, 6e3, 6e4, 6e5, 6e4, 3e7, 6e7, 1e8, 3e8]
    assert list(table["n_features"] * table["min_step_size"]) == pytest.approx(
        list(table["stands_for"] * math.exp(-15))
    )
    assert table["critical_n_features"].iloc[0] == pytest.approx(20 * math.exp(15))
    figure = scale(table)
    figure.savefig(io.BytesIO(), dpi=30)
    assert list(figure.axes[1].lines[0].get_ydata()) == pytest.approx([0.01406] * 3 + [0.005] * 2)


@pytest.mark.parametrize(
    ("config", "reward", "words"),
    [
        ({}, falling, "is 0.0140 with 600 features and 0.0146 with 600,000 (one run)"),
        ({"n_features": 600}, falling, "0.0140 with 600 (3 runs)"),
        ({}, falling, "from 0.0141 to 0.00500 when"),
        (
            {},
            falling,
            "beyond 6.5×10⁷ features the usual floor alone breaks the bound η, so expect",
        ),
        ({}, lambda cell: 0.014, "no clear fall"),
        ({"floor": {"stands_for": [10**7]}}, falling, "no floor that we ran goes that far"),
    ],
)
def test_the_finding_follows_the_runs(config, reward, words):
    assert words in finding(compute(FIGURE, Settings(**config), reward=reward, noise=0))


def test_the_usual_floor_reuses_the_heatmaps_runs():
    cell = FIGURE.inputs["floors"].cells(Settings())[0]
    assert cell in FIGURE.inputs["sizes"].cells(Settings())
    assert cell in swift_sarsa.sensitivity_runs.cells(swift_sarsa.Settings())


@pytest.mark.parametrize(
    ("floor", "message"),
    [({"n_features": 50}, "above max_step_size"), ({"stands_for": 100}, "at least floor.n_feat")],
)
def test_a_floor_that_cannot_stand_in_is_refused(floor, message):
    with pytest.raises(ValueError, match=message):
        Settings(floor=floor)
