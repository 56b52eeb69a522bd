"""`predict` against the same calls by hand, and `prediction_errors` against plain sums."""

import signal
import tracemalloc
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from literal import LiteralSwiftSarsa
from scipy import sparse

from swiftgq import (
    GTD,
    TD,
    TDRC,
    DivergenceError,
    EmphaticTD,
    SwiftSarsa,
    SwiftTD,
    TileCoder,
    compiled,
    predict,
    prediction_errors,
)

ROWS, N = 400, 30
RNG = np.random.default_rng(0)
DENSE = RNG.normal(size=(ROWS, N)) * (RNG.random((ROWS, N)) < 0.3)
INDICES = RNG.integers(2, N, size=(ROWS, 4))
POINTS = RNG.random((ROWS, 3))
REWARDS = RNG.normal(size=(ROWS, 4))
ENDS = {"terminated": RNG.random(ROWS) < 0.03, "truncated": RNG.random(ROWS) < 0.03}


class PlainTD:
    def __init__(self, n_features):
        self.weights, self.previous, self.rho = np.zeros(n_features), np.zeros(n_features), 0

    def learn(self, features, reward, rho=1.0, gamma=0.9):
        prediction = (self.weights * features).sum()
        error = reward + gamma * prediction - (self.weights * self.previous).sum()
        self.weights += 0.01 * self.rho * error * self.previous
        self.previous, self.rho = features, rho
        return prediction, error

    def end_episode(self, reward):
        self.learn(0 * self.previous, reward)

    def reset_traces(self):
        self.rho = 0


@compiled
class CompiledTD(PlainTD):
    pass


class Smoother:
    """A coder with a memory, which returns the same array every time."""

    n_features = N

    def __init__(self):
        self.mean = np.zeros(N)

    def __call__(self, point):
        for i in range(N):
            self.mean[i] += (point[i % 3] - self.mean[i]) / (1 + i)
        return self.mean


@compiled
class CompiledSmoother(Smoother):
    pass


@compiled
class Thermometer:
    """Its rows differ in length."""

    n_features = N

    def __call__(self, point):
        indices = np.arange(int(point[0] * N))
        return indices, np.full(len(indices), point[1])


def by_hand(learner, rows, rewards, terminated=None, truncated=None, **by_row):
    predictions = []
    for t, (x, reward) in enumerate(zip(rows, rewards, strict=True)):
        if terminated is not None and terminated[t]:
            learner.end_episode(reward)
            predictions.append(0)
        else:
            predictions.append(learner.learn(x, reward, **{k: v[t] for k, v in by_row.items()})[0])
            if truncated is not None and truncated[t]:
                learner.reset_traces()
    return predictions


def test_swift_td_is_the_papers_algorithm_with_one_action():
    rates = {"gamma": 0.9, "lambda_": 0.8, "initial_step_size": 0.02, "meta_step_size": 0.01}
    rates |= {"max_step_size": 0.2, "min_step_size": 1e-7, "step_size_decay": 0.99}
    ours, paper = SwiftTD(N, **rates), LiteralSwiftSarsa(N, 1, **rates)
    for x, reward, gamma in zip(DENSE, REWARDS[:, 0], POINTS[:, 0], strict=True):
        ours.learn(x, reward, gamma=gamma)
        paper.learn(np.flatnonzero(x), reward, 0, x[x != 0], gamma)
    assert paper.bounded_steps
    np.testing.assert_allclose(ours.weights, paper.w[0], atol=1e-4)
    np.testing.assert_allclose(ours.step_sizes, np.exp(paper.beta[0]), rtol=1e-3)


def test_a_saved_swift_td_goes_on_and_refuses_ratios(tmp_path):
    predict(learner := SwiftTD(N), DENSE, REWARDS[:, 0])
    learner.save(tmp_path / "learner.npz")
    loaded = SwiftTD.load(tmp_path / "learner.npz")
    assert by_hand(loaded, DENSE, REWARDS[:, 1]) == by_hand(learner, DENSE, REWARDS[:, 1])
    with pytest.raises(ValueError, match="on-policy, so rho must be 1: TD"):
        learner.learn(DENSE[0], 0, rho=0.5)


