"""One run: a linear learner plays one game, under Young and Tian's protocol."""

import time
from contextlib import suppress

import numpy as np

import minatar
from swiftgq import DivergenceError, Schedule, SwiftSarsa, Task, Trainer, TrueOnlineSarsa

from .features import Cells, Relations

CODERS = {"relations": Relations, "cells": Cells}
GAME, PROBE = 2, 3  # streams of the seed; a Trainer draws from the first two


class Game(Task):
    """A MinAtar game with all six actions, sticky actions and rising difficulty."""

    n_actions = 6

    def __init__(self, name, rng):
        self.game = minatar.Environment(name, sticky_action_prob=0.1, difficulty_ramping=True)
        self.game.seed(int(rng.integers(2**32)))
        self.n_channels = self.game.n_channels

    def start(self, rng):
        self.game.reset()
        return self.game.state()

    def advance(self, action, rng):
        reward, terminated = self.game.act(action)
        return self.game.state(), reward, terminated


def usual_count(coder, name, rng):
    """The mean number of active features, ‖φ‖², on every tenth of 1,000 frames of random play."""
    game, counts = Game(name, rng), []
    game.start(rng)
    for frame, action in enumerate(rng.integers(game.n_actions, size=1000)):
        screen, _, terminated = game.advance(action, rng)
        if frame % 10 == 0:
            counts.append(len(coder(screen)))
        if terminated:
            game.start(rng)
    return np.mean(counts)


def mean_returns(returns, lengths, ends):
    """The mean over the episodes that finish in each part of a run, given the parts' last frames.

    Each episode counts once, as in the published curves. `swiftgq.learning_curve` counts it once
    for each of its frames, which here would favour the long, high-scoring episodes.
    """
    parts = np.split(returns, np.searchsorted(lengths.cumsum(), ends, side="right"))
    return np.array([part.mean() if len(part) else np.nan for part in parts[:-1]])


def run(
    seed,
    *,
    algorithm,  # only a label
    game,
    features,
    rate,
    gamma,
    lambda_,
    exploration_rate,
    exploration_frames,
    frames,
    points,
    **adaptation,  # Swift-Sarsa's θ and η; without them the learner is True Online Sarsa(λ)
):
    env = Game(game, seed.generator(GAME))
    coder = CODERS[features](env.n_channels)
    alpha = rate / usual_count(coder, game, seed.generator(PROBE))
    sizes, traces = (coder.n_features, env.n_actions), {"gamma": gamma, "lambda_": lambda_}
    if adaptation:
        agent = SwiftSarsa(*sizes, initial_step_size=alpha, **traces, **adaptation)
    else:
        agent = TrueOnlineSarsa(*sizes, alpha=alpha, **traces)
    exploration = Schedule(1, exploration_rate, exploration_frames)
    trainer = Trainer(agent, env, coder, exploration_rate=exploration, largest_error=1e6, seed=seed)

    trainer.run(steps=1)  # this compiles, and is left out of the time
    began, diverged = time.process_time(), True
    with suppress(DivergenceError):
        trainer.run(steps=frames - 1)
        diverged = False
    seconds = time.process_time() - began

    ends = frames * np.arange(1, points + 1) // points
    curve = mean_returns(trainer.returns, trainer.lengths, ends)
    if diverged:
        curve[ends >= trainer.steps] = 0  # the least that a game pays
    return {
        "million_frames": ends / 1e6,
        "curve": curve,
        "return": curve[-1],
        "seconds": seconds,
        "diverged": diverged,
    }
