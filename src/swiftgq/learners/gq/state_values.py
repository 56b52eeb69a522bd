"""Off-policy learning of state values, on GQ's kernel.

    δ = R + γwᵀx′ − wᵀx        F ← 1 + γρ_previous·F        e ← γλκ_previous·e + Mx
    w ← w + α(ρδe − ργ(1 − λ)(eᵀh)x′)        h ← h + β(ρδe − (hᵀx)x − ch)

Here w is the kernel's θ, and ρe is the trace z of the papers, which have κ = ρ. M is λ + (1 − λ)F
if the learner is emphatic, and otherwise 1. h is `h_scale`·ω, so that its decay visits no weight.
"""

import math
from typing import NamedTuple

import numpy as np

from swiftgq.features.vector import Features, value_at
from swiftgq.jit import inline, subroutine
from swiftgq.learners.gq.kernel import (
    OMEGA,
    RECORD_SIZE,
    GQState,
    Transition,
    add_to_omega,
    add_to_theta,
    arrive,
    depart,
    new_gq_state,
    value,
)
from swiftgq.learners.gq.step_sizes import fit_to_arrival
from swiftgq.learners.interface import forget, read_weights
from swiftgq.learners.predictor import Arrival
from swiftgq.learners.traces import TREE_BACKUP, weight_of

SMALLEST_H_SCALE, LARGEST_H_SCALE = 1e-50, 1e50
LASTING = (
    "h_scale",
    "follow_on",  # γρF of the latest transition
    *("rho", "kappa"),  # of the action taken at the held features
)
RULE = np.dtype(
    [(name, "f8") for name in ("regularization", *LASTING)]
    + [(name, "i8") for name in ("family", "emphatic", "n_held")]
)


class TDState(NamedTuple):
    scalars: np.ndarray  # those of `gq`
    gq: GQState
    rule: np.ndarray
    held_indices: np.ndarray  # the latest features, whose transition has yet to end
    held_values: np.ndarray

    def evaluate(self, features: Features, out: np.ndarray) -> None:
        out[0] = value(self.gq, features, 0)

    def learn_arrival(self, arrival: Arrival, next_value: np.ndarray) -> float:
        rule, (indices, values) = self.rule[0], arrival.features
        error = _end_held(self, arrival.reward, arrival.features, next_value[0], arrival.gamma)
        for j in range(len(indices)):
            self.held_indices[j], self.held_values[j] = indices[j], value_at(values, j)
        rule.n_held, rule.rho = len(indices), arrival.rho
        if rule.family == TREE_BACKUP:
            rule.kappa = arrival.target_probability
        else:
            rule.kappa = weight_of(rule.family, arrival.rho, 1.0)
        self.scalars[0].in_episode = True
        return error

    def finish(self, reward: float) -> float:
        nothing = Features(self.held_indices[:0], self.held_values)
        error = _end_held(self, reward, nothing, 0.0, 0.0)
        forget(self)
        return error

    def forget(self) -> None:
        forget(self.gq)
        self.rule[0].follow_on = 0.0

    def learn_from(self, transition: Transition, factors: tuple[float, float]) -> float:
        return _learn(self, transition, value(self.gq, transition.next_features, 0), factors)

    def read_weights(self, out: np.ndarray) -> None:
        read_weights(self.gq, out)


def new_td_state(n_features: int) -> TDState:
    gq, rule = new_gq_state(n_features), np.zeros(1, RULE)
    rule["h_scale"] = 1
    return TDState(gq.scalars, gq, rule, np.zeros(n_features, np.int32), np.zeros(n_features))


@subroutine
def _fold_h_scale(state: TDState) -> None:
    s, rule, records = state.scalars[0], state.rule[0], state.gq.records
    for place in range(OMEGA, len(records), RECORD_SIZE):
        records[place] *= rule.h_scale
    s.omega_gain *= rule.h_scale
    s.trace_omega *= rule.h_scale
    rule.h_scale = 1.0


@inline
def _decay_h(state: TDState, beta: float) -> None:
    """h ← (1 − βc)h. Tiny features make a default β huge, and it must not overshoot."""
    rule = state.rule[0]
    kept = 1 - beta * rule.regularization
    rule.h_scale *= max(kept, 0.0) if state.scalars[0].beta_share else kept
    if not SMALLEST_H_SCALE <= abs(rule.h_scale) <= LARGEST_H_SCALE:
        _fold_h_scale(state)


@inline
def _learn(
    state: TDState, transition: Transition, next_value: float, factors: tuple[float, float]
) -> float:
    gq, s, rule = state.gq, state.scalars[0], state.rule[0]
    gamma, rho, old_scale = transition.gamma, transition.rho, rule.h_scale
    emphasis = 1.0
    if rule.emphatic:
        follow_on = 1 + rule.follow_on
        emphasis, rule.follow_on = s.lambda_ + (1 - s.lambda_) * follow_on, gamma * rho * follow_on
    h_x = old_scale * depart(gq, transition.features, 0, emphasis, rho)
    fit_to_arrival(s, transition.next_features)
    alpha_factor, beta_factor = factors
    if rule.regularization:
        _decay_h(state, s.beta * beta_factor)
    beta_factor /= rule.h_scale
    add_to_omega(gq, transition.features, 0, -s.beta * beta_factor * h_x)
    weighted = rho * alpha_factor, rho * beta_factor
    error, correction = arrive(gq, transition.reward, gamma, next_value, transition.kappa, weighted)
    add_to_theta(gq, transition.next_features, 0, (1 - s.lambda_) * old_scale * correction)
    return error


@inline
def _end_held(
    state: TDState, reward: float, following: Features, next_value: float, gamma: float
) -> float:
    """Learn from the transition that leaves the held features, if there are any."""
    s, rule = state.scalars[0], state.rule[0]
    if not s.in_episode:
        return math.nan if s.diverged else 0.0
    held = Features(state.held_indices[: rule.n_held], state.held_values)
    transition = Transition(
        held, reward, following, following, gamma, 1.0, rule.kappa, rule.rho, False
    )
    return _learn(state, transition, next_value, (1.0, 1.0))
