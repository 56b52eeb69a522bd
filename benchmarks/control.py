"""Small control problems, where the cost of a call matters as much as the kernel."""

from functools import partial

import gymnasium
import numpy as np
from common import in_turns, show
from rivals import their_sarsa
from workloads import CAR_BOX, TILE_RATES, gq_loop, seconds, tile_loop

from swiftgq import MountainCar, SwiftSarsa, TileCoder, epsilon_greedy, train

CODER = TileCoder(*CAR_BOX)


def _agent():
    return SwiftSarsa(CODER.n_features, 3, **TILE_RATES)


def _ours(env, steps):
    return seconds(train, _agent(), env, CODER, steps=steps, seed=0, progress=False) / steps


def _theirs(steps=20_000):
    """swiftsarsa in a Gymnasium loop, helped by our tile coder and policy."""
    agent, env = their_sarsa(_agent()), gymnasium.make("MountainCar-v0")
    rng, gamma = np.random.default_rng(0), TILE_RATES["gamma"]

    def run():
        observation, reward, ended = env.reset(seed=0)[0], 0.0, False
        for _ in range(steps):
            features = CODER(observation).tolist()
            action = epsilon_greedy(np.array(agent.get_action_values(features)), 0.05, rng)
            agent.learn(features, reward, 0.0 if ended else gamma, action)
            observation, reward, terminated, truncated, _ = env.step(action)
            if ended := terminated or truncated:
                observation = env.reset()[0]

    return seconds(run) / steps


def loops():
    timers = _theirs, partial(_ours, MountainCar(), 10**6), partial(_ours, "MountainCar-v0", 20_000)
    theirs, *ours = in_turns(*timers)
    names = "`train` on our Mountain Car, compiled", "`train` on Gymnasium's Mountain Car"
    rows = [
        {"Loop": name, "µs a step": 1e6 * time, "× swiftsarsa in a Gymnasium loop": theirs / time}
        for name, time in zip(names, ours, strict=True)
    ]
    calls = "Tile coder, `action_values`, ε-greedy, `learn`"
    for name, workload, arguments in [
        (f"{calls}: 2 dimensions, 3 actions", tile_loop, {"dimensions": 2, "n_actions": 3}),
        (f"{calls}: 4 dimensions, 6 actions", tile_loop, {"dimensions": 4, "n_actions": 6}),
        ("`GQSigmaLambda.learn`, 8 of 1,000", gq_loop, {}),
    ]:
        (time,) = in_turns(partial(workload, **arguments))
        rows.append({"Loop": name, "µs a step": 1e6 * time})
    show("Control loops with eight tilings", rows)
