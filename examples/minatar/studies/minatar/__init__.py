"""Can a linear learner with good features match deep RL on MinAtar? See ../../README.md."""

from typing import Annotated

from swiftgq.study import (
    Cost,
    Fraction,
    Runs,
    Section,
    Steps,
    StepSize,
    StepSizes,
    Study,
    vary,
    whole,
)

from . import published
from .names import ARMS, GAMES

TUNING_GAMES = ["breakout", "space_invaders"]
BORROWS = {"swift_sarsa_dqn_exploration": "swift_sarsa"}  # the tuned rate of another arm
DQN_EXPLORATION_RATE = 0.1
MICROSECONDS = {  # of a frame, by features and then in the order of GAMES
    "relations": dict(zip(GAMES, [10, 16, 20, 27, 35], strict=True)),
    "cells": dict(zip(GAMES, [7, 7, 10, 9, 26], strict=True)),
}


class Settings(Section):
    """The defaults are those of the committed figures, for which the report was written."""

    runs: Runs = 5
    frames: Steps = 2_000_000
    tuning_runs: Runs = 1
    tuning_frames: Steps = 500_000
    points: Annotated[int, whole(1, 1000)] = 20
    rates: StepSizes = [0.03, 0.1, 0.3, 1]  # α‖φ‖²; for Swift-Sarsa, at the start
    meta_step_size: StepSize = 1e-3  # θ
    max_step_size: StepSize = 0.5  # η
    gamma: Fraction = 0.99
    lambda_: Fraction = 0.8
    exploration_rate: Fraction = 0.01  # where it ends, having started at 1
    exploration_frames: Steps = 100_000


study = Study(
    Settings, names=GAMES | ARMS | {"million_frames": "Million frames", "curve": "Return"}
)


def arms(settings):
    """What each arm sets, besides its tuned rate."""
    plain = {
        "features": "relations",
        "gamma": settings.gamma,
        "lambda_": settings.lambda_,
        "exploration_rate": settings.exploration_rate,
        "exploration_frames": settings.exploration_frames,
    }
    swift = plain | {
        "meta_step_size": settings.meta_step_size,
        "max_step_size": settings.max_step_size,
    }
    return {
        "swift_sarsa": swift,
        "swift_sarsa_dqn_exploration": swift | {"exploration_rate": DQN_EXPLORATION_RATE},
        "true_online_sarsa": plain,
        "swift_sarsa_raw": swift | {"features": "cells"},
    }


def cost(cell):
    frame = MICROSECONDS[cell["features"]][cell["game"]] * 1e-6
    return Cost(0.2 + cell["frames"] * frame, megabytes=200, result_bytes=16 * cell["points"])


@study.tune(
    "minatar_tuning",
    ".simulate:run",
    over="rate",
    by="algorithm",
    maximise="return",
    geometric=True,  # the games pay on different scales
    cost=cost,
)
def tuned(settings):
    length = {"frames": settings.tuning_frames, "points": min(settings.points, 4)}
    for name, arm in arms(settings).items():
        if name not in BORROWS:
            cell = {"algorithm": name} | arm | length
            yield from vary(cell, game=TUNING_GAMES, rate=settings.rates)


@study.sweep(".simulate:run", after={"best": tuned.best}, cost=cost)
def played(settings, best):
    rates = {row["algorithm"]: row["rate"] for row in best}
    length = {"frames": settings.frames, "points": settings.points}
    for name, arm in arms(settings).items():
        rate = rates[BORROWS.get(name, name)]
        yield from vary({"algorithm": name, "rate": rate} | arm | length, game=list(GAMES))


def described(settings):
    return (
        f"Swift-Sarsa has θ = {settings.meta_step_size:g} and η = {settings.max_step_size:g}. "
        f"Exploration falls to {settings.exploration_rate:g}, or to DQN's {DQN_EXPLORATION_RATE}. "
        "The published scores are Young and Tian's after 5 million frames, read by eye from their "
        "curves."
    )


study.curves(
    "minatar_curves",
    played,
    x="million_frames",
    panels="game",
    references={
        "DQN at 5 million, read by eye": published.DQN,
        "AC(λ) at 5 million, read by eye": published.ACTOR_CRITIC,
    },
    title="Linear learners on MinAtar",
    caption=lambda settings: f"The return of an episode during training. {described(settings)}",
)
study.figure(
    "minatar_scores",
    title="Final returns and processor time",
    caption=lambda settings: f"The last point of each learning curve. {described(settings)}",
    inputs={"runs": played, "best": tuned.best},
    typeset=True,
)
