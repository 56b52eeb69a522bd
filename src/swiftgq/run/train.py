"""`train`: checking what it is given, and choosing between the compiled loop and the Python one."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np

from swiftgq._support.checks import number, whole
from swiftgq._support.errors import DivergenceError
from swiftgq.environments.task import Task
from swiftgq.features.tiles import TileCoder
from swiftgq.learners.agent import Agent
from swiftgq.learners.policies import EXPLORATION_RATE, EpsilonGreedy, Softmax
from swiftgq.run.adapters import (
    GymnasiumTask,
    PythonCoder,
    PythonLearner,
    PythonPolicy,
    PythonTask,
)
from swiftgq.run.control import ENDLESS, Parts, Run
from swiftgq.run.progress import run_with_progress
from swiftgq.seeds import Seed

if TYPE_CHECKING:
    import pandas as pd

_METHODS = ("action_values", "learn", "end_episode", "reset_traces")


def train(
    agent: Any,
    env: Any,
    features: Callable[[Any], Any] | None = None,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    exploration_rate: float | None = None,
    temperature: float | None = None,
    step_limit: int | None = None,
    seed: int | Seed | None = None,
    progress: bool | None = None,
) -> "pd.DataFrame":
    """Train `agent` for this many `steps` or `episodes`, and return a table of episodes.

    `env` is a Gymnasium environment with discrete actions, its id, or one of our tasks. `features`
    maps an observation to a feature vector, as a `TileCoder` does; without it the observation is
    the vector, with a discrete one as one-hot. Actions are ε-greedy, or softmax at a `temperature`.
    `step_limit` cuts episodes short. `progress` shows a bar: by default, on a terminal.
    """
    if not all(hasattr(agent, name) for name in _METHODS) or isinstance(agent, type):
        raise TypeError(
            f"agent must be a control learner such as SwiftSarsa(...) or GQControl(...), with the "
            f"methods {', '.join(_METHODS)}; not {agent!r}"
        )
    if steps is None and episodes is None:
        raise ValueError("give steps or episodes, to say how long to train")
    limits = {"steps": steps, "episodes": episodes, "step_limit": step_limit}
    steps, episodes, step_limit = (
        None if limit is None else whole(name, limit, 1, ENDLESS) for name, limit in limits.items()
    )
    if not isinstance(seed, Seed):
        entropy = (
            np.random.SeedSequence().entropy if seed is None else whole("seed", seed, 0, 2**64)
        )
        seed = Seed(entropy, False, 0)  # type: ignore[arg-type]
    policy = _policy(agent, exploration_rate, temperature)

    with ExitStack() as stack:
        if isinstance(env, str):
            import gymnasium

            env = stack.enter_context(gymnasium.make(env))
        if isinstance(env, Task):
            step_limit = step_limit or env.step_limit
            if not (steps or step_limit):
                raise ValueError("this task has no episodes: give steps")
            parts, n_actions = _on_task(agent, env, features, policy), env.n_actions
        else:
            parts, n_actions = _on_gymnasium(agent, env, features, policy), int(env.action_space.n)
        _require_size(agent, "n_actions", n_actions, "the environment has")
        gamma = getattr(agent, "gamma", 1)
        run = Run(parts, seed, n_actions=n_actions, gamma=gamma, step_limit=step_limit)
        agent.reset_traces()
        stack.callback(agent.reset_traces)
        try:
            run_with_progress(run, steps, episodes, progress)
            if run.diverged:
                raise agent._divergence()
        except DivergenceError as error:
            error.episodes = _table(run)  # type: ignore[attr-defined]
            raise
    return _table(run)


def _policy(agent: Any, exploration_rate: Any, temperature: Any) -> Any:
    if temperature is not None:
        if exploration_rate is not None:
            raise ValueError("give exploration_rate or temperature, not both")
        return Softmax(number("temperature", temperature, 0, above=True))
    if exploration_rate is None:
        exploration_rate = getattr(agent, "exploration_rate", EXPLORATION_RATE)
    return EpsilonGreedy(number("exploration_rate", exploration_rate, 0, 1))


def _require_size(agent: Any, name: str, size: int, whose: str) -> None:
    if getattr(agent, name, size) != size:
        raise ValueError(f"the agent has {name}={getattr(agent, name)}, but {whose} {size}")


def _in_python(agent: Any, task: Any, features: Any, policy: Any) -> Parts:
    if not (features is None or callable(features)):
        raise TypeError(f"features must be a function, such as a TileCoder, not {features!r}")
    if isinstance(features, TileCoder):
        _require_size(agent, "n_features", features.n_features, "the tile coder has")
    coder = None if features is None else PythonCoder(features)
    return Parts(PythonLearner(agent, policy), task, coder, PythonPolicy(policy))


def _on_task(agent: Any, task: Task, features: Any, policy: Any) -> Parts:
    in_python = _in_python(agent, PythonTask(task.state), features, policy)
    if features is None:
        if task.n_features is None:
            raise ValueError("this task needs features, such as task.tile_coder()")
        _require_size(agent, "n_features", task.n_features, "the task has")
    elif type(features) is not TileCoder:
        return in_python
    elif task.n_features is not None or len(features.state.low) != len(task.state.observe()):
        raise ValueError("the tile coder must have a dimension for each number that the task shows")
    # A subclass may have methods of its own, which the compiled loop would pass over.
    if not (isinstance(agent, Agent) and type(agent).__module__.startswith("swiftgq.")):
        return in_python
    return Parts(agent.state, task.state, None if features is None else features.state, policy)


def _on_gymnasium(agent: Any, env: Any, features: Any, policy: Any) -> Parts:
    from gymnasium import Env, spaces

    if not isinstance(env, Env):
        raise TypeError(f"env must be one Gymnasium environment, its id, or a task; not {env!r}")
    if not isinstance(env.action_space, spaces.Discrete):
        raise ValueError(f"env must have Discrete actions, not {env.action_space}")
    space = env.observation_space
    if features is None:
        _require_size(agent, "n_features", spaces.flatdim(space), "without features there are")

        def features(observation: Any) -> Any:
            if isinstance(space, spaces.Discrete):
                return np.array([observation - space.start]), None
            flat = np.asarray(spaces.flatten(space, observation))
            return flat if flat.dtype.kind in "bf" else flat.astype(np.float32)

    return _in_python(agent, GymnasiumTask(env), features, policy)


def _table(run: Run) -> "pd.DataFrame":
    import pandas as pd

    log = run.episodes
    returns, lengths, terminated = log["return"], log["length"], log["terminated"]
    if not len(log) and run.steps:  # a task without episodes: all that there is to show
        returns, lengths, terminated = (
            np.array([run.reward]),
            np.array([run.steps]),
            np.array([False]),
        )
    columns = {"episode": np.arange(len(returns)) + 1, "step": lengths.cumsum(), "length": lengths}
    return pd.DataFrame(columns | {"return": returns, "terminated": terminated})
