# /// script
# requires-python = ">=3.11"
# dependencies = ["gymnax==0.0.9", "jax==0.10.2", "six"]
# ///
"""Tile-coded Sarsa(λ) and Swift-Sarsa as one `jax.vmap` over `lax.scan` on gymnax, in float32.

For each line of JSON on stdin, it runs that sweep and prints its seconds and its late mean return.
"""

import json
import os
import sys
import time
from functools import cache

import gymnax
import jax
import jax.numpy as jnp
import numpy as np

TILINGS, GAMMA, LAMBDA, EXPLORATION = 8, 0.99, 0.9, 0.05
THETA, ETA, ETA_MIN, DECAY = 1e-3, 0.1, np.exp(-15), 0.999


def tile_coder(low, high, tiles):
    low, high, powers = np.array(low), np.array(high), (tiles + 1) ** np.arange(len(low) + 1)
    shifts = np.outer(np.arange(TILINGS), 2 * np.arange(len(low)) + 1) % TILINGS / TILINGS

    def coder(point):
        cells = ((point.clip(low, high) - low) * (tiles / (high - low)) + shifts).astype(int)
        return (cells * powers[:-1]).sum(1) + np.arange(TILINGS) * powers[-1]

    return coder, TILINGS * powers[-1]


# A learner is a dict of flat arrays, by action and feature. `update` takes the TD error of the step
# before, the decay of the traces, and the indices that are active now.


def new_sarsa(size, alpha):
    return {"w": jnp.zeros(size), "z": jnp.zeros(size)}


def update_sarsa(s, error, decay, active, alpha):
    w = s["w"] + alpha * error * s["z"]
    return {"w": w, "z": (decay * s["z"]).at[active].add(1, **_SURE)}


def new_swift_sarsa(size, alpha):
    zeros = {name: jnp.zeros(size) for name in ("w", "z", "z_delta", "z_bar", "p", "h", "h_temp")}
    return zeros | {"alpha": jnp.full(size, alpha), "v_delta": jnp.zeros(())}


def update_swift_sarsa(s, error, decay, active, _):
    correction = s["z_delta"] * s["v_delta"]
    delta_w = error * s["z"] - correction
    push = THETA * (error - s["v_delta"]) * s["p"]
    alpha = (s["alpha"] * jnp.exp(push / s["alpha"])).clip(ETA_MIN, ETA)
    h = s["h_temp"] + error * s["z_bar"] - correction
    z, p, z_bar = decay * s["z"], decay * s["p"], decay * s["z_bar"]

    def put(array, values):
        return array.at[active].set(values, **_SURE)

    tau, b, h_old = alpha[active].sum(), z[active].sum(), s["h"][active]
    free, z_delta = tau <= ETA, jnp.minimum(1, ETA / tau) * alpha[active]
    new_z = z[active] + z_delta * (1 - b)
    return {
        "w": s["w"] + delta_w,
        "z": put(z, new_z),
        "z_delta": put(jnp.zeros_like(z), z_delta),
        "z_bar": put(z_bar, free * (z_bar[active] + z_delta * (1 - b - z_bar[active]))),
        "p": put(p, p[active] + h_old),
        "h": put(h, free * h[active]),
        "h_temp": put(h, free * (h[active] * (1 - z_delta) - h_old * (new_z - z_delta))),
        "alpha": put(alpha, alpha[active] * jnp.where(free, 1, DECAY)),
        "v_delta": delta_w[active].sum(),
    }


_SURE = {"unique_indices": True, "indices_are_sorted": True, "mode": "promise_in_bounds"}
LEARNERS = {"Sarsa": (new_sarsa, update_sarsa), "SwiftSarsa": (new_swift_sarsa, update_swift_sarsa)}


@cache
def sweep(algorithm, task, low, high, tiles, alpha, steps):
    (env, params), (coder, n) = gymnax.make(task), tile_coder(low, high, tiles)
    (new, update), m = LEARNERS[algorithm], env.num_actions

    def step(carry, draws):
        (learner, state, observation, reward, ended, v_old), (key, uniform, other) = carry, draws
        features = coder(observation)
        values = learner["w"].reshape(m, n)[:, features].sum(1)
        action = jnp.where(uniform < EXPLORATION, other, values.argmax())
        gamma = jnp.where(ended, 0, GAMMA)
        error = reward + gamma * values[action] - v_old
        learner = update(learner, error, gamma * LAMBDA, action * n + features, alpha)
        observation, state, reward, ended, _ = env.step(key, state, action, params)
        return (learner, state, observation, reward, ended, values[action]), (reward, ended)

    def run(key):
        keys = jax.random.split(key, 4)
        draws = (  # all at once, which is quicker than in the loop
            jax.random.split(keys[0], steps),
            jax.random.uniform(keys[1], (steps,)),
            jax.random.randint(keys[2], (steps,), 0, m),
        )
        observation, state = env.reset(keys[3], params)
        first = new(m * n, alpha), state, observation, 0.0, True, 0.0
        rewards, ends = jax.lax.scan(step, first, draws)[1]
        return rewards[-steps // 4 :].sum() / ends[-steps // 4 :].sum()

    return jax.jit(jax.vmap(run))


os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # on more cores, JAX's threads only spin
for line in sys.stdin:
    runs, *settings = (tuple(x) if isinstance(x, list) else x for x in json.loads(line))
    start = time.perf_counter()
    returns = sweep(*settings)(jax.random.split(jax.random.key(0), runs)).block_until_ready()
    print(json.dumps([time.perf_counter() - start, float(returns.mean())]), flush=True)
