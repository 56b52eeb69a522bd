"""Small problems of off-policy prediction, each with its exact analysis. See docs/exact.md.

With `state_only`, features are of the state alone, as the papers print them. Otherwise each action
has its own copy of them, which is the least change that lets GQ(σ,λ)'s σ matter.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from swiftgq.environments.finite import FiniteMDP
from swiftgq.environments.transitions import Process
from swiftgq.exact import LinearModel

TITLES = {
    "two_state": "Two-state example",
    "baird": "Baird's star",
    "boyan": "Boyan's chain",
    "cart_pole": "Linear cart-pole",
    "collision": "Collision",
}
GAMMA = 0.99
BOYAN_STATES = 14  # the last is terminal


@dataclass(frozen=True, eq=False)
class Domain:
    """A process under two fixed policies, and the weights that learning starts from."""

    title: str
    process: Process
    initial_weights: np.ndarray

    def __post_init__(self) -> None:
        self.initial_weights.flags.writeable = False  # `domain` gives every caller the same ones

    @cached_property
    def model(self) -> LinearModel:
        return LinearModel(self.process)


def _features(of_state: np.ndarray, state_only: bool) -> np.ndarray:
    if state_only:
        return of_state
    blocks = np.einsum("ab,sp->sabp", np.eye(2), of_state)
    return blocks.reshape(len(of_state), 2, -1)


def two_state(state_only: bool = False) -> Domain:
    """The counterexample of arXiv:1909.02877. Actions: right, left."""
    features = _features(np.array([[1], [2]]), state_only)
    transitions = [[[0, 1], [1, 0]]] * 2
    mdp = FiniteMDP(transitions, np.zeros((2, 2)), features, [[0.5, 0.5]] * 2, [[1, 0]] * 2, GAMMA)
    return Domain(TITLES["two_state"], mdp, np.array([2.0, 0.0])[: features.shape[-1]])


def baird(state_only: bool = False) -> Domain:
    """Actions: dashed, solid."""
    features = _features(np.column_stack([np.diag([2] * 6 + [1]), [1] * 6 + [2]]), state_only)
    transitions = [[[1 / 6] * 6 + [0.0], [0.0] * 6 + [1.0]]] * 7
    behaviour, target = [[6 / 7, 1 / 7]] * 7, [[0, 1]] * 7
    mdp = FiniteMDP(transitions, np.zeros((7, 2)), features, behaviour, target, GAMMA)
    weights = np.resize([1.0, 1, 1, 1, 1, 1, 10, 1], features.shape[-1])
    return Domain(TITLES["baird"], mdp, weights)


def boyan_features() -> np.ndarray:
    """Four triangles over all fourteen states."""
    spacing = (BOYAN_STATES - 1) / 3
    return (1 - abs(np.arange(BOYAN_STATES)[:, None] / spacing - np.arange(4))).clip(0)


def boyan(state_only: bool = False) -> Domain:
    """Actions: one state on, two states on."""
    n = BOYAN_STATES - 1
    features = _features(boyan_features()[:n], state_only)
    transitions = np.stack([np.eye(n, k=1), np.eye(n, k=2)], axis=1)
    rewards = [[-3, -3]] * (n - 1) + [[-2, -2]]
    behaviour, target = [[0.5, 0.5]] * n, [[0.1, 0.9]] * n
    mdp = FiniteMDP(transitions, rewards, features, behaviour, target, GAMMA, start=np.eye(n)[0])
    return Domain(TITLES["boyan"], mdp, np.zeros(features.shape[-1]))


def cart_pole(state_only: bool = False) -> Domain:
    """The linearised pole under Gaussian policies. Its one action adds one feature."""
    from swiftgq.environments.linear_cart_pole import LinearCartPole  # it alone needs SciPy

    process = LinearCartPole(state_only=state_only)
    return Domain(TITLES["cart_pole"], process, np.zeros(process.n_features))


def collision(rng: np.random.Generator, state_only: bool = True) -> Domain:
    """The task of arXiv:2106.00922, with features drawn from `rng`. Actions: forward, turn away."""
    three_of_six = rng.permuted([[1, 1, 1, 0, 0, 0]] * 8, axis=1)
    features = _features(three_of_six, state_only)
    mdp = FiniteMDP(
        transitions=np.stack([np.eye(8, k=1), np.zeros((8, 8))], axis=1),
        rewards=[[0, 0]] * 7 + [[1, 0]],
        features=features,
        behaviour=[[1.0, 0.0]] * 4 + [[0.5, 0.5]] * 4,
        target=[[1, 0]] * 8,
        gamma=0.9,
        start=[0.25] * 4 + [0] * 4,
    )
    return Domain(TITLES["collision"], mdp, np.zeros(features.shape[-1]))


@cache
def domain(name: str, state_only: bool = False) -> Domain:
    """A domain by name, built once. Collision differs from run to run: call `collision`."""
    makers = {make.__name__: make for make in (two_state, baird, boyan, cart_pole)}
    if name not in makers:
        raise ValueError(f"name must be one of {', '.join(makers)}, not {name!r}")
    return makers[name](state_only)


@cache
def checkpoints(steps: int) -> np.ndarray:
    """When to measure a run: evenly, and more often at first, where the error falls fastest."""
    spaced = np.linspace(0, steps, 201), np.geomspace(1, steps, 100)
    step = np.unique(np.concatenate(spaced).round().astype(int))
    step.flags.writeable = False
    return step


def time_average(errors: np.ndarray, step: np.ndarray) -> float:
    """The mean over all steps, of errors that were measured at these steps."""
    return float(np.trapezoid(errors, step) / (step[-1] - step[0]))
