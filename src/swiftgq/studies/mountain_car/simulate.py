"""One run of GQ(σ,λ) control on Mountain Car: ε-greedy behaviour, greedy target."""

import math
from functools import cache
from typing import Any

import numpy as np

from swiftgq.algorithms.gq import DIVERGED, Features, GQState, flush, learn, new_gq_state, value
from swiftgq.algorithms.policies import best_of, epsilon_greedy_action
from swiftgq.compiled import inline, kernel, step
from swiftgq.environments.mountain_car import HIGH, LOW, N_ACTIONS, move, start
from swiftgq.environments.tiles import find_tiles, hash_tiles, new_tiling
from swiftgq.seeds import Seed

TILINGS = 8
HASHED_TILES = 8  # a side of the grid that is hashed, whatever the number of features
_ONES = (1.0,) * TILINGS  # a tuple's length is a constant, so the loops over it unroll


@cache
def feature_table(n_features: int, hashed: bool) -> np.ndarray:
    """The active features, by (position, velocity, action, tiling).

    The tilings' edges cut the state space into a fine grid, and within one of its squares no tile
    changes. So the tile coder runs once for each square, and not at every step.
    """
    tiles = HASHED_TILES if hashed else math.isqrt(n_features // (TILINGS * N_ACTIONS)) - 1
    low, high, side = np.array(LOW), np.array(HIGH), tiles * TILINGS + 1
    centres = low + (np.indices((side, side)).reshape(2, -1).T + 0.5) / (side - 1) * (high - low)
    found = np.empty((side * side, TILINGS), np.int64)
    find_tiles(new_tiling(low, high, np.full(2, tiles), TILINGS), centres.copy("C"), found)
    numbers = found.reshape(side, side, 1, TILINGS) * N_ACTIONS + np.arange(N_ACTIONS)[:, None]
    if hashed:
        hash_tiles(numbers.reshape(-1), n_features)
    return numbers.astype(np.uint16)


@inline
def square_of(table: np.ndarray, car: tuple[float, float]) -> tuple[np.uint32, np.uint32]:
    squares = len(table) - 1
    row = np.uint32((car[0] - LOW[0]) * (squares / (HIGH[0] - LOW[0])))
    return row, np.uint32((car[1] - LOW[1]) * (squares / (HIGH[1] - LOW[1])))


@inline
def of_action(active: np.ndarray, action: int) -> Features:
    return active[action], _ONES


@inline
def evaluate(state: GQState, active: np.ndarray) -> tuple[float, float, float]:
    return (
        value(state, of_action(active, 0)),
        value(state, of_action(active, 1)),
        value(state, of_action(active, 2)),
    )


@inline
def greedy_features(active: np.ndarray, values: tuple[float, ...], space: Features) -> Features:
    """φ̄′, the mean features of the best actions, written into `space`."""
    (best, ties), (indices, shares), n = best_of(values), space, 0
    for action in range(N_ACTIONS):
        if values[action] == best:
            for feature in active[action]:
                indices[n], shares[n] = feature, 1 / ties
                n += 1
    return indices, shares[:n]


_learn_rarely = step(learn.py_func)  # a call, which keeps the usual step's code short


@kernel
def drive(
    state: GQState,
    table: np.ndarray,
    space: Features,
    rngs: tuple[np.random.Generator, ...],
    sigma: float,
    sigma_spread: float,
    exploration_rate: float,
    step_limit: int,
    lengths: np.ndarray,
) -> bool:
    """Write each episode's length, and return whether the run diverged."""
    starts, choices, noise = rngs
    nothing = space[0], space[1][:0]
    for episode in range(len(lengths)):
        car, steps, done = start(starts), 0, False
        active = table[square_of(table, car)]
        values = evaluate(state, active)
        action = epsilon_greedy_action(values, exploration_rate, choices.random())
        while not done and steps < step_limit:
            phi = of_action(active, action)
            car, done = move(car, action)
            steps += 1
            active = table[square_of(table, car)]
            values = evaluate(state, active)
            action = epsilon_greedy_action(values, exploration_rate, choices.random())
            next_phi, (best, ties) = of_action(active, action), best_of(values)
            if done:
                error = _learn_rarely(state, phi, -1.0, nothing, nothing, 0.0, 0.0, sigma)
            elif ties == 1 and values[action] == best:  # φ̄′ = φ′, so every σ acts like σ = 1
                error = learn(state, phi, -1.0, next_phi, nothing, best, best, 1.0)
            else:
                drawn = min(max(sigma + sigma_spread * noise.standard_normal(), 0.0), 1.0)
                greedy = greedy_features(active, values, space)
                error = _learn_rarely(
                    state, phi, -1.0, next_phi, greedy, values[action], best, drawn
                )
            if not abs(error) <= DIVERGED:
                return True
        flush(state, 0.0)
        lengths[episode] = steps
    return False


def run(
    seed: Seed,
    *,
    n_features: int,
    hashed: bool,
    episodes: int,
    step_limit: int,
    gamma: float,
    lambda_: float,
    alpha: float,
    step_size_ratio: float,
    sigma: float,
    sigma_spread: float,
    exploration_rate: float,
) -> dict[str, Any]:
    """The episodes that a diverged run did not finish count as `step_limit` steps."""
    beta = alpha * step_size_ratio
    state = new_gq_state(np.zeros(n_features), gamma=gamma, lambda_=lambda_, alpha=alpha, beta=beta)
    lengths = np.full(episodes, step_limit, np.int16)
    rngs = tuple(seed.generator(stream) for stream in range(3))
    most = N_ACTIONS * TILINGS
    space = np.empty(most, np.uint16), np.empty(most)
    table = feature_table(n_features, hashed)
    diverged = drive(
        state, table, space, rngs, sigma, sigma_spread, exploration_rate, step_limit, lengths
    )
    return {"returns": -lengths, "diverged": diverged}
