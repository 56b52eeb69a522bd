"""`Trainer`: one learner on one task, which can be stopped, looked at and continued."""

import math
import time
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

import numpy as np

from swiftgq._support.checks import flag, number, whole_number
from swiftgq._support.errors import DivergenceError
from swiftgq.environments.task import Task
from swiftgq.learners.agent import Agent
from swiftgq.learners.policies import EXPLORATION_RATE, EpsilonGreedy, Schedule, Softmax
from swiftgq.run.assembly import Assembly, Coder
from swiftgq.run.control import BETWEEN_EPISODES, ENDLESS, EPISODE, POSITION, Rules, new_space
from swiftgq.run.gymnasium_task import GymnasiumTask
from swiftgq.run.progress import Progress
from swiftgq.run.python_parts import ControlLearner
from swiftgq.seeds import Seed

if TYPE_CHECKING:
    import gymnasium
    import pandas as pd

    Environment = Task | gymnasium.Env | str

_STRETCH_SECONDS = 0.1  # between the chances for a bar to move and for Ctrl-C to act
_RECENT = 20  # episodes, whose mean return the bar shows
_latest: "WeakValueDictionary[int, Trainer]" = WeakValueDictionary()  # to step each environment


def _schedule(name: str, given: float | Schedule, high: float, *, above: bool) -> Schedule:
    start, end, steps = given if isinstance(given, Schedule) else (given, given, 0)
    return Schedule(
        number(name, start, 0, high, above=above),
        number(name, end, 0, high, above=above),
        number(f"the steps of {name}", steps, 0),
    )


def _policy(agent: object, exploration_rate: Any, temperature: Any) -> EpsilonGreedy | Softmax:
    if temperature is not None:
        if exploration_rate is not None:
            raise ValueError("give exploration_rate or temperature, not both")
        return Softmax(_schedule("temperature", temperature, math.inf, above=True))
    if exploration_rate is None:
        exploration_rate = getattr(agent, "exploration_rate", EXPLORATION_RATE)
    return EpsilonGreedy(_schedule("exploration_rate", exploration_rate, 1, above=False))


def _seed(given: int | Seed | None) -> Seed:
    if isinstance(given, Seed):
        return given
    entropy: Any = (
        np.random.SeedSequence().entropy if given is None else whole_number("seed", given, 0, 2**64)
    )
    return Seed(entropy, False, 0)


def _limit(name: str, given: int | None) -> int:
    return ENDLESS if given is None else whole_number(name, given, 1, ENDLESS)


