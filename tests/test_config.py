"""The config as people type it."""

import re

import pytest
import yaml
from snakemake.utils import update_config

from swiftgq.pipeline.config import ConfigError, check
from workflow import ROOT


def load(overlay=""):
    config = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
    update_config(config, yaml.safe_load(overlay) or {})
    return check(config)


def test_the_default_is_the_papers_scale():
    swift, car = load().swift_sarsa, load().mountain_car
    assert (swift.n_features, swift.steps) == ([30_000, 60_000], 300_000)
    assert (len(car.sigmas), car.runs, car.episodes, len(car.alphas) * len(car.n_features)) == (
        51,
        100,
        400,
        6,
    )


def test_the_preview_cannot_overwrite_the_committed_figures():
    quick = (ROOT / "config/quick.yaml").read_text("utf-8")
    assert load(quick).preview
    with pytest.raises(ConfigError, match="output_dir must not be figures"):
        load(quick.replace("output_dir: preview", "output_dir: ./figures/"))


@pytest.mark.parametrize(
    "rate", ["[1e-3]", "[1.0e-3]", '["0.001"]', "[.001]", "1E-3", "[' 0.001 ']"]
)
@pytest.mark.parametrize("steps", ["3e5", "300_000", "'300000'", "300000.0"])
def test_spellings_of_a_number_are_one_setting(rate, steps):
    found = load(f"swift_sarsa: {{meta_step_sizes: {rate}, steps: {steps}}}")
    assert (
        found.model_dump_json() == load("swift_sarsa: {meta_step_sizes: [0.001]}").model_dump_json()
    )
    assert found.swift_sarsa.meta_step_sizes == [0.001]


@pytest.mark.parametrize(
    ("overlay", "message"),
    [
        ("sed: 1", "unknown key 'sed'; the keys are seed,"),
        ("swift_sarsa: {credit: {run: 1}}", "swift_sarsa.credit: unknown key 'run'"),
        ("swift_sarsa:", "swift_sarsa: must be a mapping"),
        (
            "divergence: {baird_sigmas: [1.5]}",
            "baird_sigmas: each value must be a number from 0 to 1, not 1.5",
        ),
        ("swift_sarsa: {runs: 0}", "swift_sarsa.runs: must be a whole number from 1 to 1000"),
        ("swift_sarsa: {runs: 2.5}", "swift_sarsa.runs: must be a whole number"),
        ("swift_sarsa: {runs: yes}", "swift_sarsa.runs: must be a whole number"),
        ("swift_sarsa: {steps: '300,000'}", "swift_sarsa.steps: must be a whole number"),
        ("swift_sarsa: {steps: 1e999999999}", "from 60 to 100000000"),
        ("swift_sarsa: {gamma: .nan}", "swift_sarsa.gamma: must be a number from 0 to 1"),
        ("swift_sarsa: {meta_step_sizes: []}", "meta_step_sizes: must be a list of 1 to"),
        (
            "swift_sarsa: {meta_step_sizes: [1e-3, 0.001]}",
            "meta_step_sizes: must list each value once",
        ),
        ("swift_sarsa: {n_cues: 3}", "n_cues ≤ n_action_bits"),
        ("swift_sarsa: {n_action_bits: 10}", "n_features must be at most 9765"),
        ("prediction: {estimate: guessed}", "'exact' or 'empirical'"),
        ("output_dir: .", "output_dir: must not be the working folder"),
        ("seed: -1", "seed: must be a whole number"),
    ],
)
def test_a_fault_names_the_key_and_what_is_allowed(overlay, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        load(overlay)


def test_every_key_is_documented():
    def leaves(mapping):
        for key, value in mapping.items():
            yield from leaves(value) if isinstance(value, dict) else [key]

    page = (ROOT / "config/README.md").read_text("utf-8")
    assert [key for key in leaves(load().model_dump()) if not re.search(rf"[`.]{key}`", page)] == []
