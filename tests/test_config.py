"""The config as people type it."""

import re
import time
from contextlib import suppress
from itertools import repeat

import pytest
import yaml

from swiftgq.pipeline import Refusal
from swiftgq.pipeline.catalogue import studies
from swiftgq.pipeline.config import check
from swiftgq.pipeline.sweeps import guessed
from swiftgq.study import Study, vary
from swiftgq.study.fields import overlay
from workflow import ROOT


def load(text=""):
    defaults = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
    return check(overlay(defaults, yaml.safe_load(text) or {}))


def leaves(mapping, path=()):
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from leaves(value, (*path, key))
        else:
            yield (*path, key), value


def test_the_default_is_the_papers_scale():
    swift, car = load().swift_sarsa, load().mountain_car
    assert (swift.n_features, swift.steps) == ([30_000, 60_000], 300_000)
    assert (len(car.dynamic_sigmas), car.runs, car.episodes) == (49, 100, 400)
    assert len(car.alphas) * len(car.n_features) == 6
    assert load() == check({})


def test_the_previews_values_lie_beneath_the_users():
    config = load("{quick: true, output_dir: mine, prediction: {runs: 7, baird: {steps: 123}}}")
    assert (config.preview, config.prediction.runs, config.prediction.baird.steps) == (True, 7, 123)
    assert config.mountain_car.runs == studies()["mountain_car"].quick["runs"]
    assert config.prediction.baird.lambda_ == load().prediction.baird.lambda_


def test_the_preview_cannot_overwrite_the_committed_figures():
    quick = (ROOT / "config/quick.yaml").read_text("utf-8")
    assert load(quick).preview
    with pytest.raises(Refusal, match="output_dir must not be figures"):
        load(quick.replace("output_dir: preview", "output_dir: ./figures/"))


@pytest.mark.parametrize(
    ("rate", "steps"),
    [
        ("[1e-3]", "3e5"),
        ("[1.0e-3]", "300_000"),
        ('["0.001"]', "'300000'"),
        ("[.001]", "300000.0"),
        ("1E-3", "3.0e+5"),
        ("[' 0.001 ']", "300000"),
    ],
)
def test_spellings_of_a_number_are_one_setting(rate, steps):
    found = load(f"swift_sarsa: {{meta_step_sizes: {rate}, steps: {steps}}}")
    plain = load("swift_sarsa: {meta_step_sizes: [0.001]}")
    assert found.model_dump_json() == plain.model_dump_json()
    assert found.swift_sarsa.meta_step_sizes == [0.001]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sed: 1", "unknown key 'sed'; the keys are seed,"),
        ("swift_sarsa: {credit: {run: 1}}", "swift_sarsa.credit: unknown key 'run'"),
        ("swift_sarsa:", "swift_sarsa: must be a mapping"),
        ("divergence: {baird_sigmas: [1.5]}", "each value must be a number from 0 to 1, not 1.5"),
        ("swift_sarsa: {runs: 0}", "swift_sarsa.runs: must be a whole number from 1 to 1000"),
        ("swift_sarsa: {runs: 2.5}", "swift_sarsa.runs: must be a whole number"),
        ("swift_sarsa: {runs: yes}", "swift_sarsa.runs: must be a whole number"),
        ("swift_sarsa: {steps: '300,000'}", "swift_sarsa.steps: must be a whole number"),
        ("swift_sarsa: {steps: 1e999999999}", "from 60 to 100000000"),
        ("swift_sarsa: {gamma: .nan}", "swift_sarsa.gamma: must be a number from 0 to 1"),
        ("swift_sarsa: {meta_step_sizes: []}", "meta_step_sizes: must be a list of 1 to"),
        ("swift_sarsa: {meta_step_sizes: [1e-3, 0.001]}", "must list each value once"),
        ("swift_sarsa: {assumptions: {gammas: [0.999999999, 1]}}", "repeats 1.0 (to 8 digits)"),
        ("mountain_car: {dynamic_sigmas: [0.999999999]}", "must be a number above 0 and below 1"),
        ("swift_sarsa: {n_cues: 3}", "n_cues ≤ n_action_bits"),
        ("swift_sarsa: {n_action_bits: 10}", "n_features must be at most 9765"),
        ("mountain_car: {runs: 1000, episodes: 10000}", "MB of results, and the limit is 400"),
        ("prediction: {tuning_runs: 1000}", "runs, and the limit is 1,000,000"),
        ("prediction: {estimate: guessed}", "'exact' or 'empirical'"),
        ("output_dir: .", "output_dir: must not be the working folder"),
        ("output_dir: 2027-01-04", "output_dir: must be text"),
        ("seed: -1", "seed: must be a whole number"),
        ("studies: [mountain]", "studies: must be among "),
        ("figure_width: 0", "figure_width: must be a number from 2 to 30"),
        ("figure_font: Nonesuch", "must be a font that matplotlib has, not 'Nonesuch'"),
        ("figure_formats: [gif]", "must be among pdf, png, svg; not 'gif'"),
        ("figure_formats: []", "must list at least one of"),
    ],
)
def test_a_fault_names_the_key_and_what_is_allowed(text, message):
    with pytest.raises(Refusal, match=re.escape(message)):
        load(text)


@pytest.mark.parametrize("name", [name for name, study in studies().items() if study.quick])
def test_the_largest_grids_are_checked_quickly(name):
    given = {}
    for path, value in leaves(load().model_dump(include={name})):
        if isinstance(value, list) and isinstance(value[0], int | float):
            top = max(value)
            value = [top + i if isinstance(top, int) else top * (1 - i / 400) for i in range(200)]
        elif path[-1].endswith("runs"):
            value = 1000
        for key in reversed(path):
            value = {key: value}
        given = overlay(given, value)
    start = time.process_time()
    with suppress(Refusal):
        check(given)
    assert time.process_time() - start < 2


def test_too_many_cells_are_refused_without_being_built():
    with pytest.raises(ValueError, match="a × b must be at most 100,000 cells, not 100,000,000"):
        vary({}, a=range(10_000), b=range(10_000))
    endless = Study().sweep("a:run", lambda s: repeat({}), runs=lambda s: 1)
    with pytest.raises(Refusal, match="at most 100,000 cells"):
        guessed(endless, None)


def test_the_whole_config_of_the_first_release_is_still_an_overlay():
    config = load((ROOT / "tests/data/config-0.1.yaml").read_text("utf-8"))
    assert config.prediction.boyan.steps == 10_000


def test_every_key_is_documented():
    paths = ROOT / "config/README.md", *ROOT.glob("docs/*.md")
    pages = "".join(path.read_text("utf-8") for path in paths)
    keys = (path for path, _ in leaves(load().model_dump()))
    assert [path for path in keys if not re.search(rf"[`.]{path[-1]}`", pages)] == []
