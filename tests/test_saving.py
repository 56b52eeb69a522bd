"""Saved learners: they continue exactly, old ones open, and no file is trusted."""

import contextlib
import copy
import json
import os
import pickle

import numpy as np
import pytest
from learners import control, gq, run_python, same, swift, teach
from literal import LiteralSwiftSarsa
from test_swift_sarsa import FORMAT_1_CASES, stream

import swiftgq
from swiftgq import DivergenceError, GQSigmaLambda, SwiftSarsa
from swiftgq.learners.learner import checksum
from workflow import ROOT

both = pytest.mark.parametrize("make", [swift, gq, control])


@both
@pytest.mark.parametrize("steps", [0, 1, 777])
def test_saved_copied_and_pickled_learners_continue_bit_for_bit(make, steps, tmp_path):
    learner, path = teach(make(), steps), tmp_path / "no suffix"
    learner.save(path)
    learner.label = "mine"
    twins = type(learner).load(path), copy.deepcopy(learner), pickle.loads(pickle.dumps(learner))
    expected = teach(learner, 2500, 1).weights
    assert all(np.array_equal(teach(twin, 2500, 1).weights, expected) for twin in twins)
    assert twins[1].label == "mine"
    assert [p.name for p in tmp_path.iterdir()] == ["no suffix"]


@pytest.mark.parametrize("make", [swift, gq])
def test_files_of_format_1_open_and_continue(make):
    """tests/data holds `teach(make(), 300).save(...)`, as version 0.1.0 wrote it."""
    learner = type(make()).load(ROOT / f"tests/data/{make.__name__}-format-1.npz")
    assert learner.settings == make().settings
    expected = teach(teach(make(), 300), 50, 1).weights
    np.testing.assert_allclose(teach(learner, 50, 1).weights, expected, atol=1e-3)


@pytest.mark.parametrize(
    "name", ["SwiftSarsa", "TrueOnlineSarsa", "Sarsa", "GQControl", "GQSigmaLambda"]
)
def test_files_of_format_2_go_on_as_they_would_have(name):
    """Version 0.2.0 saved each default learner after `teach(learner, 100)`, and then its weights
    after `teach(learner, 100, 1)`."""
    learner = getattr(swiftgq, name).load(ROOT / f"tests/data/{name}-format-2.npz")
    expected = np.load(ROOT / "tests/data/weights-after-format-2.npz")[name]
    np.testing.assert_allclose(teach(learner, 100, 1).weights, expected, atol=1e-5)


def test_a_pickle_of_format_2_opens():
    """Its state was three parts, with no version, and Sarsa had no `replacing_traces`."""
    agent, twin = teach(swiftgq.Sarsa(100, 3), 20), swiftgq.Sarsa.__new__(swiftgq.Sarsa)
    settings, arrays, others, _ = agent.__getstate__()
    del settings["replacing_traces"]
    twin.__setstate__((settings, arrays, others))
    assert same(twin, agent)


