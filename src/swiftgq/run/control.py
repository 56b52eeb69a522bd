"""The control loop: any learner, on any task, through any coder, under any policy.

Each of the four is a NamedTuple with the methods of `learners.interface`, of this module, of
`features.vector` or of `learners.policies`. Given other objects with those methods, the same loop
runs in Python.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from swiftgq._support.checks import LARGEST_VALUE
from swiftgq.environments.task import Observation
from swiftgq.features.vector import encode
from swiftgq.jit import allocating_kernel, generic, generic_view
from swiftgq.jit.pinned import borrowed
from swiftgq.learners.interface import Step, evaluate, finish, forget, update
from swiftgq.learners.policies import choose

ENDLESS = 2**62
BETWEEN_EPISODES = -1
EPISODE = np.dtype(
    [("step", "i8"), ("length", "i8"), ("return", "f8"), ("terminated", "?")], align=True
)
POSITION = np.dtype(  # where a run stands between calls
    [
        ("steps", "i8"),
        ("reward", "f8"),  # over all its steps
        ("episodes", "i8"),
        ("length", "i8"),  # of the present episode
        ("return", "f8"),  # in it
        ("action", "i8"),  # chosen, and not yet taken
    ]
)


@generic_view
def start(task: Any, rng: np.random.Generator) -> Observation:
    raise NotImplementedError("a task needs the method start")


@generic_view
def advance(task: Any, action: int, rng: np.random.Generator) -> tuple[Observation, float, bool]:
    raise NotImplementedError("a task needs the method advance")


@generic
def restrict(task: Any, values: np.ndarray, truncated: bool) -> bool:
    """Set to −∞ the value of each action that is not allowed now. Returns whether the episode is
    truncated here, by the loop's limit or by the task's own."""
    return truncated


class Parts(NamedTuple):
    learner: Any
    task: Any
    coder: Any
    policy: Any


class Rules(NamedTuple):
    gamma: float
    step_limit: int
    largest_error: float
    learns: bool


def new_space(n_actions: int) -> np.ndarray:
    """As fields of a record these arrays have fixed lengths, which unrolls the loops over them."""
    lengths = {"values": n_actions, "behaviour": n_actions, "target": 0}
    return np.zeros(1, [(name, "f8", (n,)) for name, n in lengths.items()])


@allocating_kernel
def control(
    parts: Parts,
    rules: Rules,
    rngs: tuple[np.random.Generator, np.random.Generator],
    space: np.ndarray,
    position: np.ndarray,
    log: np.ndarray,
    last_step: int,
    last_episode: int,
) -> bool:
    """Go on until the run has this many steps or episodes. Returns whether it diverged first."""
    (learner, task, coder, policy), (world, choices) = borrowed(parts), borrowed(rngs)
    at = position[0]
    gamma, step_limit, largest_error, learns = rules
    values, behaviour, no_target = space[0]["values"], space[0]["behaviour"], space[0]["target"]
    steps, episodes, length = int(at["steps"]), int(at["episodes"]), int(at["length"])
    total, earned, action = float(at["reward"]), float(at["return"]), int(at["action"])
    diverged = False
    while steps < last_step and episodes < last_episode and not diverged:
        if length == BETWEEN_EPISODES:
            observation, reward, terminated, earned = start(task, world), 0.0, False, 0.0
        else:
            observation, reward, terminated = advance(task, action, world)
            if not abs(reward) <= LARGEST_VALUE:
                raise ValueError("the environment's reward must be finite and within ±1e15")
            steps, total, earned = steps + 1, total + reward, earned + reward
        length += 1

        error, truncated = 0.0, False
        if not terminated:
            features = encode(coder, observation)
            evaluate(learner, features, values)
            truncated = restrict(task, values, length >= step_limit)
            action = choose(policy, steps, values, choices.random(), behaviour)
            if learns:
                step = Step(features, reward, gamma, action, values, behaviour, no_target)
                error = update(learner, step)
                if truncated:  # the update has bootstrapped from the last state
                    forget(learner)
            else:
                error = 0 * values[action]
        elif learns:
            error = finish(learner, reward)

        diverged = not abs(error) < largest_error
        if (terminated or truncated) and not diverged:
            episode = log[episodes]
            episode["step"], episode["length"] = steps, length
            episode["return"], episode["terminated"] = earned, terminated
            episodes, length = episodes + 1, BETWEEN_EPISODES
            at["steps"], at["reward"], at["episodes"] = steps, total, episodes  # if an error comes
    at["steps"], at["reward"] = steps, total
    at["length"], at["return"], at["action"] = length, earned, action
    return diverged


def in_python(parts: Parts) -> Callable[..., bool]:
    """The same loop for Python objects, calling their methods with nothing in between."""
    calls = {
        "learner": (evaluate, update, finish, forget),
        "task": (start, advance, restrict),
        "coder": (encode,),
        "policy": (choose,),
    }
    methods = {
        call.__name__: getattr(type(getattr(parts, part)), call.__name__, call.__wrapped__)
        for part in calls
        for call in calls[part]
    }
    quicker = methods | {"Step": lambda *fields: fields}
    return FunctionType(control.py_func.__code__, globals() | quicker)
