"""The MinAtar example: its features against their definition, its runs, and its preview."""

import importlib.util
import shutil
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import yaml

from swiftgq import Task, Trainer
from swiftgq.seeds import Seed
from workflow import ROOT, SWIFTGQ

pytest.importorskip("minatar")
EXAMPLE = ROOT / "examples/minatar"
GAMES = ["asterix", "breakout", "freeway", "seaquest", "space_invaders"]


def load(name):
    """A module of the example's study, under a package name that no other test uses."""
    if "minatar_study" not in sys.modules:
        file = EXAMPLE / "studies/minatar/__init__.py"
        spec = importlib.util.spec_from_file_location("minatar_study", file)
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    return importlib.import_module(f"minatar_study{name}")


features, simulate = load(".features"), load(".simulate")


def defined(screen):
    """The features as the README defines them: those with a weight of their own, and the hashed."""
    lit = sorted(map(tuple, np.argwhere(screen).tolist()))  # row, column, channel
    anchors = [cell for cell in lit if screen[:, :, cell[2]].sum() == 1]

    def relative(cell, origin):
        return cell[0] - origin[0], cell[1] - origin[1], cell[2]

    exact = {"bias", *lit} | {(a[2], relative(b, a)) for a, b in combinations(lit, 2)}
    hashed = {("position", *two, cell) for two in combinations(anchors, 2) for cell in lit}
    for anchor in anchors:
        others = (relative(cell, anchor) for cell in lit if cell != anchor)
        near = [other for other in others if abs(other[0]) <= 2 and abs(other[1]) <= 2]
        hashed |= {("offset", anchor[2], *two) for two in combinations(near, 2)}
    return exact, hashed


def slot(coder, kind, first, second, third):
    if kind == "position":
        keys, shape = coder.position_keys, (10, 10, coder.n_channels)
        members = [np.ravel_multi_index(cell, shape) for cell in (second, first, third)]
    else:
        keys, shape = coder.offset_keys, (coder.n_channels, 19, 19)
        near = (np.ravel_multi_index((c, y + 9, x + 9), shape) for y, x, c in (third, second))
        members = [first, *near]
    return np.bitwise_xor.reduce(keys[[0, 1, 2], members])


class Slides(Task):
    """Shows the given screens in turn."""

    n_actions = 1

    def __init__(self, screens):
        self.screens = iter(screens)

    def start(self, rng):
        return next(self.screens)

    def advance(self, action, rng):
        return next(self.screens), 0, False


class Viewer:
    """A learner that only keeps the features that it is shown."""

    def __init__(self):
        self.seen = []

    def action_values(self, features):
        self.seen.append(features)
        return np.zeros(1)

    def learn(self, features, reward, action): ...
    def end_episode(self, reward): ...
    def reset_traces(self): ...


def compiled_features(coder, screens):
    viewer = Viewer()
    Trainer(viewer, Slides(screens), coder, seed=1001).run(steps=len(screens) - 1)
    assert len(viewer.seen) == len(screens)
    return viewer.seen


def screens_of(name):
    """From random play, and then some that no game shows: empty, scattered, and lit corners."""
    rng = np.random.default_rng(1001)
    game = simulate.Game(name, rng)
    screens = [game.start(rng)]
    for action in rng.integers(6, size=400):
        screen, _, terminated = game.advance(action, rng)
        screens.append(game.start(rng) if terminated else screen)
    corners = np.zeros_like(screen)
    corners[[0, 0, 9, 9], [0, 9, 0, 9], [0, 1, -2, -1]] = True
    scattered = [rng.random(screen.shape) < share for share in [0, *[0.015] * 10, 0.1]]
    return [*screens[::10], *scattered, corners]


def columns(sets):
    """For each member of any set, which sets hold it. Renaming the members does not change this."""
    holders = {}
    for i, members in enumerate(sets):
        for member in members:
            holders.setdefault(member, []).append(i)
    return sorted(holders.values())


@pytest.mark.parametrize("game", GAMES)
def test_the_coders_give_the_features_of_the_definition(game):
    screens = screens_of(game)
    coder = features.Relations(screens[0].shape[2])
    found = compiled_features(coder, screens)
    exact, hashed = zip(*map(defined, screens), strict=True)

    assert columns(f[f < coder.first_slot].tolist() for f in found) == columns(exact)
    for indices, triples in zip(found, hashed, strict=True):
        slots = sorted(indices[indices >= coder.first_slot] - coder.first_slot)
        assert slots == sorted({slot(coder, *triple) for triple in triples})
        assert 0 <= indices.min() <= indices.max() < coder.n_features

    raw = compiled_features(features.Cells(screens[0].shape[2]), screens)
    for indices, screen in zip(raw, screens, strict=True):
        assert indices.tolist() == [*np.flatnonzero(screen), screen.size]


def test_triples_share_slots_no_more_than_by_chance():
    coder = features.Relations(10)
    triples = set().union(*(defined(screen)[1] for screen in screens_of("seaquest")))
    expected = features.SLOTS * (1 - np.exp(-len(triples) / features.SLOTS))
    assert len(triples) > 3000
    assert len({slot(coder, *triple) for triple in triples}) > 0.98 * expected


def test_each_episode_counts_once_in_the_part_where_it_ends():
    returns, lengths = np.array([1.0, 9, 4, 7]), np.array([1, 9, 15, 6])
    found = simulate.mean_returns(returns, lengths, np.array([10, 20, 30]))
    np.testing.assert_array_equal(found, [5, np.nan, 4])


def played(run, **changes):
    study = load("")
    cell = study.arms(study.Settings())["true_online_sarsa"] | {"algorithm": "", "rate": 0.3}
    cell |= {"game": "breakout", "frames": 2000, "points": 2} | changes
    return simulate.run(Seed(1001, False, run), **cell)


@pytest.mark.parametrize("game", GAMES)
def test_the_seed_decides_a_run(game):
    frames = 5200 if game == "freeway" else 2000
    cell = {"game": game, "frames": frames, "exploration_frames": 500}
    first, again, other = (played(run, **cell)["curve"].tolist() for run in (0, 0, 1))
    assert first == again != other


def test_a_run_that_diverges_scores_nothing_from_then_on():
    result = played(0, rate=100)
    assert result["diverged"]
    assert result["return"] == 0


def test_the_committed_config_is_the_one_that_the_report_is_shown_for():
    default, committed = (
        yaml.safe_load((EXAMPLE / f"config/{name}.yaml").read_text())["minatar"]
        for name in ("config", "committed")
    )
    settings = load("").Settings
    assert settings(**default | committed) == settings()


def test_the_preview_runs_in_a_copy_of_the_folder(tmp_path):
    for folder in "config", "studies":
        shutil.copytree(EXAMPLE / folder, tmp_path / folder)
    command = [SWIFTGQ, "-c1", "--configfile", "config/quick.yaml", "--config", "seed=1001"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    scores = pd.read_csv(tmp_path / "preview/minatar_scores.csv")
    assert scores.groupby("game")["algorithm"].nunique().to_dict() == dict.fromkeys(GAMES, 4)
    assert "swift_sarsa" in set(scores["algorithm"])
    assert (scores[["runs", "frames"]] == [2, 5200]).all(axis=None)
    assert (scores["return"] >= 0).all()
    assert (scores["seconds"] > 0).all()
    assert "minatar_curves.png" in (tmp_path / "preview/README.md").read_text("utf-8")
