"""Dense float64 transcriptions of the papers and of their special cases. They share no code with
the package."""

import numpy as np


class LiteralSwiftSarsa:
    """Algorithm 1 of arXiv:2507.19539, line for line."""

    def __init__(
        self,
        n_features,
        n_actions,
        *,
        gamma,
        lambda_,
        initial_step_size,
        meta_step_size,
        max_step_size,
        min_step_size,
        step_size_decay,
        reset_when_bounded=True,
        dtype=np.float64,
    ):
        self.gamma, self.lambda_, self.theta = gamma, lambda_, meta_step_size
        self.eta, self.eta_min, self.epsilon = max_step_size, min_step_size, step_size_decay
        shape = (n_actions, n_features)
        for name in ["w", "h_old", "h_temp", "z_delta", "p", "h", "z", "z_bar"]:
            setattr(self, name, np.zeros(shape, dtype))
        self.beta = np.full(shape, np.log(initial_step_size), dtype)
        self.seen = np.zeros(shape, bool)
        self.v_delta = self.v_old = 0.0
        self.bounded_steps, self.resets = 0, reset_when_bounded
        self.ceiling = self.eta

    def action_values(self, indices, values):
        return self.w[:, indices] @ values

    def learn(self, i, reward, k, phi, gamma=None):
        gamma = self.gamma if gamma is None else gamma
        v = float(self.w[k, i] @ phi)
        delta = reward + gamma * v - self.v_old

        self.before_first_loop(delta, gamma)
        correction = self.z_delta * self.v_delta
        delta_w = delta * self.z - correction
        self.w += delta_w
        beta = self.beta + self.theta * (delta - self.v_delta) * self.p / np.exp(self.beta)
        limits = float(np.log(self.eta_min)), float(np.log(self.ceiling))
        np.copyto(self.beta, beta.clip(*limits), where=self.seen)
        self.h_old = self.h
        self.h = self.h_temp + delta * self.z_bar - correction
        self.h_temp = self.h.copy()
        self.z_delta[:] = 0
        for trace in self.z, self.p, self.z_bar:
            trace *= gamma * self.lambda_

        self.before_second_loop(phi)
        at = k, i
        self.seen[at] = True
        tau = float(np.exp(self.beta[at]) @ phi**2)
        b = float(self.z[at] @ phi)
        self.v_delta = float(delta_w[at] @ phi)
        z_delta = (self.eta / tau if tau > self.eta else 1) * np.exp(self.beta[at]) * phi
        self.z_delta[at] = z_delta
        self.z[at] += z_delta * (1 - b)
        self.p[at] += phi * self.h_old[at]
        self.z_bar[at] += z_delta * (1 - b - phi * self.z_bar[at])
        h = self.h[at]
        self.h_temp[at] = h - z_delta * phi * h - self.h_old[at] * phi * (self.z[at] - z_delta)
        if tau > self.eta:
            self.bounded_steps += 1
            self.beta[at] += self.log_decay(phi)
            if self.resets:
                self.h_temp[at] = self.h[at] = self.z_bar[at] = 0
        self.v_old = v

    def log_decay(self, phi):
        return phi**2 * np.log(self.epsilon)

    def before_first_loop(self, delta, gamma):
        pass

    def before_second_loop(self, phi):
        pass


class LiteralDefaults(LiteralSwiftSarsa):
    """The same, with the rules of docs/tuning.md in place of its settings."""

    def __init__(self, n_features, n_actions, *, gamma, lambda_):
        rates = {"initial_step_size": 1, "meta_step_size": 0, "min_step_size": 1e-30}
        rates |= {"max_step_size": 0.2, "step_size_decay": 0.999}
        super().__init__(n_features, n_actions, gamma=gamma, lambda_=lambda_, **rates)
        self.errors = self.mean_square = self.mean_decay = 0
        self.vectors, self.window, self.size, self.entry = 0, [], None, None

    def before_first_loop(self, delta, gamma):
        if delta and self.size:
            self.errors += 1
            share = max(1 / self.errors, 1e-3)
            self.mean_decay += share * (gamma * self.lambda_ - self.mean_decay)
            if delta**2 > 1000 * self.mean_square:
                share = max(share, 0.1)
            self.mean_square += share * (delta**2 - self.mean_square)
            shortness = np.clip(10 * (1 - self.mean_decay), 0.1, 1)
            self.theta = 1e-3 * shortness**2 / (self.mean_square * self.entry)

    def before_second_loop(self, phi):
        if not len(phi):
            return
        self.vectors += 1
        weight = min(1, 100 * (self.size or np.inf) / (phi @ phi))
        self.window.append((weight * phi @ phi, weight * len(phi)))
        if not np.log2(self.vectors).is_integer():
            return
        size, active = np.mean(self.window, axis=0)
        size, self.window = max(size, 1 / self.vectors**2), []
        if self.size:
            changes = np.log([size / self.size, size / active / self.entry])
            if abs(changes).max() <= np.log(1.5):
                return
        self.beta -= np.log(self.first_alpha()) if self.size else 0
        self.size, self.entry = size, size / active
        self.ceiling = 0.2 / self.entry
        self.beta += np.log(self.first_alpha())
        self.eta_min = min(np.exp(-15) / self.entry, self.first_alpha() / 100)
        for memory in self.h, self.h_old, self.h_temp, self.p, self.z_bar:
            memory[:] = 0

    def first_alpha(self):
        return min(0.1 / self.size, self.ceiling)

    def log_decay(self, phi):
        return np.maximum(super().log_decay(phi) / self.entry, np.log(0.99))


