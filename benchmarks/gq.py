"""GQ(σ,λ) on Mountain Car, environment included, against plainer ways to run it."""

import gymnasium
import numba
import numpy as np
from common import seconds, show

from swiftgq import TileCoder
from swiftgq.algorithms.policies import epsilon_greedy_action
from swiftgq.environments.mountain_car import HIGH, LOW, move, start
from swiftgq.seeds import Seed
from swiftgq.studies.mountain_car.simulate import feature_table, square_of
from swiftgq.studies.mountain_car.simulate import run as simulate

GAMMA = LAMBDA = 0.99
ALPHA, RATIO, SIGMA, EXPLORATION, LIMIT = 0.001, 2**-6, 0.5, 0.01, 1000
BETA = ALPHA * RATIO


def ours(p, runs=10):
    rates = {"gamma": GAMMA, "lambda_": LAMBDA, "alpha": ALPHA, "step_size_ratio": RATIO}
    task = {"n_features": p, "hashed": False, "episodes": 400, "step_limit": LIMIT}
    policy = {"sigma": SIGMA, "sigma_spread": 0.01, "exploration_rate": EXPLORATION}
    results = (simulate(Seed(0, False, run), **rates, **task, **policy) for run in range(runs))
    return sum(-result["returns"].sum() for result in results)


def numpy_and_gymnasium(p, episodes=8):
    env, rng = gymnasium.make("MountainCar-v0", max_episode_steps=LIMIT), np.random.default_rng(0)
    coder, (theta, omega), steps = TileCoder(LOW, HIGH, 5), np.zeros((2, p)), 0

    def look(observation):
        phis = np.zeros((3, p))
        phis[np.arange(3)[:, None], 3 * coder(observation) + np.arange(3)[:, None]] = 1
        values = phis @ theta
        best = np.flatnonzero(values == values.max())
        action = rng.integers(3) if rng.random() < EXPLORATION else best[rng.integers(len(best))]
        return action, phis[action], phis[best].mean(0)

    for episode in range(episodes):
        (action, phi, _), e, over = look(env.reset(seed=episode)[0]), np.zeros(p), False
        while not over:
            observation, reward, done, cut, _ = env.step(action)
            action, following, expected = look(observation)
            sigma, gamma = np.clip(rng.normal(SIGMA, 0.01), 0, 1), GAMMA * (not done)
            mixed = sigma * following + (1 - sigma) * expected
            e = GAMMA * LAMBDA * e + phi
            delta = reward + gamma * theta @ mixed - theta @ phi
            theta += ALPHA * (delta * e - gamma * (mixed - LAMBDA * following) * (e @ omega))
            omega += BETA * (delta * e - phi * (omega @ phi))
            phi, over, steps = following, done or cut, steps + 1
    return steps


@numba.njit(fastmath=True)
def _dense(table, theta, omega, e, values, rng, episodes):
    """Sparse features, and one fused, vectorised pass over the weights a step."""
    steps = 0
    for _ in range(episodes):
        car, action = start(rng), 1
        row, column = square_of(table, car)
        e[:] = 0
        for _ in range(LIMIT):
            delta, omega_phi = -1.0, 0.0
            was = row, column, action
            for t in range(8):
                i = table[row, column, action, t]
                e[i] += 1
                delta -= theta[i]
                omega_phi += omega[i]
            car, done = move(car, action)
            row, column = square_of(table, car)
            best = 0
            for a in range(3):
                value = 0.0
                for t in range(8):
                    value += theta[table[row, column, a, t]]
                values[a] = value
                best = a if value > values[best] else best
            action = epsilon_greedy_action(values, EXPLORATION, rng.random())
            sigma, gamma = SIGMA + 0.01 * rng.standard_normal(), GAMMA * (not done)
            delta += gamma * (sigma * values[action] + (1 - sigma) * values[best])
            e_omega = 0.0
            for i in range(len(e)):
                e_omega += e[i] * omega[i]
                theta[i] += ALPHA * delta * e[i]
                omega[i] += BETA * delta * e[i]
                e[i] *= GAMMA * LAMBDA
            for t in range(8):
                theta[table[row, column, action, t]] -= ALPHA * gamma * e_omega * (sigma - LAMBDA)
                theta[table[row, column, best, t]] -= ALPHA * gamma * e_omega * (1 - sigma)
                omega[table[was[0], was[1], was[2], t]] -= BETA * omega_phi
            steps += 1
            if done:
                break
    return steps


def compiled_dense(p, runs=3):
    table, rng = feature_table(p, False), np.random.default_rng(0)
    return sum(_dense(table, *np.zeros((3, p)), np.zeros(3), rng, 400) for _ in range(runs))


def mountain_car():
    """Nanoseconds a step, as the median of five rounds that take turns."""
    methods = {
        (method, p): [] for p in (512, 1024, 2048, 8192) for method in (ours, compiled_dense)
    }
    methods[numpy_and_gymnasium, 1024] = []
    for _ in range(6):
        for (method, p), times in methods.items():
            steps = []
            times.append(seconds(lambda: steps.append(method(p))) / steps[0])  # noqa: B023
    time = {key: np.median(times[1:]) for key, times in methods.items()}  # the first compiles
    rows = [
        {
            "p": p,
            "Ours, ns a step": 1e9 * time[ours, p],
            "× compiled dense": time[compiled_dense, p] / time[ours, p],
            "× NumPy and Gymnasium": time[numpy_and_gymnasium, p] / time[ours, p]
            if p == 1024
            else "",
        }
        for method, p in time
        if method is ours
    ]
    show("GQ(σ,λ) on Mountain Car", rows)
