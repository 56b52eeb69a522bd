"""Swift-Sarsa and GQ(σ,λ). Each name loads on first use, so importing the package is free."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swiftgq.environments.finite import FiniteMDP
    from swiftgq.exact import LinearModel
    from swiftgq.library.checks import DivergenceError
    from swiftgq.library.gq import GQSigmaLambda
    from swiftgq.library.policies import epsilon_greedy, softmax
    from swiftgq.library.swift_sarsa import SwiftSarsa
    from swiftgq.library.tiles import TileCoder

HOMES = {
    "DivergenceError": "swiftgq.library.checks",
    "FiniteMDP": "swiftgq.environments.finite",
    "GQSigmaLambda": "swiftgq.library.gq",
    "LinearModel": "swiftgq.exact",
    "SwiftSarsa": "swiftgq.library.swift_sarsa",
    "TileCoder": "swiftgq.library.tiles",
    "epsilon_greedy": "swiftgq.library.policies",
    "softmax": "swiftgq.library.policies",
}
__all__ = [
    "DivergenceError",
    "FiniteMDP",
    "GQSigmaLambda",
    "LinearModel",
    "SwiftSarsa",
    "TileCoder",
    "epsilon_greedy",
    "softmax",
]


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(f"module 'swiftgq' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return __all__
