"""Swift-Sarsa and True Online Sarsa(λ) with no settings: safe in any units, after any start."""

import copy

import numpy as np
import pytest
from literal import LiteralDefaults
from scipy.signal import lfilter
from test_swift_sarsa import stream

from swiftgq import CartPole, SwiftSarsa, TileCoder, TrueOnlineSarsa, train


def sized(steps, size):
    """The stream, with the features of step t multiplied by size(t)."""
    return [(i, reward, action, phi * size(t)) for t, (i, reward, action, phi) in enumerate(steps)]


def predictions(agent, steps):
    return np.array([agent.learn(*step).prediction for step in steps])


SIZES = {
    "plain": lambda t: 1,
    "large": lambda t: 1e4,
    "small": lambda t: 1e-2,
    "huge first": lambda t: 1e6 if t == 0 else 1,
    "tiny first": lambda t: 1e-6 if t < 4 else 1,
    "growing": lambda t: 1 + t // 700,
}


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(("real", "lambda_"), [(False, 0.9), (True, 0.99)])
def test_the_kernel_follows_a_transcription_of_the_defaults(size, real, lambda_):
    steps = sized(stream(3000, 60, 2, 0.1, real=real), SIZES[size])
    steps[0] = steps[0][0], 0, *steps[0][2:]  # a first reward means nothing
    steps[2000] = steps[2000][0], 30, *steps[2000][2:]
    ours, literal = (k(60, 2, gamma=0.98, lambda_=lambda_) for k in (SwiftSarsa, LiteralDefaults))
    for step in steps:
        ours.learn(*step)
        literal.learn(*step)
    np.testing.assert_allclose(ours.weights, literal.w, atol=1e-3 * abs(literal.w).max())
    np.testing.assert_allclose(ours.step_sizes, np.exp(literal.beta), rtol=1e-2)
    assert ours.bounded_steps == literal.bounded_steps > 0


@pytest.mark.parametrize("unit", [2.0**-30, 1e-3, 1e4, 2.0**30])
def test_the_unit_of_the_reward_changes_nothing(unit):
    steps, plain, scaled = list(stream(3000, 60, 2, 0.1)), SwiftSarsa(60, 2), SwiftSarsa(60, 2)
    expected = predictions(plain, steps)
    found = predictions(scaled, [(i, unit * reward, *rest) for i, reward, *rest in steps])
    np.testing.assert_allclose(found / unit, expected, atol=1e-3 * abs(expected).max())
    np.testing.assert_allclose(scaled.step_sizes, plain.step_sizes, rtol=1e-2)


def test_the_unit_of_the_features_changes_nothing():
    steps = list(stream(3000, 60, 2, 0.2))
    expected = predictions(SwiftSarsa(60, 2), steps)
    found = predictions(SwiftSarsa(60, 2), sized(steps, SIZES["large"]))
    np.testing.assert_allclose(found, expected, atol=1e-3 * abs(expected).max())


@pytest.mark.parametrize("kind", [SwiftSarsa, TrueOnlineSarsa])
@pytest.mark.parametrize(
    "start",
    [
        [([], [])] * 50,
        [([0, 1], [1, 1])] * 20,
        [(range(100), [1e6] * 100)],
        [(range(100), [1e-6] * 100)] * 3,
    ],
    ids=["empty", "sparse", "huge", "tiny"],
)
def test_an_unusual_start_is_forgotten(kind, start):
    def error(start):
        agent, rng = kind(100, 1, gamma=0), np.random.default_rng(0)
        for indices, values in start:
            agent.learn(np.array(indices, int), 0, 0, np.array(values, float))
        true, reward, errors = rng.normal(size=100), 0.0, []
        for _ in range(3000):
            active = rng.choice(100, 45, replace=False)
            prediction = agent.learn(active, reward, 0).prediction
            reward = true[active].sum() + 3 * rng.normal()
            errors.append(prediction - true[active].sum())
        return np.std(errors[1000:])

    assert error(start) < 1.2 * error([])


def test_a_given_step_size_stays_whatever_the_features():
    agent = SwiftSarsa(60, 2, initial_step_size=1e-4, meta_step_size=0)
    predictions(agent, sized(stream(3000, 60, 2, 0.2), SIZES["growing"]))
    np.testing.assert_allclose(agent.step_sizes, 1e-4, rtol=1e-6)


def test_a_copy_goes_on_bit_for_bit_across_a_change_of_size():
    steps, agent = sized(stream(2500, 60, 2, 0.1, real=True), SIZES["growing"]), SwiftSarsa(60, 2)
    predictions(agent, steps[:1024])
    twin = copy.deepcopy(agent)
    assert (predictions(twin, steps[1024:]) == predictions(agent, steps[1024:])).all()


def test_the_floor_stays_far_below_the_step_size_of_a_million_active_features():
    agent, everything = SwiftSarsa(10**6, 1, gamma=0), np.ones(10**6, bool)
    for _ in range(3):
        agent.learn(everything, 1, 0)
    assert agent.step_sizes.sum() == pytest.approx(0.1, rel=0.01)


@pytest.mark.parametrize(("gamma", "spike"), [(0.95, 0), (0.99, 0), (0.95, 1e5)])
def test_a_raw_sensor_is_predicted_as_well_as_by_a_fixed_step_size(gamma, spike):
    rng, rows = np.random.default_rng(1), 30_000
    phase = np.cumsum(0.02 + 0.004 * rng.standard_normal(rows))
    joints = np.column_stack([np.sin(phase), np.cos(phase)]) + 0.1 * rng.standard_normal((rows, 2))
    light = 500 + 400 * np.sin(phase) + 10 * rng.standard_normal(rows)
    light[5000] += spike
    returns = lfilter([1], [1, -gamma], light[:0:-1])[::-1]
    coder = TileCoder([-1.5, -1.5], [1.5, 1.5], tiles=6, n_tilings=16)
    steps = [(coder(point), reward, 0) for point, reward in zip(joints, light, strict=True)]
    swift, fixed = (
        np.std(
            (predictions(kind(coder.n_features, 1, gamma=gamma), steps)[:-1] - returns)[-9000:-999]
        )
        for kind in (SwiftSarsa, TrueOnlineSarsa)
    )
    assert swift < 1.2 * fixed


@pytest.mark.parametrize("settings", [{"lambda_": 0.99}, {"gamma": 1}], ids=str)
def test_long_traces_balance_the_pole(settings):
    late = []
    for seed in range(4):
        task = CartPole()
        coder = task.tile_coder()
        agent = SwiftSarsa(coder.n_features, task.n_actions, **settings)
        episodes = train(agent, task, coder, steps=100_000, seed=seed, progress=False)
        late.append(episodes["return"][episodes["step"] > 75_000].mean())
    assert np.mean(late) > 380


def test_distractors_get_smaller_step_sizes_than_a_cue():
    agent, rng, reward = SwiftSarsa(200, 1, gamma=0), np.random.default_rng(0), 0.0
    for _ in range(20_000):
        active = rng.random(200) < 0.1
        agent.learn(active, reward, 0)
        reward = 1000 * (active[0] + 0.1 * rng.normal())
    (step_sizes,) = agent.step_sizes
    assert step_sizes[0] > 3 * np.median(step_sizes[1:])
