"""The operant conditioning benchmark (arXiv:2507.19539, Section 3).

The first `n_cues` of `n_features` binary features are cues and the rest are distractors. Cue i pays
1, after a delay, for the action with only bit i set: action 2**i. What is observed does not depend
on the actions taken.
"""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from swiftgq._support.checks import whole_number
from swiftgq.environments.task import Task
from swiftgq.features.vector import Features
from swiftgq.jit import inline, kernel
from swiftgq.jit.classes import compiled
from swiftgq.jit.simd.lanes import WIDTH, Lanes, lane, running_sum, to_float, to_int
from swiftgq.jit.simd.maths import log
from swiftgq.jit.simd.memory import aligned_zeros, load, store

if TYPE_CHECKING:
    from gymnasium import spaces

DELAYS = (4, 6)  # from cue to reward, inclusive
INTERVALS = (50, 70)  # from cue to cue, inclusive
START_DENSITY, DENSITY_STEP, MIN_DENSITY, MAX_DENSITY = 0.05, 1e-4, 0.01, 0.1  # μ
_DRAWS = 64  # gaps drawn at once
_RESTART = -1  # in place of an action

_SCALARS = np.dtype(
    [
        ("n_features", "i8"),
        ("n_cues", "i8"),
        ("density", "f8"),
        ("until_cue", "i8"),
        ("until_reward", "i8"),
        ("cue", "i8"),  # the cue now showing, or −1
        ("earned", "i8"),
    ]
)


class _Signals(NamedTuple):
    scalars: np.ndarray
    noise: np.ndarray  # xoshiro128+ generators, for the distractors
    active: np.ndarray  # the latest observation, and room to overrun it


@compiled
class OperantConditioning(Task):
    """The benchmark. It has no episodes, and its observations are features: (indices, None)."""

    continuing = True
    start_density = START_DENSITY  # of the distractors
    best_reward = 2 / sum(INTERVALS)  # what the best policy earns a step

    def __init__(self, n_features: int = 60_000, n_cues: int = 2, n_action_bits: int = 2) -> None:
        n_action_bits = whole_number("n_action_bits", n_action_bits, 1, 30)
        n_features = whole_number("n_features", n_features, n_action_bits + 1, 2**30)
        self.n_actions = 2**n_action_bits
        scalars = np.zeros(1, _SCALARS)
        scalars["n_features"] = n_features
        scalars["n_cues"] = whole_number("n_cues", n_cues, 1, n_action_bits)
        active = aligned_zeros((n_features + 2 * _DRAWS,), np.int32)
        self._signals = _Signals(scalars, aligned_zeros((4 * _DRAWS,), np.int32), active)

    @property
    def n_features(self) -> int:
        return int(self._signals.scalars["n_features"][0])

    @property
    def random_reward(self) -> float:
        """What a uniformly random policy earns a step."""
        return self.best_reward / self.n_actions

    @property
    def observation_space(self) -> "spaces.Space[Any]":
        from gymnasium import spaces

        return spaces.MultiBinary(self.n_features)

    def start(self, rng: np.random.Generator) -> Features:
        return self._show(_RESTART, rng)[0]

    def advance(self, action: int, rng: np.random.Generator) -> tuple[Features, float, bool]:
        return self._show(action, rng)

    def _show(self, action: int, rng: np.random.Generator) -> tuple[Features, float, bool]:
        n_active, reward = _show_next(self._signals, action, rng)
        return Features(self._signals.active[:n_active], None), reward, False


@inline
def _between(bounds: tuple[int, int], rng: np.random.Generator) -> int:
    return bounds[0] + int(rng.random() * (bounds[1] - bounds[0] + 1))


@inline
def _uniforms(noise: np.ndarray) -> Lanes:
    """Draws from (0, 1), by Blackman and Vigna's xoshiro128+."""
    a, b = load(noise, 0, WIDTH), load(noise, _DRAWS, WIDTH)
    c, d = load(noise, 2 * _DRAWS, WIDTH), load(noise, 3 * _DRAWS, WIDTH)
    bits = a + d
    c, d = c ^ a, d ^ b
    store(noise, 0, a ^ d)
    store(noise, _DRAWS, b ^ c)
    store(noise, 2 * _DRAWS, c ^ (b << 9))
    store(noise, 3 * _DRAWS, (d << 11) | (d >> 21))
    return (to_float(bits >> 9) + 0.5) * 2.0**-23


@kernel
def _show_next(signals: _Signals, action: int, rng: np.random.Generator) -> tuple[int, float]:
    """Draw the next active features, in order. Returns how many, and the reward with them."""
    s, active = signals.scalars[0], signals.active
    if action == _RESTART:
        s.density, s.until_cue, s.earned = START_DENSITY, _between(INTERVALS, rng), False
        for i in range(len(signals.noise)):
            signals.noise[i] = _between((-(2**31), 2**31 - 1), rng)
    elif s.cue >= 0:
        s.earned = action == 1 << s.cue
    s.until_reward -= 1
    s.until_cue -= 1
    reward = float(s.earned and s.until_reward == 0)
    s.cue = -1
    if s.until_cue == 0:
        s.cue = active[0] = _between((0, s.n_cues - 1), rng)
        s.until_cue, s.until_reward = _between(INTERVALS, rng), _between(DELAYS, rng)

    # The gaps between active distractors are geometric: draw those, not a coin for each.
    scale = 1 / math.log1p(-s.density)
    n_active, last, n_features = int(s.cue >= 0), s.n_cues - 1, s.n_features
    gaps = active[-_DRAWS:]
    while last < n_features:
        for i in range(0, _DRAWS, WIDTH):
            store(gaps, i, to_int(log(_uniforms(signals.noise[i:])) * scale) + 1)
        for i in range(0, _DRAWS, WIDTH):
            offsets = running_sum(load(gaps, i, WIDTH))
            store(active, n_active, offsets + last)
            n_active, last = n_active + WIDTH, last + lane(offsets, WIDTH - 1)
    while n_active and active[n_active - 1] >= n_features:
        n_active -= 1
    s.density = min(max(s.density + DENSITY_STEP * rng.standard_normal(), MIN_DENSITY), MAX_DENSITY)
    return n_active, reward
