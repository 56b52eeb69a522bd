"""Swift-Sarsa from Python against the authors' packages, which get the lists that they take."""

from functools import partial

import ale_py
import gymnasium
import minatar
import numpy as np
from common import show
from rivals import (
    our_control,
    our_prediction,
    their_control,
    their_prediction,
    their_sarsa,
    their_td,
)

from swiftgq import SwiftSarsa

RATES = {"gamma": 0.98, "lambda_": 0.9, "meta_step_size": 1e-3, "max_step_size": 0.5}
RATES |= {"step_size_decay": 0.999, "min_step_size": np.exp(-15)}
ROUNDS = 5
BINS = 8


def _compare(timers, forms, steps, warm):
    """Each timer's median seconds a step, given its own form of the features. After `warm` steps
    they take turns on fresh ones."""
    edges, times = [0, *np.linspace(warm, len(steps), ROUNDS + 1).astype(int)], []
    for part in map(slice, edges, edges[1:]):
        given = ([(form(x), reward, action) for x, reward, action in steps[part]] for form in forms)
        times.append([timer(its) for timer, its in zip(timers, given, strict=True)])
    return np.median(times[1:], axis=0)


def _row(name, times, *others):
    theirs, ours, *more = times
    ratios = {f"× given {other}": theirs / time for other, time in zip(others, more, strict=True)}
    found = {"Ours, µs": 1e6 * ours, "Authors', µs": 1e6 * theirs, "× authors'": theirs / ours}
    return {"Stream": name} | found | ratios


def _same(features):
    return features


def dense():
    """Prediction from dense vectors that drift."""
    rows, rng = [], np.random.default_rng(0)
    for n in 4, 48, 64, 256, 1024, 65_536:
        length = min(20_000, 20_000_000 // n)
        phases = rng.uniform(0, 7, n) + rng.normal(0, 0.1, (length, n)).cumsum(0)
        steps = [(x, float(x[0] > 0.9), 0) for x in np.sin(phases) / 2 + 0.51]
        agents = [SwiftSarsa(n, 1, initial_step_size=0.1 / n, **RATES) for _ in range(2)]
        timers = [partial(their_prediction, their_td(agents[0], dense=True))]
        timers += [partial(our_prediction, agent) for agent in agents]
        forms = np.ndarray.tolist, _same, np.ndarray.tolist
        rows.append(_row(f"{n:,} features", _compare(timers, forms, steps, length // 6), "lists"))
    show("Dense prediction, against SwiftTD's dense class", rows)


def _atari(game, length):
    """Random play. Each of the 105×80×3 pixels is one-hot over its bins."""
    gymnasium.register_envs(ale_py)
    env, rng = gymnasium.make(f"ALE/{game}-v5", full_action_space=True), np.random.default_rng(0)
    env.reset(seed=0)
    for action in rng.integers(18, size=length).tolist():
        frame, reward, *ended, _ = env.step(action)
        pixels = frame[::2, ::2].ravel()
        yield (
            np.arange(len(pixels)) * BINS + pixels // (256 // BINS),
            float(np.sign(reward)),
            action,
        )
        if any(ended):
            env.reset()


def _minatar(game, length):
    env, rng = minatar.Environment(game), np.random.default_rng(0)
    env.seed(0)
    for action in rng.integers(6, size=length).tolist():
        reward, ended = env.act(action)
        yield np.flatnonzero(env.state()), float(reward), action
        if ended:
            env.reset()


def _game(name, steps, n_features, n_actions):
    def mask(indices):
        return np.bincount(indices, minlength=n_features) > 0

    alpha = 0.1 / len(steps[0][0])
    agents = [SwiftSarsa(n_features, n_actions, initial_step_size=alpha, **RATES) for _ in range(3)]
    if n_actions == 1:
        theirs, ours = partial(their_prediction, their_td(agents[0], dense=False)), our_prediction
    else:
        theirs, ours = partial(their_control, their_sarsa(agents[0]), RATES["gamma"]), our_control
    timers = theirs, *(partial(ours, agent) for agent in agents)
    steps = [(x, reward, action % n_actions) for x, reward, action in steps]
    times = _compare(timers, (np.ndarray.tolist, _same, mask, np.ndarray.tolist), steps, 150)
    task = "prediction" if n_actions == 1 else f"{n_actions} actions"
    return _row(f"{name}, {task}", times, "masks", "lists")


def games():
    rows = []
    for game, counts in {"Pong": (1, 18), "Seaquest": (1, 6, 18), "MsPacman": (1, 18)}.items():
        steps = list(_atari(game, 450))
        rows += [_game(game, steps, 105 * 80 * 3 * BINS, n_actions) for n_actions in counts]
    steps = list(_minatar("space_invaders", 20_000))
    rows += [_game("MinAtar Space Invaders", steps, 600, n_actions) for n_actions in (1, 6)]
    show("Games, against the binary classes of SwiftTD and swiftsarsa", rows)


def random_steps(n_features, active, length):
    rng = np.random.default_rng(0)
    return [
        (np.sort(rng.choice(n_features, active, replace=False)), float(t % 60 == 0), action)
        for t, action in enumerate(rng.integers(4, size=length).tolist())
    ]


def sparse():
    """`action_values` and `learn`, with four actions and features that are drawn at each step."""
    rows = []
    for n, active, length in (60_000, 3000, 700), (10**6, 10, 20_000), (1000, 10, 20_000):
        for binary in True, False:
            values = np.ones(active) if binary else np.linspace(0.5, 1.5, active)
            agents = [SwiftSarsa(n, 4, initial_step_size=1e-5, **RATES) for _ in range(2)]
            timers = [partial(their_control, their_sarsa(agents[0], binary), RATES["gamma"])]
            timers += [partial(our_control, agent) for agent in agents]
            forms = (np.ndarray.tolist, _same, np.ndarray.tolist) if binary else _with(values)
            times = _compare(timers, forms, random_steps(n, active, length), 420)
            rows.append(
                _row(f"{active:,} of {n:,}, {'binary' if binary else 'real'}", times, "lists")
            )
    show("Random sparse features, against swiftsarsa", rows)


def _with(values):
    return (
        lambda indices: list(zip(indices.tolist(), values.tolist(), strict=True)),
        lambda indices: (indices, values),
        lambda indices: (indices.tolist(), values.tolist()),
    )
