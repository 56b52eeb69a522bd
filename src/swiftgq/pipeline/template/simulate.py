"""One run: a seed and a cell's settings in, numbers and arrays out."""

import numpy as np

from swiftgq import CartPole, MountainCar, Sarsa, SwiftSarsa, compiled, learning_curve


@compiled
class QLearning:
    """Linear one-step Q-learning on binary features, given by their indices."""

    def __init__(self, n_features, n_actions, alpha, gamma=0.99):
        self.weights, self.alpha, self.gamma = np.zeros((n_features, n_actions)), alpha, gamma
        self.features, self.action = np.zeros(0, np.int64), 0  # of the step before

    def action_values(self, features):
        return self.weights[features].sum(axis=0)

    def learn(self, features, reward, action):
        self.update(reward + self.gamma * self.action_values(features).max())
        self.features, self.action = features, action

    def end_episode(self, reward):
        self.update(reward)
        self.reset_traces()

    def reset_traces(self):
        self.features = self.features[:0]

    def update(self, target):
        error = target - self.weights[self.features, self.action].sum()
        for feature in self.features:
            self.weights[feature, self.action] += self.alpha * error


def swift_sarsa(n_features, n_actions, alpha):
    settings = {"meta_step_size": 1e-3, "max_step_size": 0.1}  # θ and η
    return SwiftSarsa(n_features, n_actions, initial_step_size=alpha, **settings)


ALGORITHMS = {"Swift-Sarsa": swift_sarsa, "Q-learning": QLearning, "Sarsa(λ)": Sarsa}
TASKS = {"Mountain Car": (MountainCar, -200), "CartPole": (CartPole, 0)}  # and the worst return


def run(seed, *, algorithm, task, step_size, steps):
    kind, worst = TASKS[task]
    env = kind()
    coder = env.tile_coder()
    agent = ALGORITHMS[algorithm](coder.n_features, env.n_actions, alpha=step_size)
    options = {"exploration_rate": 0.05, "largest_error": 1e6, "worst": worst}
    return learning_curve(agent, env, coder, steps=steps, seed=seed, **options)
