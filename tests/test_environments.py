"""The environments and the tile coder."""

from itertools import product

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from swiftgq import TileCoder
from swiftgq.environments import mountain_car
from swiftgq.gym import OperantConditioningEnv
from swiftgq.studies.mountain_car.simulate import feature_table, square_of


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
        densities.append(env._benchmark.scalars["density"][0])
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


def test_mountain_car_matches_gymnasium_step_for_step():
    peer, rng = gymnasium.make("MountainCar-v0").unwrapped, np.random.default_rng(0)
    walls = 0
    for episode in range(30):
        peer.reset(seed=episode)
        car, done = tuple(map(float, peer.state)), False
        while not done:
            action = int(rng.integers(3)) if rng.random() < 0.3 else 2 * (car[1] >= 0)
            car, done = mountain_car.move.py_func(car, action)
            assert done == peer.step(action)[2]
            assert car == pytest.approx(tuple(peer.state), abs=1e-12)
            walls += car[0] == -1.2
    assert walls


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


@pytest.mark.parametrize(("n_features", "tiles"), [(96, 1), (512, 3), (1024, 5), (2048, 8)])
def test_mountain_cars_lookup_table_is_the_tile_coder(n_features, tiles):
    low, high = mountain_car.LOW, mountain_car.HIGH
    coder, table = TileCoder(low, high, tiles), feature_table(n_features, False)
    assert table.max() < n_features
    corners = list(product(*zip(low, high, strict=True)))
    for car in [*corners, *np.random.default_rng(0).uniform(low, high, (500, 2))]:
        expected = 3 * coder(car) + np.arange(3)[:, None]
        np.testing.assert_array_equal(table[square_of.py_func(table, car)], expected)
