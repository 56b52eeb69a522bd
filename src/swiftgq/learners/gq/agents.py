"""GQ(σ,λ) for control, and the baselines that are settings of the same update."""

from functools import partial
from typing import ClassVar

import numpy as np

from swiftgq._support.checks import flag, whole_number
from swiftgq.learners.agent import Agent
from swiftgq.learners.gq import storage
from swiftgq.learners.gq.control import BEHAVIOUR, EPSILON_GREEDY, GREEDY, RULE, ControlState
from swiftgq.learners.gq.kernel import MAX_WEIGHTS, RECORD_SIZE, THETA, GQState, new_gq_state
from swiftgq.learners.gq.prediction import weights_of
from swiftgq.learners.gq.step_sizes import CONTROL_RATIO, CONTROL_SHARE, rates, set_rates
from swiftgq.learners.learner import Arrays, Settings, copies, require, stored
from swiftgq.learners.policies import EXPLORATION_RATE
from swiftgq.learners.settings import fraction, setting, step_size, with_settings
from swiftgq.learners.traces import IMPORTANCE, NONE, RETRACE, TREE_BACKUP

_REPEATS = 256  # room for a coder that names a weight several times


@with_settings
class _GQAgent(Agent):
    _PRECISION = np.float64
    weighs_actions = True
    _ADVICE = "try a smaller alpha or lambda_"
    _RULE: ClassVar[Settings]  # what makes each algorithm, unless it is one of its settings

    alpha: float | None = setting(step_size, default=None)

    def _check_together(self) -> None:
        if self.n_features * self.n_actions > MAX_WEIGHTS:
            raise ValueError(f"n_features × n_actions must be at most {MAX_WEIGHTS:,}")

    def _new_state(self) -> ControlState:
        gq, room = new_gq_state(self.n_features * self.n_actions), self.n_features + _REPEATS
        space = np.zeros(room, np.int32), np.zeros(room), np.zeros(self.n_actions)
        state = ControlState(gq.scalars, gq, np.zeros(1, RULE), *space)
        self._write_settings(state)
        return state

    def _write_settings(self, state: ControlState) -> None:
        settings, rule = self._RULE | self._our_settings(), state.rule[0]
        ratio = CONTROL_RATIO if settings.get("gradient") else 0
        set_rates(state.gq, rates(settings, CONTROL_SHARE, ratio))
        for name in settings.keys() & (RULE.names or ()):
            rule[name] = settings[name]

    def _apply_settings(self) -> None:
        super()._apply_settings()
        self._write_settings(self.state)

    def _set_weights(self, weights: np.ndarray) -> None:
        self.state.gq.records[THETA::RECORD_SIZE] = weights.ravel()

    def _restored(self, arrays: Arrays) -> ControlState:
        state, departed = self._new_state(), stored(arrays, "departed", np.int32, -1)
        storage.restore(state.gq, arrays)
        n_weights = self.n_features * self.n_actions
        require(((departed >= 0) & (departed < n_weights)).all(), "a weight is out of range")
        state.departed[: len(departed)] = departed
        state.taken[: len(departed)] = stored(arrays, "taken", np.float64, len(departed))
        state.rule[["draws", "n_departed"]] = stored(arrays, "draws", np.int64), len(departed)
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


@with_settings
class Sarsa(_GQAgent):
    """Sarsa(λ). A trace adds its feature's value at each visit or, with `replacing_traces`, is set
    to it (Singh and Sutton 1996)."""

    _RULE: ClassVar = {"family": NONE, "target": GREEDY, "sigma": 1}
    weighs_actions = False

    replacing_traces: bool = setting(flag, default=False)

    def _write_settings(self, state: ControlState) -> None:
        super()._write_settings(state)
        state.scalars["replacing"] = self.replacing_traces

    @classmethod
    def _from_format_2(cls, settings: Settings, arrays: Arrays) -> tuple[Settings, Arrays]:
        return settings | {"replacing_traces": False}, arrays


class WatkinsQ(_GQAgent):
    """Watkins's Q(λ): an action that is not greedy cuts the trace. `lambda_=0` is Q-learning."""

    _RULE: ClassVar = {"family": TREE_BACKUP, "target": GREEDY, "sigma": 0}


@with_settings
class ExpectedSarsa(_GQAgent):
    """Expected Sarsa, on the ε-greedy policy that chooses the actions. It has no trace unless it is
    given a `lambda_`."""

    _RULE: ClassVar = {"family": NONE, "target": BEHAVIOUR, "sigma": 0}

    lambda_: float = setting(fraction, default=0.0)
    exploration_rate: float = setting(fraction, default=EXPLORATION_RATE)


@with_settings
class _OffPolicy(_GQAgent):
    """It learns the values of an ε-greedy policy, whose ε is `target_exploration_rate`."""

    gradient: bool = setting(flag, default=False, fixed=True)
    beta: float | None = setting(step_size, default=None)
    target_exploration_rate: float = setting(fraction, default=0.0)

    def _check_together(self) -> None:
        super()._check_together()
        if self.beta and not self.gradient:
            raise ValueError("beta is the gradient form's second step size: give gradient=True too")
        if self.target_exploration_rate and getattr(self, "exploration_rate", None) == 0:
            raise ValueError("exploration_rate must be above 0 if target_exploration_rate is")


@with_settings
class TreeBackup(_OffPolicy):
    """Tree Backup(λ) (Precup, Sutton and Singh 2000): κ = π."""

    _RULE: ClassVar = {"family": TREE_BACKUP, "target": EPSILON_GREEDY, "sigma": 0}

    exploration_rate: float = setting(fraction, default=EXPLORATION_RATE)


@with_settings
class Retrace(_OffPolicy):
    """Retrace(λ) (Munos et al. 2016): κ = min(1, π/μ), where μ has the ε `exploration_rate`."""

    _RULE: ClassVar = {"family": RETRACE, "target": EPSILON_GREEDY, "sigma": 0}

    exploration_rate: float = setting(fraction, default=EXPLORATION_RATE)


@with_settings
class GQLambda(_OffPolicy):
    """GQ(λ) (Maei and Sutton 2010): κ = π/μ. `gradient=False` gives its semi-gradient form."""

    _RULE: ClassVar = {"family": IMPORTANCE, "target": EPSILON_GREEDY, "sigma": 0}

    gradient: bool = setting(flag, default=True, fixed=True)
    exploration_rate: float = setting(fraction, default=EXPLORATION_RATE)


@with_settings
class GQControl(_OffPolicy):
    """GQ(σ,λ) (arXiv:1909.02877) with an ε-greedy target policy, which is greedy by default.

    With a `sigma_spread`, σ is drawn at each step from a normal distribution, by `seed`.
    `gradient=False` gives the paper's semi-gradient Q(σ,λ).
    """

    _RULE: ClassVar = {"family": NONE, "target": EPSILON_GREEDY}

    gradient: bool = setting(flag, default=True, fixed=True)
    sigma: float = setting(fraction, default=0.5)
    sigma_spread: float = setting(fraction, default=0.0)
    seed: int = setting(partial(whole_number, low=0, high=2**63 - 1), default=0, fixed=True)

    def _new_state(self) -> ControlState:
        state = super()._new_state()
        state.rule["draws"] = self.seed * 0x9E3779B97F4A7C15 % 2**62  # seeds start far apart
        return state