PAIRS = [(np.flatnonzero(x), x[x != 0]) for x in DENSE]
FORMS = {
    "array": (DENSE, DENSE),
    "columns in order": (np.asfortranarray(DENSE), DENSE),
    "frame": (pd.DataFrame(DENSE).astype({0: "Float64"}), DENSE),
    "lists": (DENSE.tolist(), DENSE),
    "sparse": (sparse.coo_array(DENSE), DENSE),
    "indices": (INDICES, INDICES),
    "states": (INDICES[:, 0], INDICES[:, :1]),
    "ragged": ([i for i, _ in PAIRS], [i for i, _ in PAIRS]),
    "pairs": (PAIRS, DENSE),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_log_equals_the_calls_by_hand(form):
    table, rows = FORMS[form]
    learners = [SwiftTD(N), SwiftTD(N, gamma=0.5), TD(N), TDRC(N)]
    twins = deepcopy(learners)
    found = predict(learners, table, REWARDS, **ENDS)
    for learner, twin, ours, rewards in zip(learners, twins, found.T, REWARDS.T, strict=True):
        assert ours.tolist() == by_hand(twin, rows, rewards, **ENDS)
        assert (learner.weights == twin.weights).all()


@pytest.mark.parametrize(
    "coder",
    [
        TileCoder([0] * 3, [1] * 3, 4, n_slots=N, groups=[(0, 1), (2,)]),
        Smoother(),
        CompiledSmoother(),
        Thermometer(),
    ],
    ids=lambda coder: type(coder).__name__,
)
def test_a_coder_sees_each_observation_once(coder):
    twin = deepcopy(coder)
    rows = [deepcopy(twin(point)) for point in POINTS]
    found = predict([SwiftTD(N), GTD(N)], pd.DataFrame(POINTS), REWARDS[:, 0], coder=coder)
    expected = [by_hand(learner, rows, REWARDS[:, 0]) for learner in (SwiftTD(N), GTD(N))]
    np.testing.assert_allclose(found.T, expected, rtol=1e-6, atol=1e-12)


def test_ratios_and_discounts_reach_our_learners_and_a_users():
    learners = [EmphaticTD(N), GTD(N), PlainTD(N), CompiledTD(N)]
    twins, rho, gamma = deepcopy(learners), RNG.uniform(0, 2, (ROWS, 4)), POINTS[:, 0]
    found = predict(learners, DENSE, REWARDS, rho=rho, gamma=gamma, **ENDS)
    for i, twin in enumerate(twins):
        expected = by_hand(twin, DENSE, REWARDS[:, i], rho=rho[:, i], gamma=gamma, **ENDS)
        np.testing.assert_allclose(found[:, i], expected, atol=1e-12)
        np.testing.assert_allclose(learners[i].weights, twin.weights, atol=1e-12)
    assert learners[3].rho == twins[3].rho


def test_tree_backup_gets_its_probabilities():
    told = {"rho": 2 * POINTS[:, 0], "target_probability": POINTS[:, 0]}
    expected = by_hand(TD(N, trace="tree_backup"), DENSE, REWARDS[:, 0], **told)
    assert predict(TD(N, trace="tree_backup"), DENSE, REWARDS[:, 0], **told).tolist() == expected


def test_results_have_the_shape_and_the_labels_of_the_rewards():
    frame = pd.DataFrame(REWARDS[:, :2], pd.RangeIndex(5, ROWS + 5), ["light", "bump"])
    both = predict(learners := [TD(N), TD(N)], DENSE, frame)
    for result in both, *prediction_errors(learners, both, frame):
        assert result.index.equals(frame.index)
        assert list(result.columns) == ["light", "bump"]
    pd.testing.assert_series_equal(predict(TD(N), DENSE, frame.bump), both.bump)
    assert predict(TD(N), DENSE, REWARDS[:, :1]).shape == (ROWS, 1)
    assert predict(TD(N), DENSE[:0], []).shape == (0,)


def with_gap(array, *place):
    array = array.astype(float)
    array[place] = np.nan
    return array


GAPPY = with_gap(DENSE, 301, 7)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"features": GAPPY}, "features has a gap in row 301, column 7"),
        ({"features": sparse.csc_array(GAPPY)}, "gap in row 301, column 7"),
        ({"features": np.ma.masked_invalid(GAPPY)}, "gap in row 301, column 7"),
        ({"features": np.where(np.isnan(GAPPY), None, GAPPY).tolist()}, "row 301, column 7"),
        (
            {"features": pd.DataFrame(GAPPY, range(9, 409)).add_prefix("s").convert_dtypes()},
            r"gap in row 301 \(index 310\), column 's7'",
        ),
        ({"features": pd.DataFrame(DENSE).assign(note="a")}, "column 'note' holds"),
        ({"features": np.vstack([INDICES[1:], [2, 3, N, 4]])}, "is 30 in row 399, column 2"),
        ({"features": np.vstack([DENSE[1:] > 0, range(N)])}, "row 399 .* could be indices"),
        ({"features": [*PAIRS[1:], ([3], [np.nan])]}, "in row 399, the values of features must"),
        ({"features": DENSE[:, 1:]}, "row 0 of the features must be a dense vector"),
        ({"features": sparse.csr_array(DENSE[:, 1:])}, "the matrix has 29"),
        ({"features": POINTS, "coder": TileCoder([0] * 3, [1] * 3)}, "the coder has"),
        ({"rewards": with_gap(REWARDS[:, :2], 399, 1)}, "rewards has a gap in row 399, column 1"),
        ({"rewards": REWARDS}, "one for each of the 2"),
        ({"gamma": 1.5}, "gamma must be from 0 to 1"),
        ({"terminated": POINTS[:, 0]}, "true or false"),
        ({"rho": POINTS[:, 0]}, "SwiftTD is on-policy"),
        ({"target_probability": POINTS[:, 0]}, "to no other"),
    ],
)
def test_a_bad_log_is_refused_before_anything_is_learned(changes, message):
    learners = [TD(N), SwiftTD(N)]
    with pytest.raises((TypeError, ValueError), match=message):
        predict(learners, **{"features": DENSE, "rewards": REWARDS[:, 0]} | changes)
    assert not any(learner.weights.any() for learner in learners)


