"""GQ(σ,λ) for control, and the baselines that are settings of the same update."""

from functools import partialmethod
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from swiftgq.learners.agent import Agent
from swiftgq.learners.gq import storage
from swiftgq.learners.gq.control import BEHAVIOUR, EPSILON_GREEDY, GREEDY, RULE, ControlState
from swiftgq.learners.gq.kernel import MAX_WEIGHTS, RECORD_SIZE, THETA, GQState, new_gq_state
from swiftgq.learners.gq.prediction import weights_of
from swiftgq.learners.gq.step_sizes import CONTROL_RATIO, CONTROL_SHARE, rates
from swiftgq.learners.learner import Arrays, copies, require, starting_weights, stored
from swiftgq.learners.policies import EXPLORATION_RATE
from swiftgq.learners.traces import IMPORTANCE, NONE, RETRACE, TREE_BACKUP

_REPEATS = 256  # room for a coder that names a weight several times


class _GQAgent(Agent):
    __slots__ = ()
    _VERSION = 2
    _PRECISION = np.float64
    weighs_actions = True
    _ADVICE = "try a smaller alpha or lambda_"
    # What makes each algorithm, unless it is one of its settings.
    _RULE: ClassVar[dict[str, Any]]

    def _new_state(self, initial_weights: Any, arrays: Arrays | None) -> ControlState:
        s = {"gradient": False, "seed": 0} | self._RULE | self._settings
        n_actions, n_features = self._shape
        if n_features * n_actions > MAX_WEIGHTS:
            raise ValueError(f"n_features × n_actions must be at most {MAX_WEIGHTS:,}")
        if s.get("beta") and not s["gradient"]:
            raise ValueError("beta is the gradient form's second step size: give gradient=True too")
        if s.get("target_exploration_rate") and s.get("exploration_rate") == 0:
            raise ValueError("exploration_rate must be above 0 if target_exploration_rate is")
        ratio = CONTROL_RATIO if s["gradient"] else 0
        gq = new_gq_state(n_features * n_actions, **rates(s, CONTROL_SHARE, ratio))
        rule, room = np.zeros(1, RULE), n_features + _REPEATS
        for name in s.keys() & set(RULE.fields or ()):
            rule[name] = s[name]
        rule["draws"] = s["seed"] * 0x9E3779B97F4A7C15 % 2**62  # seeds start far apart
        space = np.zeros(room, np.int32), np.zeros(room), np.zeros(n_actions)
        state = ControlState(gq.scalars, gq, rule, *space)
        if arrays is not None:
            _restore(state, arrays)
        elif initial_weights is not None:
            gq.records[THETA::RECORD_SIZE] = starting_weights(initial_weights, self._shape).ravel()
        return state

    def _arrays(self) -> Arrays:
        *gq, (rule,), departed, taken = copies(*self.state.gq, *self.state[2:5])
        latest = slice(rule["n_departed"])
        ours = {
            "draws": np.array(rule["draws"]),
            "departed": departed[latest],
            "taken": taken[latest],
        }
        return storage.arrays_of(GQState(*gq)) | ours

    @property
    def weights(self) -> np.ndarray:
        """A read-only snapshot, of shape (n_actions, n_features)."""
        weights_of(self.state.gq, (out := np.empty(self._shape)).reshape(-1))
        return self._snapshot(out)

    @property
    def step_sizes(self) -> np.ndarray:
        """The present α, in the shape of `weights`."""
        return self._snapshot(np.full(self._shape, self.state.scalars["alpha"][0]))


def _restore(state: ControlState, arrays: Arrays) -> None:
    storage.restore(state.gq, arrays)
    departed = stored(arrays, "departed", np.int32, -1)
    require(
        ((departed >= 0) & (departed < len(state.gq.live) - 1)).all(), "a weight is out of range"
    )
    state.departed[: len(departed)] = departed
    state.taken[: len(departed)] = stored(arrays, "taken", np.float64, len(departed))
    state.rule[["draws", "n_departed"]] = stored(arrays, "draws", np.int64), len(departed)


class GQControl(_GQAgent, public=True):
    """GQ(σ,λ) (arXiv:1909.02877) with an ε-greedy target policy, which is greedy by default.

    With a `sigma_spread`, σ is drawn at each step from a normal distribution, by `seed`.
    `gradient=False` gives the paper's semi-gradient Q(σ,λ).
    """

    __slots__ = ()
    _RULE: ClassVar = {"family": NONE, "target": EPSILON_GREEDY}

    def __init__(
        self,
        n_features: int,
        n_actions: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        sigma: float = 0.5,
        sigma_spread: float = 0,
        alpha: float | None = None,
        gradient: bool = True,
        beta: float | None = None,
        target_exploration_rate: float = 0,
        seed: int = 0,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self._set_up(locals())


class _Plain(_GQAgent):
    __slots__ = ()

    def __init__(
        self,
        n_features: int,
        n_actions: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        alpha: float | None = None,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self._set_up(locals())


class Sarsa(_Plain, public=True):
    """Sarsa(λ), with accumulating traces."""

    __slots__ = ()
    _RULE: ClassVar = {"family": NONE, "target": GREEDY, "sigma": 1}


class WatkinsQ(_Plain, public=True):
    """Watkins's Q(λ): an action that is not greedy cuts the trace. `lambda_=0` is Q-learning."""

    __slots__ = ()
    _RULE: ClassVar = {"family": TREE_BACKUP, "target": GREEDY, "sigma": 0}


class ExpectedSarsa(_GQAgent, public=True):
    """Expected Sarsa, on the ε-greedy policy that chooses the actions. It has no trace unless it is
    given a `lambda_`."""

    __slots__ = ()
    _RULE: ClassVar = {"family": NONE, "target": BEHAVIOUR, "sigma": 0}

    def __init__(
        self,
        n_features: int,
        n_actions: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0,
        alpha: float | None = None,
        exploration_rate: float = EXPLORATION_RATE,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self._set_up(locals())


class _OffPolicy(_GQAgent):
    """`exploration_rate` is of the ε-greedy policy that chooses the actions, and
    `target_exploration_rate` of the one whose values are learned."""

    __slots__ = ()

    def __init__(
        self,
        n_features: int,
        n_actions: int,
        *,
        gamma: float = 0.99,
        lambda_: float = 0.9,
        alpha: float | None = None,
        gradient: bool = False,
        beta: float | None = None,
        exploration_rate: float = EXPLORATION_RATE,
        target_exploration_rate: float = 0,
        initial_weights: ArrayLike | None = None,
    ) -> None:
        self._set_up(locals())


class TreeBackup(_OffPolicy, public=True):
    """Tree Backup(λ) (Precup, Sutton and Singh 2000): κ = π."""

    __slots__ = ()
    _RULE: ClassVar = {"family": TREE_BACKUP, "target": EPSILON_GREEDY, "sigma": 0}


class Retrace(_OffPolicy, public=True):
    """Retrace(λ) (Munos et al. 2016): κ = min(1, π/μ)."""

    __slots__ = ()
    _RULE: ClassVar = {"family": RETRACE, "target": EPSILON_GREEDY, "sigma": 0}


class GQLambda(_OffPolicy, public=True):
    """GQ(λ) (Maei and Sutton 2010): κ = π/μ. `gradient=False` gives its semi-gradient form."""

    __slots__ = ()
    _RULE: ClassVar = {"family": IMPORTANCE, "target": EPSILON_GREEDY, "sigma": 0}
    __init__ = partialmethod(_OffPolicy.__init__, gradient=True)
