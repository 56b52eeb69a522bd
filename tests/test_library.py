"""The public classes: the input they take, what they refuse, and what they keep."""

import importlib.metadata
import os
import tracemalloc
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from learners import control, gq, run_python, same, swift, teach

import swiftgq
from swiftgq import DivergenceError, GQControl, GQSigmaLambda, SwiftSarsa, TileCoder
from workflow import ROOT

both = pytest.mark.parametrize("make", [swift, gq, control])


@both
def test_looking_changes_nothing(make):
    assert same(teach(make(), 3000, peek=True), teach(make(), 3000))


def read_only(values):
    array = np.array(values)
    array.flags.writeable = False
    return array


FORMS = [list, tuple, read_only, lambda x: np.repeat(x, 2)[::2], lambda x: [float(i) for i in x]]
FORMS += [lambda x, kind=kind: np.array(x, kind) for kind in [*"bBhHiIlLefdg", ">i4"]]


@pytest.mark.parametrize("form", FORMS)
def test_any_sequence_of_numbers_will_do(form):
    indices, values = list(range(90, 0, -2)), [1, 2, 3] * 15
    ours, plain = teach(swift(), 20), teach(swift(), 20)
    for _ in range(3):
        ours.learn(form(indices), np.float32(1), np.int8(2), form(values))
        ours.learn(form([]), 1, 0)
        plain.learn(np.array(indices), 1.0, 2, np.array(values, float))
        plain.learn(np.array([], int), 1.0, 0)
    assert same(ours, plain)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(-2, 2)), max_size=150))
def test_a_repeated_index_is_the_sum_of_its_values(features):
    indices, values = np.reshape(features, (-1, 2)).T
    dense = np.bincount(indices.astype(int), values, 100)
    for make, learn in [
        (swift, lambda agent, i, v: agent.learn(i, 1, 0, v)),
        (gq, lambda agent, i, v: agent.learn((i, 1.0 * v), 1, (i, v / 50), (i, v / 50))),
    ]:
        repeated, summed = teach(make(), 5), teach(make(), 5)
        for _ in range(3):
            learn(repeated, indices, values)
            learn(summed, np.flatnonzero(dense), dense[dense != 0])
        np.testing.assert_allclose(repeated.weights, summed.weights, rtol=1e-4, atol=1e-6)


def test_gq_tells_a_pair_from_two_dense_numbers():
    learner = GQSigmaLambda(2, initial_weights=[3, 5])
    assert learner.value((pd.Series([1]), None)) == 5
    assert learner.value([np.array(1.0), np.array(0.0)]) == learner.value([1.0, 0]) == 3


NAN = float("nan")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("indices", [1, x])
            for x in (100, -1, 2**32 + 1, 2**70, 1.5, NAN, np.inf, "2", None, [2])
        ),
        *(("indices", x) for x in (3, None, [[1, 2]], np.array([1, 2**64 - 1], "u8"))),
        ("indices", pd.Series([1, 100], index=[5, 6])),
        *(("values", x) for x in ([1], [1, 2, 3], [1, NAN], [1, np.inf], [1, 1e300], [1, 1j])),
        *(("action", x) for x in (3, -1, 0.5, NAN, None)),
        *(("reward", x) for x in (NAN, np.inf, 10**400, "1", None)),
        *(("gamma", x) for x in (1.01, -0.1, NAN)),
    ],
)
def test_swift_sarsa_refuses_by_name_and_stays_as_it_was(name, value):
    agent, good = (
        teach(swift(), 20),
        {"indices": [1, 2], "reward": 1, "action": 0, "values": [1, 1]},
    )
    agent.action_values([5, 6])
    with pytest.raises((TypeError, ValueError), match=name):
        agent.learn(**good | {name: value})
    untouched = teach(swift(), 20)
    for learner in agent, untouched:
        learner.learn(**good)
    assert same(agent, untouched)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("features", np.ones(99)),
        ("features", None),
        ("next_features", ([100], [1])),
        ("next_features", None),
        ("expected_next_features", np.full(100, NAN)),
        ("expected_next_features", ([1, 2], [1])),
        ("reward", NAN),
        ("sigma", 1.5),
    ],
)
def test_gq_refuses_by_name_and_stays_as_it_was(name, value):
    learner = teach(gq(), 20)
    good = dict.fromkeys(["features", "next_features", "expected_next_features"], np.ones(100))
    with pytest.raises((TypeError, ValueError), match=name):
        learner.learn(**good | {"reward": 1, name: value})
    assert same(learner, teach(gq(), 20))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        *((SwiftSarsa, "n_features", x) for x in (0, 2.5, 10**12)),
        (SwiftSarsa, "n_actions", 0),
        (SwiftSarsa, "lambda_", 1.1),
        (SwiftSarsa, "initial_step_size", 0),
        (SwiftSarsa, "meta_step_size", -1),
        (SwiftSarsa, "max_step_size", NAN),
        (SwiftSarsa, "min_step_size", 2),
        (SwiftSarsa, "step_size_decay", 0),
        (GQSigmaLambda, "sigma", 1.5),
        (GQSigmaLambda, "beta", -1),
        (GQSigmaLambda, "initial_weights", [1]),
        (TileCoder, "high", [0, 1]),
        (TileCoder, "tiles", 0),
        (TileCoder, "tiles", 10**6),
        (TileCoder, "n_slots", 0),
    ],
)
def test_hyperparameters_are_checked(kind, name, value):
    good = {SwiftSarsa: {"n_features": 2, "n_actions": 2}, GQSigmaLambda: {"n_features": 2}}
    with pytest.raises(ValueError, match=name):
        kind(**good.get(kind, {"low": [0, 0], "high": [1, 1]}) | {name: value})


