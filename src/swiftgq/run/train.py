"""The three calls that run a learner on a task: `train`, `evaluate` and `learning_curve`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import TYPE_CHECKING, TypedDict, Unpack

import numpy as np

from swiftgq._support.checks import flag, number, whole_number
from swiftgq._support.errors import DivergenceError
from swiftgq.environments.task import Task
from swiftgq.jit.sharing import Reach
from swiftgq.learners.policies import Schedule
from swiftgq.run.assembly import Coder
from swiftgq.run.control import ENDLESS
from swiftgq.run.python_parts import ControlLearner
from swiftgq.run.trainer import Trainer
from swiftgq.seeds import Seed

if TYPE_CHECKING:
    import pandas as pd

    from swiftgq.run.trainer import Environment


_LONGEST_PLAY_OUT = 100_000  # steps, unless the run itself has more


class Options(TypedDict, total=False):
    """The keywords of `Trainer`."""

    exploration_rate: float | Schedule | None
    temperature: float | Schedule | None
    step_limit: int | None
    action_mask: bool
    largest_error: float | None
    seed: int | Seed | None
    progress: bool | None


class Curve(TypedDict):
    """One run's learning curve. A study's simulation can return it as it is."""

    step: np.ndarray  # the last of each part
    curve: np.ndarray  # the mean over each part
    score: float  # the mean over all steps
    final_score: float  # and over their last quarter
    diverged: bool


class _Evaluator(Trainer):
    _learns = False


@contextmanager
def _whole_run(trainer: Trainer, env: "Environment") -> Iterator[None]:
    """An error carries the episodes so far, and an environment that was made here is closed."""
    try:
        yield
    except (DivergenceError, KeyboardInterrupt) as error:
        error.episodes = trainer.table()  # type: ignore[union-attr]
        raise
    finally:
        if isinstance(env, str):
            trainer.env.close()  # type: ignore[union-attr]


def train(
    agent: ControlLearner,
    env: "Environment",
    features: Coder | None = None,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """Train `agent` for this many `steps` or `episodes`, and return a table of episodes.

    `env` is a `Task`, or a Gymnasium environment with discrete actions, or its id. `features` maps
    an observation to a feature vector, as a `TileCoder` does. The options are those of `Trainer`:
    `exploration_rate` or `temperature`, `step_limit`, `action_mask`, `largest_error`, `seed` and
    `progress`.
    """
    trainer = Trainer(agent, env, features, **options)
    try:
        with _whole_run(trainer, env):
            return trainer.run(steps=steps, episodes=episodes).table()
    finally:
        agent.reset_traces()


def evaluate(
    agent: ControlLearner,
    env: "Environment",
    features: Coder | None = None,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """`train`'s table for an agent that learns nothing, and is greedy unless the options give an
    `exploration_rate` or a `temperature`."""
    if options.get("temperature") is None and options.get("exploration_rate") is None:
        options["exploration_rate"] = 0
    # A Trainer may be in mid-episode on a task. But a coder that holds the task cannot see a copy.
    held = any(id(env) in Reach(part, {id(env)}).objects for part in (agent, features))
    own = deepcopy(env) if isinstance(env, Task) and not held else env
    evaluator = _Evaluator(agent, own, features, **options)
    with _whole_run(evaluator, env):
        return evaluator.run(steps=steps, episodes=episodes).table()


def learning_curve(
    agent: ControlLearner,
    env: "Environment",
    features: Coder | None = None,
    *,
    steps: int,
    points: int = 20,
    worst: float | None = None,
    continuing: bool | None = None,
    **options: Unpack[Options],
) -> Curve:
    """Train `agent`, and return a curve whose `points` lie at the same steps in every run.

    Each step counts as the return of its episode, so the last episode is played out. On a
    `continuing` task it counts as its own reward. If the agent diverges, each later step counts as
    `worst`, or else as NaN.
    """
    steps = whole_number("steps", steps, 1, ENDLESS)
    points = min(whole_number("points", points, 1, 10**6), steps)
    worst = math.nan if worst is None else number("worst", worst)
    ends = np.array([steps * (point + 1) // points for point in range(points)])
    marks = np.unique([0, *ends, 3 * steps // 4])
    trainer = Trainer(agent, env, features, **options)
    by_reward = trainer.continuing if continuing is None else flag("continuing", continuing)
    try:
        with _whole_run(trainer, env):
            known, sums, diverged = (_rewards if by_reward else _returns)(trainer, marks)
    finally:
        agent.reset_traces()

    def mean(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        lost = np.maximum(last - np.maximum(first, known[-1]), 0)
        total = np.interp(last, known, sums) - np.interp(first, known, sums)
        return (total + np.where(lost > 0, lost * worst, 0)) / (last - first)

    score, final_score = mean(np.array([0, 3 * steps // 4]), ends[-1]).tolist()
    curve = mean(np.append(0, ends[:-1]), ends)
    return Curve(step=ends, curve=curve, score=score, final_score=final_score, diverged=diverged)


# Some steps from 0 on, the sum up to each of what steps count as, and whether the run diverged.
_Sums = tuple[np.ndarray, np.ndarray, bool]


def _rewards(trainer: Trainer, marks: np.ndarray) -> _Sums:
    sums = {0: 0.0}
    with suppress(DivergenceError):
        for steps in np.diff(marks).tolist():
            sums[trainer.steps] = trainer.run(steps=steps).reward
    diverged = len(sums) < len(marks)
    sums[trainer.steps] = trainer.reward
    return np.array(list(sums)), np.array(list(sums.values())), diverged


def _returns(trainer: Trainer, marks: np.ndarray) -> _Sums:
    steps, diverged = int(marks[-1]), True
    with suppress(DivergenceError):
        if trainer.run(steps=steps).lengths.sum() < steps:
            trainer.run(episodes=1, steps=max(steps, _LONGEST_PLAY_OUT))
        diverged = False
    returns, lengths = trainer.returns, trainer.lengths
    if not diverged and lengths.sum() < steps:
        raise ValueError(
            f"the last episode has not ended after {trainer.steps - lengths.sum():,} steps: give a "
            "step_limit or, for the reward of each step, continuing=True"
        )
    return np.append(0, lengths.cumsum()), np.append(0, (returns * lengths).cumsum()), diverged
