"""The study of scale, and the floors that stand in for larger sizes."""

import math

import numpy as np
import pytest
from made_up_worlds import compute, drawn

from swiftgq.seeds import Seed
from swiftgq.studies.scale import Settings, simulate, study

(FIGURE,) = study.figures


def falling(cell, rng, runs):
    bounded = 0.05 * cell.n_features * cell.min_step_size > 1
    return {"lifetime_reward": np.full(runs, 0.005 if bounded else 0.014)}


def test_each_floor_takes_the_share_of_the_bound_that_it_stands_for():
    table = compute(FIGURE, Settings(), falling)
    assert list(table["stands_for"]) == [600, 6e3, 6e4, 6e5, 6e4, 3e7, 6e7, 1e8, 3e8]
    assert list(table["runs"]) == [3, 3, 3, 1, 3, 3, 3, 3, 3]
    assert list(table["n_features"] * table["min_step_size"]) == pytest.approx(
        list(table["stands_for"] * math.exp(-15))
    )
    assert table["critical_n_features"].iloc[0] == pytest.approx(20 * math.exp(15))
    by_floor = drawn(FIGURE, Settings(), falling).axes[1]
    assert list(by_floor.lines[0].get_ydata()) == pytest.approx([0.014] * 3 + [0.005] * 2)


def test_a_lifetime_learns_or_is_flagged():
    cell = Settings().cell() | {"n_features": 200, "steps": 60_000, "initial_step_size": 1e-3}
    unstable = cell | {"initial_step_size": 10, "max_step_size": 100}
    learned, lost = (simulate.run(Seed(1001, False, 0), **c) for c in (cell, unstable))
    assert learned["lifetime_reward"] > 0.01 > lost["lifetime_reward"]
    assert (learned["diverged"], lost["diverged"]) == (False, True)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"floor": {"n_features": 50}}, "above max_step_size"),
        ({"floor": {"stands_for": 100}}, "at least floor.n_features"),
        ({"n_action_bits": 10}, "every n_features ≤ 9765"),
    ],
)
def test_settings_that_do_not_fit_together_are_refused(config, message):
    with pytest.raises(ValueError, match=message):
        Settings(**config)
