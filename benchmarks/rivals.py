"""The authors' packages, with the settings of one of our learners."""

import swiftsarsa
import swifttd
from common import CUTOFF
from workloads import seconds


def _rates(agent):
    return agent.initial_step_size, agent.meta_step_size, agent.max_step_size, agent.step_size_decay


def their_sarsa(agent, binary=True):
    kind = swiftsarsa.SwiftSarsaBinaryFeatures if binary else swiftsarsa.SwiftSarsa
    sizes = agent.n_features, agent.n_actions
    return kind(*sizes, agent.lambda_, *_rates(agent), CUTOFF, agent.min_step_size)


def their_td(agent, dense):
    kind = swifttd.SwiftTDNonSparse if dense else swifttd.SwiftTDBinaryFeatures
    alpha, theta, eta, decay = _rates(agent)
    rates = agent.lambda_, alpha, agent.gamma, CUTOFF, eta, decay, theta, agent.min_step_size
    return kind(agent.n_features, *rates)


# Each of these takes (features, reward, action) steps, and returns seconds a step.


def our_control(agent, steps):
    def run():
        for features, reward, action in steps:
            agent.action_values(features)
            agent.learn(features, reward, action)

    return seconds(run) / len(steps)


def their_control(agent, gamma, steps):
    def run():
        for features, reward, action in steps:
            agent.get_action_values(features)
            agent.learn(features, reward, gamma, action)

    return seconds(run) / len(steps)


def our_prediction(agent, steps):
    def run():
        for features, reward, _ in steps:
            agent.learn(features, reward, 0)

    return seconds(run) / len(steps)


def their_prediction(agent, steps):
    def run():
        for features, reward, _ in steps:
            agent.step(features, reward)

    return seconds(run) / len(steps)