def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "agent.npz"
    teach(swift(), 10).save(path)

    def full(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        teach(swift(), 20).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert same(SwiftSarsa.load(path), teach(swift(), 10))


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
        patch.setattr("swiftgq.learners.learner.FORMAT", 4)
        gq().save(path)
    with pytest.raises(ValueError, match="newer swiftgq"):
        GQSigmaLambda.load(path)


@both
def test_saving_changes_nothing(make, tmp_path):
    saved = make()
    for seed in range(3):
        teach(saved, 200, seed).save(tmp_path / "agent.npz")
    assert same(saved, teach(teach(teach(make(), 200, 0), 200, 1), 200, 2))


@pytest.mark.parametrize("n_features", [40, 3000, 100_000])
def test_swift_sarsa_continues_bit_for_bit_from_any_step(n_features):
    """The sizes cover each way of rebasing the weights."""
    rng, agent = np.random.default_rng(0), SwiftSarsa(n_features, 5, meta_step_size=0.05)
    twins = []
    for t in range(700):
        step = rng.integers(min(n_features, 3000), size=30), rng.normal(), t % 5
        found = {learner.learn(*step) for learner in (agent, *twins)}
        assert len(found) == 1
        if t % 90 == 89:
            found = {learner.end_episode(1) for learner in (agent, *twins)}
        if t % 149 == 0 or t == 179:
            twins.append(copy.deepcopy(agent))
    assert all(np.array_equal(twin.step_sizes, agent.step_sizes) for twin in twins)


@pytest.mark.parametrize("name", FORMAT_1_CASES)
def test_swift_sarsa_of_format_1_goes_on_within_the_accuracy_bound(name):
    """Version 0.1.0 saved these after the first 500 steps of each case."""
    settings, density, real = FORMAT_1_CASES[name]
    ours = SwiftSarsa.load(ROOT / f"tests/data/swift-{name}-format-1.npz")
    paper = LiteralSwiftSarsa(30, 2, **settings)
    for t, (indices, reward, action, values) in enumerate(stream(1500, 30, 2, density, real=real)):
        if t >= 500:
            np.testing.assert_allclose(ours.weights, paper.w, atol=1e-3 * abs(paper.w).max())
            ours.learn((indices, values), reward, action)
        paper.learn(indices, reward, action, values)
        if t == 499:
            np.testing.assert_allclose(ours.step_sizes, np.exp(paper.beta), rtol=1e-3)


def test_a_file_opens_under_other_tuning_constants(tmp_path):
    agent, path = teach(swift(), 333), tmp_path / "agent.npz"
    agent.save(path)
    assert len(np.load(path)["steps"]) > 3
    code = f"""
import swiftgq.learners.swift_sarsa.state as state
state.EPOCH, state.BATCH = 3, 64
from learners import *
print(teach(SwiftSarsa.load({str(path)!r}), 100, 1).weights.tolist())"""
    found = json.loads(run_python(code, PYTHONPATH=str(ROOT / "tests")))
    np.testing.assert_allclose(found, teach(agent, 100, 1).weights, atol=1e-4)


@pytest.mark.parametrize(
    "learner",
    [SwiftSarsa(100, 3, initial_step_size=50, max_step_size=1e6), GQSigmaLambda(100, alpha=50)],
)
def test_a_diverged_learner_loads_as_diverged(learner, tmp_path):
    with pytest.raises(DivergenceError):
        teach(learner, 5000)
    learner.save(tmp_path / "agent.npz")
    with pytest.raises(DivergenceError):
        teach(type(learner).load(tmp_path / "agent.npz"), 1)


def resaved(source, path, change, *, sign=False):
    arrays = dict(np.load(source))
    about = json.loads(arrays.pop("about").item())
    change(about, arrays)
    if sign:
        about["checksum"] = checksum(about, arrays)
    np.savez(path, about=json.dumps(about).encode(), **arrays)
    return path


def larger_scalars(about, arrays):
    arrays["scalars"][["n_features", "n_live"]] = 10**6, 10**5


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (gq, lambda about, arrays: arrays.update(records=arrays["records"] + 0.1)),
        (gq, lambda about, arrays: about["settings"].update(alpha=0.5)),
        (gq, lambda about, arrays: about["settings"].update(gamma=5)),
        (swift, larger_scalars),
        (swift, lambda about, arrays: about["settings"].update(meta_step_size=0.5)),
        (swift, lambda about, arrays: about["settings"].update(gamma=5)),
        (swift, lambda about, arrays: about.update(format_version="1")),
    ],
)
def test_an_edited_file_of_format_1_is_refused_by_name(make, change, tmp_path):
    path = resaved(ROOT / f"tests/data/{make.__name__}-format-1.npz", tmp_path / "bad.npz", change)
    with pytest.raises(ValueError, match=r"bad\.npz is damaged"):
        type(make()).load(path)


@both
def test_any_edit_is_refused_by_name(make, tmp_path):
    teach(make(), 50).save(source := tmp_path / "good.npz")
    changes = [lambda about, arrays: about["settings"].update(gamma=0.5)]
    for name in set(np.load(source)) - {"about"}:
        changes.append(lambda about, arrays, name=name: arrays.update({name: arrays[name] + 1}))
    for change in changes:
        with pytest.raises(ValueError, match=r"bad\.npz is damaged"):
            type(make()).load(resaved(source, tmp_path / "bad.npz", change))


@pytest.mark.parametrize(("make", "old"), [(swift, 0), (gq, 0), (control, 0), (swift, 1), (gq, 1)])
def test_no_file_crashes_even_with_a_right_checksum(make, old, tmp_path):
    rng, source, outcomes = np.random.default_rng(0), tmp_path / "good.npz", set()
    teach(make(), 50).save(source)
    source = ROOT / f"tests/data/{make.__name__}-format-1.npz" if old else source

    def change(about, arrays):
        name, way = rng.choice(sorted(arrays)), rng.integers(6)
        array = arrays[name]
        if way == 0:
            key = rng.choice(sorted(about["settings"]))
            about["settings"][key] = [None, -1, 0, 7, 1e30, "x", [1]][rng.integers(7)]
        elif way == 1:
            arrays[name] = [array.ravel()[:-1], array[None], np.zeros(3, "U1")][rng.integers(3)]
        elif way == 2:
            del arrays[name]
        elif array.size:
            content = array.reshape(-1).view(np.uint8)
            content[rng.integers(len(content), size=4)] = rng.integers(256, size=4)

    for _ in range(150):
        path = resaved(source, tmp_path / "bad.npz", change, sign=True)
        try:
            learner = type(make()).load(path)
        except ValueError as error:
            outcomes.add("refused" if "bad.npz" in str(error) else str(error))
            continue
        outcomes.add("loaded")
        with contextlib.suppress(DivergenceError):
            assert np.isfinite(teach(learner, 80).weights).all()
    assert outcomes == {"refused", "loaded"}
