"""From a user's agent, environment and features to the parts of the control loop."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from typing import Any

import numpy as np

from swiftgq._support.checks import whole_number
from swiftgq.environments.operant import OperantConditioning
from swiftgq.environments.task import Observation, Task
from swiftgq.features.reader import new_reader
from swiftgq.features.tiles import TileCoder
from swiftgq.jit.classes import code_of, is_compiled, is_unchanged
from swiftgq.jit.explain import explained
from swiftgq.jit.instances import Instance, refuse_shared
from swiftgq.jit.signatures import entry
from swiftgq.learners.agent import Agent
from swiftgq.learners.policies import EpsilonGreedy, Softmax
from swiftgq.run.called import CalledCoder, CalledLearner, CalledTask
from swiftgq.run.compiled_parts import (
    CODER_METHODS,
    LEARNER_METHODS,
    TASK_METHODS,
    CompiledCoder,
    CompiledLearner,
    CompiledTask,
    CompiledTiles,
    Unreadable,
    rehearse_coder,
    rehearse_learner,
    rehearse_task,
    unreadable,
)
from swiftgq.run.control import Parts, control, in_python
from swiftgq.run.gymnasium_task import GymnasiumTask, flattener
from swiftgq.run.python_parts import (
    ControlLearner,
    PythonCoder,
    PythonLearner,
    PythonPolicy,
    PythonTask,
)

Coder = Callable[[Observation], Any]
Loop = Callable[..., bool]


def _require_size(agent: object, name: str, size: int | None, whose: str) -> None:
    if size is not None and getattr(agent, name, size) != size:
        raise ValueError(f"the agent has {name}={getattr(agent, name)}, but {whose} {size}")


def _instance(obj: object, methods: tuple[str, ...]) -> Instance | None:
    return Instance(obj, methods) if is_compiled(obj, methods) else None


def _refuse_unused(task: Task) -> None:
    for name, used in {"reset": "start", "step": "advance"}.items():
        replaced = callable(getattr(task, name)) and not is_unchanged(task, [name])
        if replaced and name not in code_of(type(task), TASK_METHODS).names:
            raise TypeError(
                f"training would not call this task's own {name}: put that code in its {used}"
            )


def _own_features(observation: Observation) -> Any:
    """Of a `Task` that has no coder."""
    return np.array([observation]) if isinstance(observation, int | np.integer) else observation


class Assembly:
    """The loop is compiled if every part is ours or `@compiled`, and otherwise runs in Python."""

    def __init__(
        self, agent: ControlLearner, task: Task | GymnasiumTask, features: Coder | None
    ) -> None:
        if not all(hasattr(agent, name) for name in LEARNER_METHODS) or isinstance(agent, type):
            raise TypeError(
                "agent must be a control learner such as SwiftSarsa(...) or GQControl(...), with "
                f"the methods {', '.join(LEARNER_METHODS)}; not {agent!r}"
            )
        if features is not None and (not callable(features) or isinstance(features, type)):
            raise TypeError(f"features must be a function, such as a TileCoder, not {features!r}")
        self.n_actions = whole_number(
            "the task's n_actions", getattr(task, "n_actions", None), 1, 2**30
        )
        _require_size(agent, "n_actions", self.n_actions, "the environment has")
        if features is not None:
            _require_size(
                agent, "n_features", getattr(features, "n_features", None), "the coder has"
            )
        elif isinstance(task, GymnasiumTask):
            features, size = flattener(task.env.observation_space)
            _require_size(agent, "n_features", size, "without features there are")
        elif hasattr(task, "low") and getattr(agent, "n_features", None) not in (
            None,
            np.size(task.low),
        ):
            raise ValueError("this task needs features, such as task.tile_coder()")
        else:
            _require_size(agent, "n_features", getattr(task, "n_features", None), "the task has")
        if isinstance(task, Task):
            _refuse_unused(task)
        self._agent, self._task, self._features = agent, task, features

        self._our_agent, self._tiles = self._ours()
        self._task_instance, self._learner_instance, self._coder_instance = self._marked()
        self.compiled = bool(
            self._task_instance
            and (self._our_agent or self._learner_instance)
            and (self._tiles or features is None or self._coder_instance)
        )
        if self.compiled and self._tiles and not self._our_agent:
            self._coder_instance = Instance(features, CODER_METHODS)
        instances = self._task_instance, self._coder_instance, self._learner_instance
        self._instances = [instance for instance in instances if instance]
        self._rehearse()

    def __reduce__(self) -> tuple[Any, ...]:
        return Assembly, (self._agent, self._task, self._features)

    def current(self) -> "Assembly":
        """Itself or, if a method or a constant has changed since it was made, a new one."""
        same = self._ours() == (self._our_agent, self._tiles)
        if same and all(instance.is_current() for instance in self._instances):
            return self
        return copy(self)

    def _ours(self) -> tuple[bool, bool]:
        agent, coder = self._agent, self._features
        return (
            isinstance(agent, Agent) and is_unchanged(agent, LEARNER_METHODS),
            isinstance(coder, TileCoder) and is_unchanged(coder, CODER_METHODS),
        )

    def _marked(self) -> list[Instance | None]:
        """The task, the learner and the coder, where they can run compiled. One whose attributes a
        Python part uses cannot."""
        parts = self._task, self._agent, self._features
        found = list(map(_instance, parts, (TASK_METHODS, LEARNER_METHODS, CODER_METHODS)))
        refuse_shared(filter(None, found))
        ours = isinstance(self._task, GymnasiumTask), self._our_agent, self._tiles
        python = [part for part, x, own in zip(parts, found, ours, strict=True) if not (x or own)]
        while python and any(found):
            part = python.pop()
            for i, instance in enumerate(found):
                if instance and instance.is_used_by(part):
                    found[i] = None
                    python.append(parts[i])
        return found

    def _rehearse(self) -> None:
        """In the Python loop a coder and a learner rehearse later, on their first real input."""
        task, coder, learner = self._task_instance, self._coder_instance, self._learner_instance
        trusted = task and is_unchanged(task.object, TASK_METHODS)  # to return what it should
        if task and not (trusted and all(instance.rehearsed for instance in self._instances)):
            observation = task.rehearse(rehearse_task)
            if self.compiled and (coder or learner):
                given = (
                    coder.rehearse(rehearse_coder, observation)
                    if coder
                    else _own_features(observation)
                )
                if learner:
                    learner.rehearse(rehearse_learner, given)

    @contextmanager
    def running(
        self, policy: EpsilonGreedy | Softmax, *others: Any
    ) -> Iterator[tuple[Loop, Parts]]:
        """The loop and its parts, given examples of its other arguments. Afterwards the
        `@compiled` objects are up to date."""
        try:
            with explained(), ExitStack() as stack:
                for instance in self._instances:
                    instance.enter()
                    stack.callback(instance.leave)
                if self.compiled:
                    parts = self._compiled_parts(policy)
                    yield entry(control, parts, *others), parts
                else:
                    parts = self._python_parts(policy)
                    yield in_python(parts), parts
        except Unreadable:
            raise ValueError(unreadable(self._agent.n_features)) from None  # type: ignore[attr-defined]

    def _compiled_parts(self, policy: EpsilonGreedy | Softmax) -> Parts:
        agent: Any = self._agent
        task, learner, record = (
            instance.record if instance else None
            for instance in (self._task_instance, self._learner_instance, self._coder_instance)
        )
        coder: object
        if not self._our_agent:
            coder = CompiledTiles(record) if self._tiles else CompiledCoder(record, None)
            return Parts(CompiledLearner(learner), CompiledTask(task), coder, policy)
        if isinstance(self._features, TileCoder) and self._tiles:
            coder = self._features.state
        elif record is None and type(self._task) is OperantConditioning:
            coder = None  # its features need no check
        else:
            coder = CompiledCoder(record, new_reader(agent.n_features, agent._PRECISION))
        return Parts(agent.state, CompiledTask(task), coder, policy)

    def _python_parts(self, policy: EpsilonGreedy | Softmax) -> Parts:
        task: Any = self._task
        if isinstance(task, Task):
            task = CalledTask(self._task_instance) if self._task_instance else PythonTask(task)
        agent = CalledLearner(self._learner_instance) if self._learner_instance else self._agent
        features = CalledCoder(self._coder_instance) if self._coder_instance else self._features
        coder = PythonCoder(_own_features if features is None else features)
        return Parts(PythonLearner(agent, policy), task, coder, PythonPolicy(policy))
