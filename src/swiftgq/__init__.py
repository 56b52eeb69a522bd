"""Swift-Sarsa and GQ(σ,λ). Each name loads on first use, so importing the package is free."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swiftgq._support.errors import DivergenceError
    from swiftgq.environments.acrobot import Acrobot
    from swiftgq.environments.cart_pole import CartPole
    from swiftgq.environments.finite import FiniteMDP
    from swiftgq.environments.mountain_car import MountainCar
    from swiftgq.environments.operant import OperantConditioning
    from swiftgq.environments.task import Task
    from swiftgq.environments.transitions import Transitions
    from swiftgq.exact import LinearModel
    from swiftgq.features.tiles import TileCoder
    from swiftgq.jit.classes import CompileError, compiled
    from swiftgq.learners.gq.agents import (
        ExpectedSarsa,
        GQControl,
        GQLambda,
        Retrace,
        Sarsa,
        TreeBackup,
        WatkinsQ,
    )
    from swiftgq.learners.gq.prediction import GQSigmaLambda
    from swiftgq.learners.gq.predictors import GTD, TD, TDRC, EmphaticTD
    from swiftgq.learners.policies import Schedule, epsilon_greedy, softmax
    from swiftgq.learners.swift_sarsa.agents import SwiftSarsa, TrueOnlineSarsa
    from swiftgq.learners.swift_td import SwiftTD
    from swiftgq.pipeline.runs import load_runs
    from swiftgq.run.follow import Experience, follow
    from swiftgq.run.predict import predict, prediction_errors
    from swiftgq.run.train import evaluate, learning_curve, train
    from swiftgq.run.trainer import Trainer

__version__ = "0.3.0"
HOMES = {
    "Acrobot": "swiftgq.environments.acrobot",
    "CartPole": "swiftgq.environments.cart_pole",
    "CompileError": "swiftgq.jit.classes",
    "DivergenceError": "swiftgq._support.errors",
    "EmphaticTD": "swiftgq.learners.gq.predictors",
    "ExpectedSarsa": "swiftgq.learners.gq.agents",
    "Experience": "swiftgq.run.follow",
    "FiniteMDP": "swiftgq.environments.finite",
    "GQControl": "swiftgq.learners.gq.agents",
    "GQLambda": "swiftgq.learners.gq.agents",
    "GQSigmaLambda": "swiftgq.learners.gq.prediction",
    "GTD": "swiftgq.learners.gq.predictors",
    "LinearModel": "swiftgq.exact",
    "MountainCar": "swiftgq.environments.mountain_car",
    "OperantConditioning": "swiftgq.environments.operant",
    "Retrace": "swiftgq.learners.gq.agents",
    "Sarsa": "swiftgq.learners.gq.agents",
    "Schedule": "swiftgq.learners.policies",
    "SwiftSarsa": "swiftgq.learners.swift_sarsa.agents",
    "SwiftTD": "swiftgq.learners.swift_td",
    "TD": "swiftgq.learners.gq.predictors",
    "TDRC": "swiftgq.learners.gq.predictors",
    "Task": "swiftgq.environments.task",
    "TileCoder": "swiftgq.features.tiles",
    "Trainer": "swiftgq.run.trainer",
    "Transitions": "swiftgq.environments.transitions",
    "TreeBackup": "swiftgq.learners.gq.agents",
    "TrueOnlineSarsa": "swiftgq.learners.swift_sarsa.agents",
    "WatkinsQ": "swiftgq.learners.gq.agents",
    "compiled": "swiftgq.jit.classes",
    "epsilon_greedy": "swiftgq.learners.policies",
    "follow": "swiftgq.run.follow",
    "evaluate": "swiftgq.run.train",
    "learning_curve": "swiftgq.run.train",
    "load_runs": "swiftgq.pipeline.runs",
    "predict": "swiftgq.run.predict",
    "prediction_errors": "swiftgq.run.predict",
    "softmax": "swiftgq.learners.policies",
    "train": "swiftgq.run.train",
}
__all__ = [
    "GTD",
    "TD",
    "TDRC",
    "Acrobot",
    "CartPole",
    "CompileError",
    "DivergenceError",
    "EmphaticTD",
    "ExpectedSarsa",
    "Experience",
    "FiniteMDP",
    "GQControl",
    "GQLambda",
    "GQSigmaLambda",
    "LinearModel",
    "MountainCar",
    "OperantConditioning",
    "Retrace",
    "Sarsa",
    "Schedule",
    "SwiftSarsa",
    "SwiftTD",
    "Task",
    "TileCoder",
    "Trainer",
    "Transitions",
    "TreeBackup",
    "TrueOnlineSarsa",
    "WatkinsQ",
    "compiled",
    "epsilon_greedy",
    "evaluate",
    "follow",
    "learning_curve",
    "load_runs",
    "predict",
    "prediction_errors",
    "softmax",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'swiftgq' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
