"""The environments and the tile coder."""

import copy
import pickle
from itertools import product

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from swiftgq import (
    Acrobot,
    CartPole,
    MountainCar,
    OperantConditioning,
    Sarsa,
    SwiftSarsa,
    TileCoder,
)
from swiftgq.gym import OperantConditioningEnv


def live(policy, steps, **sizes):
    env = OperantConditioningEnv(**sizes)
    observations, rewards = [env.reset(seed=0)[0]], [0.0]
    for _ in range(steps):
        observation, reward, *_ = env.step(policy(observations[-1]))
        observations.append(observation)
        rewards.append(reward)
    return np.array(observations), np.array(rewards)


def test_a_random_policy_earns_a_240th():
    rng = np.random.default_rng(0)
    _, rewards = live(lambda _: rng.integers(4), 300_000, n_features=3)
    assert rewards.mean() == pytest.approx(1 / 240, rel=0.08)  # three standard errors


@pytest.mark.parametrize(("cues", "bits"), [(2, 2), (1, 1), (3, 5)])
def test_the_best_policy_earns_a_60th_on_schedule(cues, bits):
    sizes = {"n_features": 8, "n_cues": cues, "n_action_bits": bits}
    observations, rewards = live(lambda x: 1 << int(x[:cues].argmax()), 60_000, **sizes)
    shown, paid = np.flatnonzero(observations[:, :cues].any(1)), np.flatnonzero(rewards)
    assert rewards.mean() == pytest.approx(1 / 60, rel=0.01)
    assert set(np.diff(shown)) == set(range(50, 71))
    assert set(paid - shown[: len(paid)]) == {4, 5, 6}
    assert observations[:, :cues].sum(1).max() == 1
    assert observations[shown, :cues].mean(0) == pytest.approx(1 / cues, abs=0.05)


def test_an_action_with_further_bits_earns_nothing():
    assert not live(lambda _: 3, 2000, n_features=3)[1].any()


def test_distractors_are_independent_coins():
    coins = live(lambda _: 0, 1500, n_features=2002)[0][:, 2:].astype(float)
    mean = coins.mean()
    assert coins[:20].mean() == pytest.approx(0.05, abs=0.004)
    assert stats.chisquare(coins.sum(0)).pvalue > 1e-3
    for lag in 1, 8, 64:
        assert (coins[:, lag:] * coins[:, :-lag]).mean() == pytest.approx(mean**2, rel=0.05)
    assert (coins[1:] * coins[:-1]).mean() == pytest.approx(mean**2, rel=0.05)
    assert np.diff(coins.sum(1)).var() / 2 == pytest.approx(2000 * mean * (1 - mean), rel=0.15)


def test_the_density_walks_within_its_limits():
    env, densities = OperantConditioningEnv(3), []
    env.reset(seed=1)
    for _ in range(300_000):
        env.step(0)
        densities.append(env.task._signals.scalars["density"][0])
    assert np.diff(densities).std() == pytest.approx(1e-4, rel=0.02)
    assert 0.01 <= min(densities) < max(densities) <= 0.1
    assert {min(densities), max(densities)} & {0.01, 0.1}


def test_the_gymnasium_environment_is_valid():
    env = gymnasium.make("swiftgq/OperantConditioning-v0", n_features=100)
    check_env(env.unwrapped)
    observation, info = env.reset(seed=3)
    assert list(info["active"]) == list(np.flatnonzero(observation))
    with pytest.raises(ValueError, match="action"):
        env.step(4)


