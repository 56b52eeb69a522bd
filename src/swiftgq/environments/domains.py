"""The prediction domains of arXiv:1909.02877, with their initial weights.

As printed, Baird, Boyan and cart-pole have features of the state alone, and then σ has no effect.
Unless `state_only` is set, each action gets its own copy of the features.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from swiftgq.environments.finite import FiniteMDP

if TYPE_CHECKING:
    from swiftgq.environments.linear_cart_pole import CartPole

GAMMA = 0.99
BOYAN_STATES = 14  # the last is terminal


class Domain(NamedTuple):
    process: "FiniteMDP | CartPole"
    initial_weights: np.ndarray


def _by_action(features: np.ndarray, state_only: bool) -> np.ndarray:
    blocks = np.ones((2, 1)) if state_only else np.eye(2)
    return np.einsum("ab,sp->sabp", blocks, features).reshape(len(features), 2, -1)


def two_state(state_only: bool = False) -> Domain:
    """Actions: right, left."""
    features = _by_action(np.array([[1], [2]]), state_only)
    transitions = [[[0, 1], [1, 0]]] * 2
    mdp = FiniteMDP(transitions, np.zeros((2, 2)), features, [[0.5, 0.5]] * 2, [[1, 0]] * 2, GAMMA)
    return Domain(mdp, np.array([2.0, 0.0])[: features.shape[2]])


def baird(state_only: bool = False) -> Domain:
    """Actions: dashed, solid."""
    of_state = np.column_stack([np.diag([2] * 6 + [1]), [1] * 6 + [2]])
    features = _by_action(of_state, state_only)
    transitions = [[[1 / 6] * 6 + [0.0], [0.0] * 6 + [1.0]]] * 7
    behaviour, target = [[6 / 7, 1 / 7]] * 7, [[0, 1]] * 7
    mdp = FiniteMDP(transitions, np.zeros((7, 2)), features, behaviour, target, GAMMA)
    return Domain(mdp, np.resize([1.0, 1, 1, 1, 1, 1, 10, 1], features.shape[2]))


def boyan_features() -> np.ndarray:
    """Four triangles over all fourteen states."""
    spacing = (BOYAN_STATES - 1) / 3
    return (1 - abs(np.arange(BOYAN_STATES)[:, None] / spacing - np.arange(4))).clip(0)


def boyan(state_only: bool = False) -> Domain:
    """Actions: one state on, two states on."""
    n = BOYAN_STATES - 1
    features = _by_action(boyan_features()[:n], state_only)
    transitions = np.stack([np.eye(n, k=1), np.eye(n, k=2)], axis=1)
    rewards = [[-3, -3]] * (n - 1) + [[-2, -2]]
    behaviour, target = [[0.5, 0.5]] * n, [[0.1, 0.9]] * n
    mdp = FiniteMDP(transitions, rewards, features, behaviour, target, GAMMA, start=np.eye(n)[0])
    return Domain(mdp, np.zeros(features.shape[2]))


def cart_pole(state_only: bool = False) -> Domain:
    from swiftgq.environments.linear_cart_pole import CartPole  # only this domain needs SciPy

    process = CartPole(state_only=state_only)
    return Domain(process, np.zeros(process.n_features))


DOMAINS = {domain.__name__: domain for domain in (two_state, baird, boyan, cart_pole)}
