"""The public classes: the input they take, what they refuse, and what they keep."""

import copy
import multiprocessing
import os
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from operator import attrgetter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from swiftgq import DivergenceError, GQSigmaLambda, SwiftSarsa, TileCoder, epsilon_greedy, softmax
from swiftgq.files import Kind
from workflow import ROOT


def swift():
    return SwiftSarsa(100, 3, initial_step_size=0.01, meta_step_size=0.1)


def gq():
    return GQSigmaLambda(100, alpha=0.01, beta=0.01)


def train(learner, steps, seed=0, peek=False):
    rng = np.random.default_rng(seed)
    for t in range(steps):
        (a, b), (x, y), reward = (
            rng.integers(100, size=(2, 6)),
            rng.normal(size=(2, 6)),
            rng.normal(),
        )
        if isinstance(learner, GQSigmaLambda):
            if peek:
                _ = learner.weights, learner.value((b, y))
            learner.learn((a, x), reward, (b, y), (a, y))
            continue
        a = np.unique(a)
        if peek:
            learner.action_values(
                *[(a, x[: len(a)]), (b, y), (a, y[: len(a)]), (a[:-1], x[: len(a) - 1])][t % 4]
            )
            _ = learner.weights, learner.step_sizes
        learner.learn(a, reward, t % 3, x[: len(a)])
    return learner


def same(first, second):
    """Equal now, and after learning more."""
    return all(
        np.array_equal(train(first, n, 9).weights, train(second, n, 9).weights) for n in (0, 50)
    )


both = pytest.mark.parametrize("make", [swift, gq])


@both
def test_looking_changes_nothing(make):
    assert same(train(make(), 3000, peek=True), train(make(), 3000))


@both
@pytest.mark.parametrize("steps", [0, 1, 777])
def test_saved_copied_and_pickled_learners_continue_bit_for_bit(make, steps, tmp_path):
    learner, path = train(make(), steps), tmp_path / "no suffix"
    learner.save(path)
    learner.label = "mine"
    twins = type(learner).load(path), copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))
    expected = train(learner, 2500, 1).weights
    assert all(np.array_equal(train(twin, 2500, 1).weights, expected) for twin in twins)
    assert twins[1].label == "mine"
    assert [p.name for p in tmp_path.iterdir()] == ["no suffix"]


def test_learners_can_be_sent_to_a_worker():
    learners = [train(swift(), 100), train(gq(), 100)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for learner, weights in zip(
            learners, pool.map(attrgetter("weights"), learners), strict=True
        ):
            np.testing.assert_array_equal(weights, learner.weights)


@both
def test_files_of_format_1_open_and_continue(make):
    """tests/data holds `train(make(), 300).save(...)`, as each released format wrote it."""
    learner = type(make()).load(ROOT / f"tests/data/{make.__name__}-format-1.npz")
    expected = train(train(make(), 300), 50, 1).weights
    np.testing.assert_allclose(train(learner, 50, 1).weights, expected, atol=1e-3)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "agent.npz"
    train(swift(), 10).save(path)

    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        train(swift(), 20).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert same(SwiftSarsa.load(path), train(swift(), 10))


def test_the_wrong_file_is_refused_by_name(tmp_path, monkeypatch):
    path = tmp_path / "agent.npz"
    gq().save(path)
    with pytest.raises(ValueError, match="holds a GQSigmaLambda, not a SwiftSarsa"):
        SwiftSarsa.load(path)
    for content in path.read_bytes()[:-40], pickle.dumps(gq()), b"":
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"agent\.npz is damaged"):
            GQSigmaLambda.load(path)
    with monkeypatch.context() as patch:
        patch.setattr("swiftgq.library.saving.Kind", lambda name, _: Kind(name, 2))
        gq().save(path)
    with pytest.raises(ValueError, match="newer swiftgq"):
        GQSigmaLambda.load(path)


def read_only(values):
    array = np.array(values)
    array.flags.writeable = False
    return array


FORMS = [list, tuple, read_only, lambda x: np.repeat(x, 2)[::2], lambda x: [float(i) for i in x]]
FORMS += [lambda x, kind=kind: np.array(x, kind) for kind in [*"bBhHiIlLefdg", ">i4"]]