@pytest.mark.parametrize(
    "learner",
    [SwiftSarsa(100, 3, initial_step_size=50, max_step_size=1e6), GQSigmaLambda(100, alpha=50)],
)
def test_divergence_is_an_error_and_never_a_nan(learner):
    with pytest.raises(DivergenceError):
        teach(learner, 5000)
    with pytest.raises(DivergenceError):
        _ = learner.weights
    with suppress(DivergenceError):
        learner.reset_traces()
    with pytest.raises(DivergenceError):
        teach(learner, 1)


@both
def test_a_setting_can_be_read_but_not_assigned(make):
    assert make().gamma == 0.99
    with pytest.raises(AttributeError, match="gamma"):
        make().gamma = 0.5


@both
def test_memory_does_not_grow_with_the_lifetime(make):
    learner = teach(make(), 100)
    tracemalloc.start()
    teach(learner, 5000)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 20_000


def test_importing_loads_neither_snakemake_nor_the_plotting_stack():
    modules = "swiftgq.studies.swift_sarsa.simulate, sys"
    code = f"from swiftgq import GQControl, train; import {modules}; print(*sys.modules)"
    loaded = run_python(code).split()
    assert "swiftgq.learners.gq.kernel" in loaded
    assert not {"snakemake", "matplotlib", "seaborn", "pandas", "gymnasium"} & set(loaded)


def test_swift_sarsa_is_right_on_a_baseline_processor_with_nowhere_to_cache():
    error = "compare(stream(3000, 99, 5, 0.2), 99, 5, meta_step_size=0.1)[2]"
    code = f"from test_swift_sarsa import compare, stream; print({error})"
    plain = {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NUMBA_CACHE_DIR": f"{os.devnull}/cache",
    }
    assert float(run_python(code, PYTHONPATH=str(ROOT / "tests"), **plain)) < 1e-3


def test_the_version_is_the_distributions():
    assert swiftgq.__version__ == importlib.metadata.version("swiftgq")


def test_learn_returns_the_prediction_and_the_td_error():
    agent = SwiftSarsa(2, 1, gamma=0.5, initial_weights=[4, 6], initial_step_size=0.25)
    assert agent.learn([0], 9, 0) == (4, 0)
    assert agent.learn([1], 3, 0) == (6, 3 + 0.5 * 6 - 4)
    assert agent.end_episode(1).td_error == 1 - 6
    learned = GQSigmaLambda(2, gamma=0.5, initial_weights=[4, 6]).learn(
        [1.0, 0], 3, [0, 1.0], [0, 1.0]
    )
    assert (learned.prediction, learned.td_error) == (4, 2)


@pytest.mark.parametrize("kind", [SwiftSarsa, GQControl])
@pytest.mark.parametrize("start", [5, [1, 2, 3], [[1, 2, 3], [4, 5, 6]]], ids=str)
def test_initial_weights_are_one_number_or_by_feature_or_by_pair(kind, start):
    agent, expected = kind(3, 2, initial_weights=start), np.broadcast_to(start, (2, 3))
    np.testing.assert_array_equal(agent.weights, expected)
    np.testing.assert_array_equal(agent.action_values([0, 2]), expected[:, [0, 2]].sum(1))


class Tensor:
    """Like a tensor of another array library."""

    def __init__(self, value):
        self._array = np.array(value)
        self.ndim = self._array.ndim

    def __array__(self, dtype=None, copy=None):
        return self._array


def test_tensors_are_read_like_arrays():
    ours, plain = swift(), swift()
    for _ in range(3):
        ours.learn(Tensor([1, 2]), Tensor(1.0), Tensor(2), Tensor([0.5, 2]), Tensor(0.9))
        plain.learn([1, 2], 1, 2, [0.5, 2], 0.9)
    assert same(ours, plain)


def test_without_the_compiler_the_message_names_the_cause():
    code = "try:\n from swiftgq import TileCoder\nexcept RuntimeError as error:\n print(error)"
    assert "unset NUMBA_DISABLE_JIT" in run_python(code, NUMBA_DISABLE_JIT="1")


def test_a_value_that_overflows_is_an_error_that_spoils_nothing():
    learner = GQSigmaLambda(1, alpha=1e280, beta=0, lambda_=0)
    learner.learn([1.0], 1e20, None, None)
    with pytest.raises(DivergenceError):
        learner.value([1e15])
    assert learner.value([1.0]) == pytest.approx(1e300)
