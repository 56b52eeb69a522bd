"""What a simulation may return, and reading it back."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swiftgq.pipeline.batch import run_once, stack
from swiftgq.pipeline.runs import load_runs
from swiftgq.seeds import Seed
from workflow import ROOT

SEED = Seed(0, False, 0)


@given(st.lists(st.tuples(st.integers(0, 3), st.text("ab", max_size=2)), min_size=1, max_size=9))
def test_runs_of_any_lengths_are_stored_whole(returned):
    reused = np.zeros(3)

    def simulate(seed):
        length, word = returned[seed.run]
        reused[:] = seed.run
        return {"values": reused[:length], "word": word}

    rows = [run_once(simulate, SEED._replace(run=run), {}) for run in range(len(returned))]
    stored = {row["run"]: row for array in stack("key", rows).values() for row in array}
    assert [(list(stored[run]["values"]), stored[run]["word"]) for run in sorted(stored)] == [
        ([run] * length, word) for run, (length, word) in enumerate(returned)
    ]


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (0.5, "must return a dict by name, not 0.5"),
        ({"score": None}, "'score' must be a number, text or an array"),
        ({"word": np.ma.array(["a"], mask=True)}, "'word' is masked"),
        ({"rate": 1}, "cannot be named 'rate'"),
    ],
)
def test_a_result_that_cannot_be_stored_is_refused_at_the_first_run(result, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run_once(lambda seed, rate: result, SEED, {"rate": 1})


def test_what_is_masked_is_nan():
    masked = np.ma.array([1, 2], mask=[False, True])
    row = run_once(lambda seed: {"a": masked, "b": np.ma.masked, "c": [masked]}, SEED, {})
    np.testing.assert_equal([row[name] for name in "abc"], [[1, np.nan], np.nan, [[1, np.nan]]])


@pytest.mark.parametrize("version", [1, 2])
def test_a_result_file_of_any_format_opens_whole(version):
    path = ROOT / f"tests/data/result-format-{version}.npz"
    raw, runs = np.load(path), load_runs(path)
    about = json.loads(raw["about"].item())
    assert about["format_version"] == version
    stored = [(task["settings"], row) for key, task in about["tasks"].items() for row in raw[key]]
    for (settings, row), (_, run) in zip(stored, runs.iterrows(), strict=True):
        assert run[list(settings)].to_dict() == settings
        assert all(np.array_equal(run[name], row[name]) for name in row.dtype.names)


def test_the_loader_gives_exactly_a_figures_runs(toy):
    toy.run("toy_selected", toy={"runs": 2})  # beside tuning runs, other cells and further runs
    runs = toy.runs("toy_selected")
    assert runs[["sweep", "tuning", "rate", "run"]].to_numpy().tolist() == [
        ["runs", False, 0.2, 0],
        ["runs", False, 0.2, 1],
    ]
    for run in runs.itertuples():
        noise = Seed(0, False, run.run).generator().random(3 + run.run)
        assert (run.score, list(run.noise)) == (0.4 + noise[0] / 100, list(noise))
    committed = pd.read_csv(toy.out / "runs/toy_selected.csv.gz")
    pd.testing.assert_frame_equal(
        committed, runs.drop(columns="noise"), check_like=True, rtol=1e-14, atol=0
    )

    assert len(toy.runs("toy_scores")) == 2 * 3
    assert load_runs(toy.folder / "results/runs/toy")["tuning"].value_counts().to_dict() == {
        False: 2 * 3,
        True: 2 * 2,
    }


def test_the_loader_says_what_is_missing(toy):
    with pytest.raises(FileNotFoundError, match="no figure toy_score; it has: toy_scores"):
        toy.runs("toy_score")
    with pytest.raises(FileNotFoundError, match="Make that figure again"):
        load_runs("toy_scores", toy.out, results=toy.folder / "elsewhere")
    next(iter(toy.results())).unlink()
    with pytest.raises(ValueError, match="Some runs have been deleted"):
        toy.runs("toy_scores")