@pytest.mark.parametrize("form", FORMS)
def test_any_sequence_of_numbers_will_do(form):
    indices, values = list(range(90, 0, -2)), [1, 2, 3] * 15
    ours, plain = train(swift(), 20), train(swift(), 20)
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
        (gq, lambda agent, i, v: agent.learn((i, v), 1, (i, v / 50), (i, v / 50))),
    ]:
        repeated, summed = train(make(), 5), train(make(), 5)
        for _ in range(3):
            learn(repeated, indices, values)
            learn(summed, np.flatnonzero(dense), dense[dense != 0])
        np.testing.assert_allclose(repeated.weights, summed.weights, rtol=1e-4, atol=1e-6)


def test_gq_tells_a_pair_from_two_dense_numbers():
    learner = GQSigmaLambda(2, initial_weights=[3, 5])
    assert learner.value((pd.Series([1]), None)) == 5
    assert learner.value([np.array(1.0), np.array(0.0)]) == learner.value([1, 0]) == 3


def test_a_policy_names_a_seed_given_for_its_generator():
    with pytest.raises(TypeError, match="rng"):
        softmax([1, 2], 1, 0)


NAN = float("nan")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("indices", [1, x])
            for x in (100, -1, 2**32 + 1, 2**70, 1.5, NAN, np.inf, "2", None, [2])
        ),
        *(
            ("indices", x)
            for x in (3, None, [[1, 2]], np.array([True, False]), np.array([1, 2**64 - 1], "u8"))
        ),
        ("indices", pd.Series([1, 100], index=[5, 6])),
        *(("values", x) for x in ([1], [1, 2, 3], [1, NAN], [1, np.inf], [1, 1e300], [1, 1j])),
        *(("action", x) for x in (3, -1, 0.5, NAN, None)),
        *(("reward", x) for x in (NAN, np.inf, 10**400, "1", None)),
        *(("gamma", x) for x in (1.01, -0.1, NAN)),
    ],
)
def test_swift_sarsa_refuses_by_name_and_stays_as_it_was(name, value):
    agent, good = (
        train(swift(), 20),
        {"indices": [1, 2], "reward": 1, "action": 0, "values": [1, 1]},
    )
    agent.action_values([5, 6])
    with pytest.raises((TypeError, ValueError), match=name):
        agent.learn(**good | {name: value})
    untouched = train(swift(), 20)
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
    learner = train(gq(), 20)
    good = dict.fromkeys(["features", "next_features", "expected_next_features"], np.ones(100))
    with pytest.raises((TypeError, ValueError), match=name):
        learner.learn(**good | {"reward": 1, name: value})
    assert same(learner, train(gq(), 20))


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
        train(learner, 5000)
    with pytest.raises(DivergenceError):
        _ = learner.weights
    with suppress(DivergenceError):
        learner.reset_traces()
    with pytest.raises(DivergenceError):
        train(learner, 1)


@both
def test_a_setting_can_be_read_but_not_assigned(make):
    assert make().gamma == 0.99
    with pytest.raises(AttributeError, match="gamma"):
        make().gamma = 0.5


@both
def test_memory_does_not_grow_with_the_lifetime(make):
    learner = train(make(), 100)
    tracemalloc.start()
    train(learner, 5000)
    grown = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert grown < 20_000


@pytest.mark.parametrize(
    ("policy", "setting", "values", "expected"),
    [
        (softmax, 0.1, [0.1, 0.2, 0], special.softmax([1, 2, 0])),
        (softmax, 1e-300, [1e300, -1e300, 1e300], [0.5, 0, 0.5]),
        (softmax, 1e300, [5, -5], [0.5, 0.5]),
        (epsilon_greedy, 0.3, [1, 2, 2], [0.1, 0.45, 0.45]),
        (epsilon_greedy, 0, [3, 2], [1, 0]),
        (epsilon_greedy, 1, [3, 2], [0.5, 0.5]),
    ],
)
def test_policies_draw_with_the_right_probabilities(policy, setting, values, expected):
    rng = np.random.default_rng(0)
    counts = np.bincount(
        [policy(values, setting, rng) for _ in range(10_000)], minlength=len(values)
    )
    assert counts / 10_000 == pytest.approx(expected, abs=0.015)


def run_python(code, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_loads_neither_snakemake_nor_the_plotting_stack():
    modules = "swiftgq.pipeline.simulate, swiftgq.studies.swift_sarsa.simulate, sys"
    loaded = run_python(f"from swiftgq import *; import {modules}; print(*sys.modules)").split()
    assert "swiftgq.library.gq" in loaded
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
