"""GQ(σ,λ) and its relatives for control: the kernel, with a weight for each action and feature."""

import math
from typing import Any, NamedTuple

import numpy as np

from swiftgq.features.tiling import mix
from swiftgq.features.vector import Features, value_at
from swiftgq.jit import inline, subroutine
from swiftgq.learners.gq.kernel import (
    GQState,
    add_to_omega,
    add_to_theta,
    arrive,
    correction_shares,
    depart,
    value,
)
from swiftgq.learners.gq.step_sizes import fit_to_arrival
from swiftgq.learners.interface import Step, forget
from swiftgq.learners.policies import best_of, epsilon_greedy_probabilities
from swiftgq.learners.traces import IMPORTANCE, weight_of

# The target policy: ε-greedy, the behaviour policy, or greedy with ties going to the action taken.
EPSILON_GREEDY, BEHAVIOUR, GREEDY = range(3)
RULE = np.dtype(
    [(name, "f8") for name in ("sigma", "sigma_spread", "target_exploration_rate")]
    + [(name, "i8") for name in ("n_features", "family", "target", "draws", "n_departed")]
)


class ControlState(NamedTuple):
    scalars: np.ndarray  # those of `gq`
    gq: GQState
    rule: np.ndarray
    departed: np.ndarray  # the weights whose ω the latest departure lowered
    taken: np.ndarray  # and by how much
    target: np.ndarray  # work space

    def evaluate(self, features: Features, out: np.ndarray) -> None:
        for action in range(len(out)):
            out[action] = value(self.gq, features, _offset(self, action))

    def update(self, step: Step) -> float:
        error = _arrive(self, step) if self.scalars[0].in_episode else 0.0
        (indices, values), offset = step.features, _offset(self, step.action)
        omega_phi = depart(self.gq, step.features, offset, 1.0, 1.0)
        taken = self.gq.scalars[0].beta * omega_phi
        add_to_omega(self.gq, step.features, offset, -taken)
        self.rule[0].n_departed = len(indices) if taken else 0
        if taken:
            for j in range(len(indices)):
                self.departed[j], self.taken[j] = offset + indices[j], taken * value_at(values, j)
        return error

    def finish(self, reward: float) -> float:
        error = math.nan if self.scalars[0].diverged else 0.0
        if self.scalars[0].in_episode:
            error = arrive(self.gq, reward, 0.0, 0.0, 0.0, (1.0, 1.0))[0]
        forget(self.gq)
        return error

    def forget(self) -> None:
        if self.scalars[0].in_episode:  # the latest transition will never end
            lowered = Features(self.departed[: self.rule[0].n_departed], self.taken)
            add_to_omega(self.gq, lowered, 0, 1.0)
        forget(self.gq)


@inline
def _offset(state: ControlState, action: int) -> int:
    """The action's first weight."""
    return action * state.rule[0].n_features


@inline
def _uniform(rule: Any) -> float:
    rule.draws += 1
    return (np.int64(mix(mix(np.uint64(rule.draws))) >> np.uint64(11)) + 0.5) * 2.0**-53


@subroutine
def _dynamic_sigma(rule: Any) -> float:
    normal = math.sqrt(-2 * math.log(_uniform(rule))) * math.cos(2 * math.pi * _uniform(rule))
    return min(max(rule.sigma + rule.sigma_spread * normal, 0.0), 1.0)


@inline
def _find_target_policy(state: ControlState, step: Step) -> None:
    rule, values, target = state.rule[0], step.values, state.target
    if len(step.target) or rule.target == BEHAVIOUR:
        for action in range(len(values)):
            target[action] = step.target[action] if len(step.target) else step.behaviour[action]
    elif rule.target == GREEDY and values[step.action] == best_of(values)[0]:
        for action in range(len(values)):
            target[action] = action == step.action
    else:
        epsilon_greedy_probabilities(values, rule.target_exploration_rate, target)


@inline
def _arrive(state: ControlState, step: Step) -> float:
    rule, target, taken = state.rule[0], state.target, step.action
    best, ties, _ = best_of(step.values)
    greedy = rule.target != BEHAVIOUR and not (len(step.target) or rule.target_exploration_rate)
    chance, sigma, expected = 1.0, 1.0, 0.0
    if not (greedy and ties == 1 and step.values[taken] == best):
        _find_target_policy(state, step)
        chance = target[taken]
    if chance < 1:  # otherwise φ̄′ = φ′, and every σ acts like σ = 1
        sigma = _dynamic_sigma(rule) if rule.sigma_spread else rule.sigma
        for action in range(len(step.values)):
            expected += target[action] * step.values[action] if target[action] else 0.0
    kappa = weight_of(rule.family, chance, step.behaviour[taken])
    next_value = sigma * step.values[taken] + (1 - sigma) * expected
    s, features = state.gq.scalars[0], step.features
    fit_to_arrival(s, features)
    error, correction = arrive(state.gq, step.reward, step.gamma, next_value, kappa, (1.0, 1.0))
    if correction:
        averaged = rule.family == IMPORTANCE
        along_next, along_expected = correction_shares(sigma, s.lambda_, kappa, averaged)
        if chance < 1:
            for action in range(len(step.values)):
                amount = correction * along_expected * target[action]
                add_to_theta(state.gq, features, _offset(state, action), amount)
        else:
            along_next += along_expected
        add_to_theta(state.gq, features, _offset(state, taken), correction * along_next)
    return error