class Trainer:
    """Training in parts: each `run` goes on exactly where the last one stopped.

    `env` is a `Task`, or a Gymnasium environment with discrete actions, or its id. `features` maps
    an observation to a feature vector, as a `TileCoder` does; without it the observation is the
    vector, with a discrete one as one-hot. Actions are ε-greedy, or softmax at a `temperature`.
    `step_limit` cuts episodes short. The run has diverged once a TD error, or an action value of a
    user's learner, reaches `largest_error`. `progress` shows a bar: by default, on a terminal.
    """

    _learns = True

    def __init__(
        self,
        agent: ControlLearner,
        env: "Environment",
        features: Coder | None = None,
        *,
        exploration_rate: float | Schedule | None = None,
        temperature: float | Schedule | None = None,
        step_limit: int | None = None,
        action_mask: bool = True,
        largest_error: float | None = None,
        seed: int | Seed | None = None,
        progress: bool | None = None,
    ) -> None:
        self._exploration = exploration_rate, temperature
        _policy(agent, *self._exploration)
        seed, masked = _seed(seed), flag("action_mask", action_mask)
        self._rngs = seed.generator(0), seed.generator(1)
        self._progress = None if progress is None else flag("progress", progress)
        if largest_error is not None:
            largest_error = number("largest_error", largest_error, 0, above=True)
        self._largest_error = largest_error or math.inf

        if isinstance(env, str):
            import gymnasium

            env = gymnasium.make(env)
        if isinstance(env, Task) and step_limit is None:
            step_limit = env.step_limit
        self._step_limit = _limit("step_limit", step_limit)
        self._agent, self.env = agent, env
        self._assembly = Assembly(
            agent, env if isinstance(env, Task) else GymnasiumTask(env, masked), features
        )
        self._position, self._log = np.zeros(1, POSITION), np.zeros(512, EPISODE)
        self._stretch = 1000 if self._assembly.compiled else 10

    def __getstate__(self) -> tuple[dict[str, Any], bool]:
        return vars(self), _latest.get(self._world) is self

    def __setstate__(self, state: tuple[dict[str, Any], bool]) -> None:
        attributes, is_latest = state
        vars(self).update(attributes)
        if is_latest:
            _latest[self._world] = self

    @property
    def _world(self) -> int:
        return id(getattr(self.env, "unwrapped", self.env))

    @property
    def compiled(self) -> bool:
        """Whether the whole loop is compiled."""
        return self._assembly.compiled

    @property
    def continuing(self) -> bool:
        """Whether the task is known to have no episodes."""
        return getattr(self.env, "continuing", False) and self._step_limit == ENDLESS

    @property
    def steps(self) -> int:
        return self._position["steps"].item()

    @property
    def reward(self) -> float:
        """The sum over all steps."""
        return self._position["reward"].item()

    @property
    def n_episodes(self) -> int:
        """How many have finished."""
        return self._position["episodes"].item()

    @property
    def returns(self) -> np.ndarray:
        return self._log["return"][: self.n_episodes].copy()

    @property
    def lengths(self) -> np.ndarray:
        return self._log["length"][: self.n_episodes].copy()

    def table(self) -> "pd.DataFrame":
        """A row for each finished episode or, if there is none, one row of all the steps."""
        import pandas as pd

        log = self._log[: self.n_episodes]
        if not len(log) and self.steps:
            log = np.array([(self.steps, self.steps, self.reward, False)], EPISODE)
        columns = {name: log[name] for name in EPISODE.fields or ()}
        return pd.DataFrame({"episode": np.arange(len(log)) + 1} | columns)

    def run(self, *, steps: int | None = None, episodes: int | None = None) -> Self:
        """Go on for this many more steps or episodes, whichever comes first."""
        if steps is None and episodes is None:
            raise ValueError("give steps or episodes, to say for how long")
        if steps is None and self.continuing:
            raise ValueError("this task has no episodes: give steps")
        steps, episodes = _limit("steps", steps), _limit("episodes", episodes)
        self._assembly = self._assembly.current()
        if _latest.pop(self._world, None) is not self:  # the episode cannot go on, or has not begun
            self._position["length"] = BETWEEN_EPISODES
            if self._learns:
                self._agent.reset_traces()
        self._advance(self.steps + steps, self.n_episodes + episodes)
        _latest[self._world] = self
        return self

    def _advance(self, last_step: int, last_episode: int) -> None:
        gamma = self._agent.gamma if isinstance(self._agent, Agent) else 1.0
        rules = Rules(gamma, self._step_limit, self._largest_error, self._learns)
        fixed = rules, self._rngs, new_space(self._assembly.n_actions), self._position
        policy = _policy(self._agent, *self._exploration)  # the agent's own rate may have changed
        by_step = last_step < ENDLESS
        first = self.steps if by_step else self.n_episodes
        total, unit = (last_step, "step") if by_step else (last_episode, "episode")
        with (
            self._assembly.running(policy, *fixed, self._log, 0, 0) as (loop, parts),
            Progress(total - first, unit, self._progress) as bar,
        ):
            while self.steps < last_step and self.n_episodes < last_episode:
                if self.n_episodes == len(self._log):
                    self._log = np.concatenate([self._log, np.zeros_like(self._log)])
                began, before = time.perf_counter(), self.steps
                limits = min(before + self._stretch, last_step), min(len(self._log), last_episode)
                if loop(parts, *fixed, self._log, *limits):
                    raise self._divergence()
                pace = (self.steps - before) / (time.perf_counter() - began)
                self._stretch = 1 + int(min(pace * _STRETCH_SECONDS, 1000 * self._stretch))
                if bar.shown:
                    bar.update((self.steps if by_step else self.n_episodes) - first, self._note())

    def _note(self) -> str:
        if recent := self._log["return"][: self.n_episodes][-_RECENT:].tolist():
            return f"return {sum(recent) / len(recent):.4g}"
        return f"reward a step {self.reward / max(self.steps, 1):.3g}"

    def _divergence(self) -> DivergenceError:
        if isinstance(self._agent, Agent):
            return self._agent._divergence()
        return DivergenceError("the agent has diverged: its action values are too large")