@pytest.mark.parametrize("learners", [SwiftSarsa(N, 1), TD, [], 2 * [TD(N)]], ids=str)
def test_only_distinct_learners_of_state_values_are_taken(learners):
    with pytest.raises((TypeError, ValueError), match="learners must be"):
        predict(learners, DENSE, REWARDS[:, 0])


def test_a_stopped_run_keeps_its_predictions_and_a_wrapper_is_called():
    learner, calls = TD(N), iter(range(100, -1, -1))
    learn = learner.learn

    def wrapper(features, reward):
        if not next(calls):
            raise KeyboardInterrupt
        return learn(features, reward)

    learner.learn = wrapper
    with pytest.raises(KeyboardInterrupt, match="the first 100 rows") as stop:
        predict(learner, DENSE, REWARDS[:, 0])
    assert stop.value.predictions[:100].tolist() == by_hand(TD(N), DENSE[:100], REWARDS[:100, 0])
    assert np.isnan(stop.value.predictions[100:]).all()


def test_ctrl_c_stops_all_the_learners_at_one_row_from_which_they_can_go_on(ctrl_c):
    class Impatient(PlainTD):
        def learn(self, features, reward):
            if reward == REWARDS[5, 0]:
                signal.raise_signal(signal.SIGINT)
            return super().learn(features, reward)

    learners = [Impatient(N), TD(N)]
    with pytest.raises(KeyboardInterrupt) as stop:
        predict(learners, DENSE, REWARDS[:, 0])
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    (done,) = set(np.isfinite(stop.value.predictions).sum(0))
    rest = predict(learners, DENSE[done:], REWARDS[done:, 0])
    assert (rest == predict([PlainTD(N), TD(N)], DENSE, REWARDS[:, 0])[done:]).all()


def test_divergence_names_the_learner_and_the_row():
    with pytest.raises(DivergenceError, match=r"learner 1, TD, has diverged in row \d+: try"):
        predict([TD(N), TD(N, alpha=1e3)], DENSE, REWARDS[:, 0])


def test_progress_is_shown(capsys):
    predict(TD(N), DENSE, REWARDS[:, 0], progress=True)
    assert "400/400" in capsys.readouterr().err


def test_a_coded_log_is_never_held_whole():
    coder, points = TileCoder([0] * 3, [1] * 3, 2, 64), np.tile(POINTS, (500, 1))
    predict(learner := TD(coder.n_features), POINTS, POINTS[:, 0], coder=coder)
    tracemalloc.start()
    predict(learner, points, points[:, 0], coder=coder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * points.nbytes  # its indices would take 21 times as much


@pytest.mark.parametrize("kind", [SwiftTD, TD, GTD, TDRC, EmphaticTD])
@pytest.mark.parametrize("gamma", [0.95, 0.99])
def test_defaults_predict_a_raw_sensor(kind, gamma):
    rng = np.random.default_rng(5)
    phase = np.cumsum(0.02 + 0.004 * rng.standard_normal(200_000))
    log = np.column_stack([500 + 400 * np.sin(phase), np.cos(phase)])
    log += rng.standard_normal(log.shape) * [10, 0.1]
    coder = TileCoder(log.min(0), log.max(0))
    learner = kind(coder.n_features, gamma=gamma)
    returns, errors = prediction_errors(
        learner, predict(learner, log, log[:, 0], coder=coder), log[:, 0]
    )
    assert np.sqrt(np.nanmean(errors[150_000:] ** 2)) < 0.25 * np.nanstd(returns)


def test_returns_are_the_discounted_sums_as_far_as_the_log_can_tell():
    rho, gamma, rewards = RNG.uniform(0.5, 1.5, ROWS), POINTS[:, 0], REWARDS[:, 0]
    expected = np.full(ROWS, np.nan)
    for start in np.flatnonzero(~ENDS["terminated"]):
        t, total, discount, ratio = start, 0, 1, 1
        while not (ENDS["terminated"][t] or ENDS["truncated"][t] or t == ROWS - 1):
            ratio, t = ratio * rho[t], t + 1
            total, discount = total + discount * ratio * rewards[t], discount * gamma[t]
        expected[start] = total if ENDS["terminated"][t] or discount <= 1e-3 else np.nan
    found = prediction_errors(TD(N), REWARDS[:, 1], rewards, gamma=gamma, rho=rho, **ENDS)
    np.testing.assert_allclose(found, [expected, REWARDS[:, 1] - expected])
    assert 0.1 < np.isnan(expected).mean() < 0.5


def test_each_learner_is_judged_at_its_own_time_scale():
    learners = [TD(1, gamma=0), TD(1, gamma=0.9)]
    returns = prediction_errors(learners, np.zeros((500, 2)), np.ones(500)).returns
    assert returns[0] == pytest.approx([1, 10])
    assert np.isnan(returns).sum(0).tolist() == [1, 66]  # 0.9⁶⁶ < 10⁻³ < 0.9⁶⁵