@pytest.mark.parametrize(
    ("task", "name", "policy"),
    [
        (MountainCar(), "MountainCar-v0", lambda x: 2 * (x[1] >= 0)),
        (CartPole(), "CartPole-v1", lambda x: x[2] + 0.3 * x[3] > 0),
        (Acrobot(), "Acrobot-v1", lambda x: 2 * (x[5] >= 0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_task_matches_gymnasium_step_for_step(task, name, policy):
    peer, rng, endings = gymnasium.make(name), np.random.default_rng(0), 0
    assert (task.n_actions, task.step_limit) == (peer.action_space.n, peer.spec.max_episode_steps)
    for episode in range(30):
        (seen, _), (ours, _), ended = peer.reset(seed=episode), task.reset(seed=episode), False
        while not ended:
            assert ours == pytest.approx(seen, abs=1e-5)
            peer.unwrapped.state = np.array(getattr(task, "joints", ours))
            action = int(rng.integers(task.n_actions) if rng.random() < 0.3 else policy(seen))
            (seen, *outcome, _), (ours, *our_outcome, _) = peer.step(action), task.step(action)
            state = getattr(task, "joints", ours)
            assert our_outcome == outcome
            assert state == pytest.approx(peer.unwrapped.state, abs=1e-10)
            ended, endings = outcome[1] or outcome[2], endings + outcome[1]
    with pytest.raises(RuntimeError, match="call reset"):
        task.step(0)
    assert endings > 5


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_take_the_benchmark(mode):
    name, agent = "swiftgq.gym:swiftgq/OperantConditioning-v0", SwiftSarsa(500, 4)
    envs = gymnasium.make_vec(name, 2, mode, n_features=500, render_mode=None)
    envs.reset(seed=0)
    for _ in range(3):
        observations, *_, infos = envs.step(np.array([1, 2]))
        for observation, active in zip(observations, infos["active"], strict=True):
            assert observation[active].sum() == observation.sum() == len(active)
            assert list(agent.action_values(active)) == list(agent.action_values(observation))
        agent.learn(observations[0], 1, 1)
    envs.close()


@pytest.mark.parametrize("bound", [np.inf, np.finfo("f4").max, 1e308])
def test_a_bound_that_means_none_is_refused_with_its_dimension(bound):
    with pytest.raises(ValueError, match=r"dimension 1 has no usable bounds.*give as low and high"):
        TileCoder([0, -bound], [1, bound])


@pytest.mark.parametrize("point", [[0.1], [0.1, np.nan], [[0.1]], "ab", None])
def test_a_bad_point_is_refused_by_name(point):
    with pytest.raises((TypeError, ValueError), match="point"):
        TileCoder([0, 0], [1, 1])(point)


def test_a_tile_coder_takes_any_numbers_and_can_be_copied():
    coder = TileCoder([0, 0], [4, 4], n_slots=99)
    forms = [1, 2], (1.0, 2), np.float32([1, 2]), np.array([1.0, 9, 2])[::2]
    for twin in copy.deepcopy(coder), pickle.loads(pickle.dumps(coder)):
        assert all(list(twin(form)) == list(coder(np.array([1.0, 2.0]))) for form in forms)


@given(dimensions=st.integers(1, 4), tiles=st.integers(1, 9), n_tilings=st.integers(1, 16))
def test_tiles_are_in_range_and_distinct_at_every_corner(dimensions, tiles, n_tilings):
    coder = TileCoder([-1.2] * dimensions, [0.07] * dimensions, tiles, n_tilings)
    for corner in product([-1.2, 0.07], repeat=dimensions):
        found = coder(corner)
        assert len(set(found)) == n_tilings
        assert 0 <= found.min() <= found.max() < coder.n_features
        assert list(coder(np.multiply(corner, 3))) == list(found)


@pytest.mark.parametrize("n_slots", [None, 2**20])
def test_transposed_cells_differ(n_slots):
    coder = TileCoder([0, 0], [4, 4], 4, n_slots=n_slots)
    assert not set(coder([1.01, 2.01])) & set(coder([2.01, 1.01]))


def test_tilings_are_shifted_by_one_and_three_eighths():
    coder = TileCoder([0, 0], [4, 4], 4)
    for eighth in range(1, 9):
        before, after = (eighth + np.array([-0.5, 0.5])) / 8
        (along,) = np.flatnonzero(coder([before, 0]) != coder([after, 0]))
        (across,) = np.flatnonzero(coder([0, before]) != coder([0, after]))
        assert along == 3 * across % 8 == -eighth % 8


@pytest.mark.parametrize("n_tilings", [3, 5, 8, 12])
def test_every_tiling_adds_resolution_in_every_dimension(n_tilings):
    coder, places = TileCoder(np.zeros(4), np.ones(4), 1, n_tilings), np.linspace(0.001, 0.999, 50)
    for axis in np.eye(4):
        assert len({tuple(coder(x * axis)) for x in places}) == n_tilings


def test_hashing_keeps_every_one_of_many_dimensions():
    coder = TileCoder(np.zeros(70), np.ones(70), 3, n_slots=2**24)
    assert len({index for point in np.eye(70) for index in coder(point)}) == 70 * 8


@pytest.mark.parametrize("name", ["MountainCar", "CartPole", "Acrobot"])
@pytest.mark.filterwarnings("ignore:.*infinity")
def test_a_task_is_a_registered_gymnasium_environment(name):
    env = gymnasium.make(f"swiftgq.gym:swiftgq/{name}-v0")
    check_env(env.unwrapped)
    assert env.spec.max_episode_steps == env.unwrapped.task.step_limit


def test_the_benchmark_stepped_by_hand_shows_features_that_stay_as_they_were():
    task = OperantConditioning(2000)
    first, _ = task.reset(seed=0)
    kept = first[0].tolist()
    assert task.step(0)[0][0].tolist() != kept == first[0].tolist()


@given(seed=st.integers(0, 99), n_tilings=st.integers(1, 9))
def test_groups_are_coders_side_by_side_and_a_batch_is_its_points(seed, n_tilings):
    rng, groups = np.random.default_rng(seed), [(0, 1), (2,), (3, 0)]
    low, tiles, points = -rng.random(4), rng.integers(1, 6, 4), rng.normal(size=(20, 4))
    coder, blocks, first = TileCoder(low, low + 2, tiles, n_tilings, groups=groups), [], 0
    for group in map(list, groups):
        own = TileCoder(low[group], low[group] + 2, tiles[group], n_tilings)
        blocks.append([own(point[group]) + first for point in points])
        first += own.n_features
    assert (coder.n_features, coder.n_active) == (first, 3 * n_tilings)
    assert coder(points).tolist() == np.hstack(blocks).tolist()
    assert coder(points[0]).tolist() == coder(points)[0].tolist()


def test_a_gap_in_a_batch_is_named():
    with pytest.raises(ValueError, match="row 1, column 0"):
        TileCoder([0, 0], [1, 1])([[0, 0], [np.nan, 1]])


def test_a_tile_coder_shows_its_settings_and_is_saved_with_its_agent(tmp_path):
    coder = TileCoder([0, 0, 0], [1, 2, 3], [2, 3, 4], 4, n_slots=500, groups=[(0, 2), 1])
    agent, point = Sarsa(500, 2), [0.3, 1.1, 2.9]
    agent.save(tmp_path / "both.npz", features=coder)
    agent.save(tmp_path / "alone.npz")
    for twin in TileCoder.load(tmp_path / "both.npz"), eval(repr(coder)):
        assert twin.settings == coder.settings
        assert twin(point).tolist() == coder(point).tolist()
    with pytest.raises(ValueError, match="holds no tile coder"):
        TileCoder.load(tmp_path / "alone.npz")