class TrueOnlineSarsa:
    """van Seijen et al. (2016), Algorithm 3, over dense state-action features."""

    def __init__(self, size, gamma, lambda_, alpha):
        self.gamma, self.lambda_, self.alpha = gamma, lambda_, alpha
        self.w, self.e, self.q_old = np.zeros(size), np.zeros(size), 0.0

    def learn(self, x, reward, next_x):
        q, next_q = self.w @ x, self.w @ next_x
        delta = reward + self.gamma * next_q - q
        decay = self.gamma * self.lambda_
        self.e = decay * self.e + x - self.alpha * decay * (self.e @ x) * x
        self.w += self.alpha * (delta + q - self.q_old) * self.e - self.alpha * (q - self.q_old) * x
        self.q_old = next_q


class LiteralGQ:
    """Algorithm 1 of arXiv:1909.02877, with the matrix v of its Eq. 23 formed as printed."""

    def __init__(self, initial_weights, *, gamma, lambda_, alpha, beta):
        self.gamma, self.lambda_, self.alpha, self.beta = gamma, lambda_, alpha, beta
        self.theta, self.decay = np.array(initial_weights, float), 0
        self.omega, self.e = np.zeros((2, len(self.theta)))

    def learn(self, phi, reward, next_phi, expected, sigma, kappa=1):
        """A trace weight κ′ scales the λ of the next step."""
        gamma, lambda_, theta, omega = self.gamma, self.lambda_ * kappa, self.theta, self.omega
        e = self.e = self.decay * self.e + phi
        self.decay = lambda_ * gamma
        target = sigma * theta @ next_phi + (1 - sigma) * theta @ expected
        delta = reward + gamma * target - theta @ phi
        v = sigma * (1 - lambda_) * np.outer(next_phi, e)
        v += (1 - sigma) * np.outer(expected - lambda_ * next_phi, e)
        self.theta = theta + self.alpha * (delta * e - gamma * v @ omega)
        self.omega = omega + self.beta * (delta * e - phi * (omega @ phi))
        return delta


class LiteralControl:
    """The textbook control algorithms, each written out on its own over dense features.

    `learn` takes one whole transition: x and x′ are of the states, and π and μ are at x′.
    """

    def __init__(self, name, n_features, n_actions, *, gamma, lambda_, alpha, beta=0.0, sigma=0.0):
        self.name, self.gamma, self.lambda_ = name, gamma, lambda_
        self.alpha, self.beta, self.sigma = alpha, beta, sigma
        self.w, self.omega, self.e = np.zeros((3, n_actions, n_features))

    def learn(self, x, a, reward, next_x, next_a, pi, mu):
        phi, following = np.zeros((2, *self.w.shape))
        phi[a], following[next_a], q = x, next_x, self.w @ next_x
        expected = np.outer(pi, next_x)
        if self.name == "Sarsa":
            bootstrap, kept = q[next_a], 1
        elif self.name == "ExpectedSarsa":
            bootstrap, kept = mu @ q, 1
        elif self.name == "WatkinsQ":
            bootstrap, kept = q.max(), q[next_a] == q.max()
        elif self.name == "GQControl":
            expected = self.sigma * following + (1 - self.sigma) * expected
            bootstrap, kept = self.sigma * q[next_a] + (1 - self.sigma) * pi @ q, 1
        else:
            ratio = pi[next_a] / mu[next_a]
            kept = {"TreeBackup": pi[next_a], "Retrace": min(1, ratio), "GQLambda": ratio}[
                self.name
            ]
            bootstrap = pi @ q
        delta = reward + self.gamma * bootstrap - self.w[a] @ x
        self.e += phi
        carried = expected if self.name == "GQLambda" else kept * following
        correction = (expected - self.lambda_ * carried) * (self.e * self.omega).sum()
        self.w += self.alpha * (delta * self.e - self.gamma * correction)
        self.omega += self.beta * (delta * self.e - phi * (self.omega * phi).sum())
        self.e *= self.gamma * self.lambda_ * kept
        return delta
