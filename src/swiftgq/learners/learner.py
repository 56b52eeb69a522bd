"""What every learner has: checked settings, and saving, loading, copying and pickling."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from swiftgq._support.checks import LARGEST_VALUE, flag, moderate, number, numbers, whole
from swiftgq._support.errors import DivergenceError
from swiftgq._support.files import Kind, read_archive, write_archive

Arrays = dict[str, np.ndarray]


class Learned(NamedTuple):
    """What `learn` returns."""

    prediction: float  # the value of the given features (and action), before this update
    td_error: float


def _or_none(check: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: None if value is None else check(name, value)


_FRACTION = partial(number, low=0, high=1)
_RATE = partial(number, low=0, high=LARGEST_VALUE)
_POSITIVE = partial(_RATE, above=True)
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(["n_features", "n_actions"], partial(whole, low=1, high=2**30)),
    **dict.fromkeys(["gamma", "lambda_", "sigma", "sigma_spread"], _FRACTION),
    **dict.fromkeys(["exploration_rate", "target_exploration_rate"], _FRACTION),
    **dict.fromkeys(["alpha", "beta"], _or_none(partial(number, low=0))),
    **dict.fromkeys(["meta_step_size", "min_step_size"], _RATE),
    **dict.fromkeys(["reset_when_bounded", "gradient"], flag),
    "initial_step_size": _or_none(_POSITIVE),
    "max_step_size": _POSITIVE,
    "step_size_decay": partial(_FRACTION, above=True),
    "seed": partial(whole, low=0, high=2**63 - 1),
}


def starting_weights(given: Any, shape: tuple[int, ...]) -> np.ndarray:
    weights = moderate("initial_weights", numbers("initial_weights", given))
    if weights.shape not in ((), shape[-1:], shape):
        raise ValueError(
            f"initial_weights must be one number or have shape {shape}, not {weights.shape}"
        )
    return np.broadcast_to(weights, shape)


def copies(*arrays: np.ndarray) -> list[np.ndarray]:
    """Copies of contiguous arrays, all at one instant: no other thread runs during this `map`."""
    contents = list(map(bytearray, arrays))
    return [
        np.frombuffer(c, a.dtype).reshape(a.shape) for c, a in zip(contents, arrays, strict=True)
    ]


def stored(arrays: Arrays, name: str, dtype: Any, *shape: int) -> np.ndarray:
    """One array of a file, which must have this type and shape; −1 is any length."""
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        want in (-1, n) for want, n in zip(shape, array.shape, strict=True)
    )
    require(array.dtype == dtype and fits, f"{name} has the wrong type or shape")
    return array


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _checksum(settings: Any, arrays: Arrays) -> str:
    checksum = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(arrays):
        checksum.update(f"{name} {arrays[name].shape}".encode())
        checksum.update(np.ascontiguousarray(arrays[name]).data)
    return checksum.hexdigest()


class Learner:
    """A learner is its settings, and a `state` that compiled loops can step."""

    # The learners' own attributes are slots, so __dict__ holds only what a user has added.
    __slots__ = ("__dict__", "__weakref__", "_pinned", "_settings", "state")
    _VERSION: ClassVar[int]
    _ADVICE: ClassVar[str]  # for when it diverges
    _KIND: ClassVar[Kind]
    _NAMES: ClassVar[list[str]]
    _settings: dict[str, Any]
    _pinned: Any
    state: Any

    def __init_subclass__(cls, public: bool = False) -> None:
        """Make each setting a read-only attribute, so that assigning to one is not ignored."""
        if public:
            cls._KIND = Kind(cls.__name__, cls._VERSION)
            cls._NAMES = [name for name in signature(cls).parameters if name in _CHECKS]
            for name in cls._NAMES:
                setting = property(partial(cls._setting, name=name))
                setting.__set_name__(cls, name)  # type: ignore[attr-defined]
                setattr(cls, name, setting)

    def _setting(self, name: str) -> Any:
        return self._settings[name]

    @property
    def settings(self) -> dict[str, Any]:
        """The sizes and hyperparameters that the learner was made with."""
        return dict(self._settings)

    def __repr__(self) -> str:
        return f"{self._KIND.name}({', '.join(f'{k}={v!r}' for k, v in self._settings.items())})"

    def _set_up(self, arguments: dict[str, Any], arrays: Arrays | None = None) -> None:
        """Check the constructor's arguments. Then start afresh, or from what `_arrays` gave."""
        self._settings = {name: _CHECKS[name](name, arguments[name]) for name in self._NAMES}
        self.state = self._new_state(arguments.get("initial_weights"), arrays)
        self._pinned = self._pin()

    def _new_state(self, initial_weights: Any, arrays: Arrays | None) -> Any:
        raise NotImplementedError

    def _pin(self) -> Any:
        raise NotImplementedError

    def _arrays(self) -> Arrays:
        raise NotImplementedError

    @classmethod
    def _from_format_1(cls, settings: dict[str, Any], arrays: Arrays) -> tuple[Any, Arrays]:
        raise ValueError("this kind has no format 1")

    def _divergence(self) -> DivergenceError:
        return DivergenceError(f"{self._KIND.name} has diverged: {self._ADVICE}")

    def _snapshot(self, array: np.ndarray) -> np.ndarray:
        if self.state.scalars["diverged"][0] or not np.isfinite(array).all():
            raise self._divergence()
        array.flags.writeable = False  # it is a copy, so a write would be lost
        return array

    def __getstate__(self) -> tuple[Any, ...]:
        return self._settings, self._arrays(), vars(self)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        settings, arrays, added = state
        self._set_up(settings, arrays)
        vars(self).update(added)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything that the learner knows. A failed write leaves an older file whole."""
        arrays = self._arrays()
        about = {"settings": self._settings, "checksum": _checksum(self._settings, arrays)}
        write_archive(Path(path), self._KIND, about, arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The learner that `save` wrote. A file that is not whole and consistent is refused."""
        about, arrays = read_archive(Path(path), cls._KIND)
        learner = cls.__new__(cls)
        try:
            settings = about["settings"]
            if about["format_version"] == 1:
                with np.errstate(all="ignore"):
                    settings, arrays = cls._from_format_1(settings, arrays)
            else:
                require(about["checksum"] == _checksum(settings, arrays), "it has been edited")
            require(set(settings) == set(cls._NAMES), "it has other settings")
            learner._set_up(settings, arrays)
        except (ArithmeticError, KeyError, TypeError, ValueError) as error:
            fault = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{path} is damaged, or is not a saved {cls._KIND.name}: {fault}"
            ) from None
        return learner
