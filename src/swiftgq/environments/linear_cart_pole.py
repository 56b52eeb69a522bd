"""Linearised cart-pole balancing, with the constants of Dann, Neumann and Peters (2014).

Both policies are Gaussian around the optimal linear controller, so x = (s, a) is Gaussian too.
Features and reward are quadratic in x, which makes ψ = (1, x ⊗ x) a closed basis for exact algebra.
"""

import numpy as np
from scipy.linalg import block_diag, solve_discrete_are, solve_discrete_lyapunov

from swiftgq.environments.transitions import Operators, Transitions
from swiftgq.jit import kernel

# s′ = DYNAMICS·(s, a) + noise, and the reward is −Σ COSTS·x².
DYNAMICS = np.array(
    [
        [1, 0.1, 0, 0, 0],
        [1 / 3, 1.02, 0, 0, -1 / 3],
        [0, 0, 1, 0.1, 0],
        [0.981, -4 / 15, 0, 1, 4 / 15],
    ]
)
COSTS = np.array([100, 0, 1, 0, 0.1])
START = np.array([1e-4, 0, 0, 0])
GAMMA = 0.95
STATE_NOISE, TARGET_NOISE, BEHAVIOUR_NOISE = 0.01, 0.001, 0.1  # variances; the first is on s₄


def optimal_gain() -> np.ndarray:
    """K of the best policy a = Ks for the discounted cost."""
    a, b = np.sqrt(GAMMA) * DYNAMICS[:, :4], np.sqrt(GAMMA) * DYNAMICS[:, 4:]
    cost = solve_discrete_are(a, b, np.diag(COSTS[:4]), COSTS[4:, None])
    return -(b.T @ cost @ a)[0] / (COSTS[4] + (b.T @ cost @ b).item())


def _density(noise: np.ndarray, variance: float) -> np.ndarray:
    return np.exp(-(noise**2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)


@kernel
def _add_dynamics(closed_loop: np.ndarray, x: np.ndarray) -> None:
    """Turn rows of noise into a trajectory."""
    for t in range(1, len(x)):
        for i in range(5):
            for j in range(5):
                x[t, i] += closed_loop[i, j] * x[t - 1, j]


class LinearCartPole:
    """φ = (1, s₁², …, s₄², a²), each square divided by its stationary standard deviation."""

    gamma = GAMMA

    def __init__(self, *, state_only: bool) -> None:
        self.gain = optimal_gain()
        self.n_features = 5 if state_only else 6
        self._with_action = np.vstack([np.eye(4), self.gain])
        self._closed_loop = self._with_action @ DYNAMICS
        self._covariance = solve_discrete_lyapunov(self._closed_loop, self._noise(BEHAVIOUR_NOISE))
        self._scales = 1 / (np.sqrt(2) * np.diag(self._covariance))

    def _noise(self, action_noise: float) -> np.ndarray:
        push = self._with_action[:, 3]
        return STATE_NOISE * np.outer(push, push) + np.diag([0, 0, 0, 0, action_noise])

    def _expectation(self, action_noise: float) -> np.ndarray:
        """Maps a function's coefficients over ψ to those of its discounted mean one step on."""
        operator = block_diag(1, np.kron(self._closed_loop, self._closed_loop).T)
        operator[0, 1:] = self._noise(action_noise).ravel()
        return GAMMA * operator

    def operators(self) -> Operators:
        c = self._covariance
        mean = np.append(1, c)
        moments = np.outer(mean, mean)  # and Isserlis' theorem for the fourth moments
        moments[1:, 1:] += (np.einsum("ik,jl", c, c) + np.einsum("il,jk", c, c)).reshape(25, 25)
        squares = np.eye(26)[:, 1::6]
        features = np.column_stack([np.eye(26)[:, 0], squares * self._scales])[:, : self.n_features]
        behaviour, target = self._expectation(BEHAVIOUR_NOISE), self._expectation(TARGET_NOISE)
        return Operators(features, moments, behaviour, target, -squares @ COSTS, None)

    def _features(self, squares: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(squares)), squares * self._scales])[
            :, : self.n_features
        ]

    def sample(self, steps: int, rng: np.random.Generator) -> Transitions:
        noise = rng.standard_normal((steps + 1, 2)) * np.sqrt([STATE_NOISE, BEHAVIOUR_NOISE])
        x = np.outer(noise[:, 0], self._with_action[:, 3])
        x[0] = self._with_action @ START
        exploration = noise[:, 1]
        x[:, 4] += exploration
        _add_dynamics(self._closed_loop, x)
        squares = x**2
        expected = np.column_stack([squares[:, :4], (x[:, 4] - exploration) ** 2 + TARGET_NOISE])
        phi = self._features(squares)
        target, behaviour = (_density(exploration, v) for v in (TARGET_NOISE, BEHAVIOUR_NOISE))
        return Transitions(
            features=phi[:-1],
            rewards=-(squares[:-1] * COSTS).sum(1),
            next_features=phi[1:],
            expected_features=self._features(expected)[1:],
            terminal=np.zeros(steps, bool),
            next_target=target[1:],
            next_behaviour=behaviour[1:],
            target=target[:-1],
            behaviour=behaviour[:-1],
            discounts=np.full(steps, GAMMA),
        )
