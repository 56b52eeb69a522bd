"""SwiftTD, which is Swift-Sarsa's kernel with one action."""

from swiftgq.learners.predictor import Predictor
from swiftgq.learners.settings import with_settings
from swiftgq.learners.swift_sarsa.agents import SwiftLearner


@with_settings
class SwiftTD(SwiftLearner, Predictor):
    """On-policy prediction that adapts a step size for each weight (Javed, Sharifnassab and Sutton
    2024). Its settings and their defaults are those of `SwiftSarsa`."""

    n_actions = 1
