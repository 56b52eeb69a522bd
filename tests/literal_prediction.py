"""Dense transcriptions of the published prediction algorithms, each in its own paper's form. They
share no code with the package.

`learn` takes one transition: x, the ratio ρ and target probability π of its action, the reward, and
x′ with its discount. A new episode has `gamma` = 0, the discount that led to x.
"""

import numpy as np


class OffPolicyTD:
    """Sutton and Barto (2018), §12.9, with per-decision ratios in the trace."""

    def __init__(self, weights, *, lambda_, alpha, beta=0.0, regularization=0.0):
        self.w, (self.z, self.h) = np.array(weights, float), np.zeros((2, len(weights)))
        self.lambda_, self.alpha, self.beta, self.c = lambda_, alpha, beta, regularization
        self.gamma = self.old_rho = self.old_pi = self.follow_on = 0.0

    def learn(self, x, rho, pi, reward, next_x, next_gamma):
        delta = reward + next_gamma * self.w @ next_x - self.w @ x
        self.update(x, rho, delta, next_x, next_gamma)
        self.gamma, self.old_rho, self.old_pi = next_gamma, rho, pi
        return delta

    def update(self, x, rho, delta, next_x, next_gamma):
        self.z = rho * (self.gamma * self.lambda_ * self.z + x)
        self.w += self.alpha * delta * self.z


class GTD(OffPolicyTD):
    """Maei (2011), as in Sutton and Barto, §12.11."""

    def update(self, x, rho, delta, next_x, next_gamma):
        z = self.z = rho * (self.gamma * self.lambda_ * self.z + x)
        self.w += self.alpha * (delta * z - next_gamma * (1 - self.lambda_) * (z @ self.h) * next_x)
        self.h += self.beta * (delta * z - (self.h @ x) * x)


class TDRC(GTD):
    """Ghiassian et al. (2020): GTD with an ℓ₂ penalty on h."""

    def update(self, x, rho, delta, next_x, next_gamma):
        penalty = self.beta * self.c * self.h
        super().update(x, rho, delta, next_x, next_gamma)
        self.h -= penalty


class EmphaticTD(OffPolicyTD):
    """Sutton, Mahmood and White (2016), with an interest of 1."""

    def update(self, x, rho, delta, next_x, next_gamma):
        self.follow_on = self.old_rho * self.gamma * self.follow_on + 1
        emphasis = self.lambda_ + (1 - self.lambda_) * self.follow_on
        self.z = rho * (self.gamma * self.lambda_ * self.z + emphasis * x)
        self.w += self.alpha * delta * self.z


class VTrace(OffPolicyTD):
    """Espeholt et al. (2018) in the backward view, with c̄ = 1 and ρ̄ = ∞."""

    def update(self, x, rho, delta, next_x, next_gamma):
        self.z = self.gamma * self.lambda_ * min(1, self.old_rho) * self.z + x
        self.w += self.alpha * rho * delta * self.z


class TreeBackup(OffPolicyTD):
    """Tree Backup's trace for state values (Ghiassian and Sutton 2021)."""

    def update(self, x, rho, delta, next_x, next_gamma):
        self.z = self.gamma * self.lambda_ * self.old_pi * self.z + x
        self.w += self.alpha * rho * delta * self.z


class GQLambda:
    """Maei and Sutton (2010), for action values. ρ is of the action in φ."""

    def __init__(self, weights, *, gamma, lambda_, alpha, beta):
        self.theta, (self.e, self.w) = np.array(weights, float), np.zeros((2, len(weights)))
        self.gamma, self.lambda_, self.alpha, self.beta = gamma, lambda_, alpha, beta

    def learn(self, phi, rho, reward, expected):
        delta = reward + self.gamma * self.theta @ expected - self.theta @ phi
        e = self.e = phi + self.gamma * self.lambda_ * rho * self.e
        kappa = self.gamma * (1 - self.lambda_)
        self.theta += self.alpha * (delta * e - kappa * (self.w @ e) * expected)
        self.w += self.beta * (delta * e - (self.w @ phi) * phi)
