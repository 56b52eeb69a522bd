"""What every learner has: checked settings, and saving, loading, copying and pickling."""

import hashlib
import json
import warnings
from dataclasses import Field, InitVar, fields
from functools import cache
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from swiftgq._support.checks import moderate, numbers
from swiftgq._support.errors import DivergenceError
from swiftgq._support.files import Kind, read_archive, write_archive
from swiftgq.learners.settings import setting, size, with_settings

if TYPE_CHECKING:
    from swiftgq.features.tiles import TileCoder

FORMAT = 3  # of saved learners
Settings = dict[str, Any]
Arrays = dict[str, np.ndarray]


class Learned(NamedTuple):
    """What `learn` returns."""

    prediction: float  # the value of the given features (and action), before this update
    td_error: float


def _starting_weights(given: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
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


def stored(arrays: Arrays, name: str, dtype: DTypeLike, *shape: int) -> np.ndarray:
    """One array of a file, which must have this type and shape; −1 is any length."""
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        want in (-1, n) for want, n in zip(shape, array.shape, strict=True)
    )
    require(array.dtype == dtype and fits, f"{name} has the wrong type or shape")
    return array


def require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def checksum(about: dict[str, Any], arrays: Arrays) -> str:
    """Of a learner's file: its settings, its tile coder's if it has one, and its arrays."""
    parts = (about[name] for name in ("settings", "features") if name in about)
    digest = hashlib.sha256("".join(json.dumps(part, sort_keys=True) for part in parts).encode())
    for name in sorted(arrays):
        digest.update(f"{name} {arrays[name].shape}".encode())
        digest.update(np.ascontiguousarray(arrays[name]).data)
    return digest.hexdigest()


def _is_ours(cls: type) -> bool:
    return cls.__module__.startswith("swiftgq.")


def _savable(settings: Settings) -> Settings:
    """As a file gives them back. Refusing a subclass's odd one would lose all that was learned."""
    saved = {}
    for name, value in settings.items():
        try:
            saved[name] = json.loads(json.dumps(value, default=np.generic.item))
        except TypeError:
            message = f"save holds numbers and text, so it leaves out {name}: pickle would keep it"
            warnings.warn(message, stacklevel=3)
    return saved


@with_settings
class Learner:
    """A learner is its settings, and a `state` that compiled loops can step.

    Each kind declares its settings (see `settings.py`) and has the methods from `_new_state` on.
    """

    __slots__ = ("__dict__", "__weakref__", "_pinned", "state")  # a slot is quicker to read
    _ADVICE: ClassVar[str]  # for when it diverges

    n_features: int = setting(size, fixed=True, kw_only=False)
    initial_weights: InitVar[ArrayLike | None] = None

    def __post_init__(self, initial_weights: ArrayLike | None) -> None:
        self._set_up()
        if initial_weights is not None:
            self._set_weights(_starting_weights(initial_weights, self._shape))

    @classmethod
    @cache
    def _declared(cls) -> dict[str, Field[Any]]:
        return {field.name: field for field in fields(cls) if "check" in field.metadata}

    @classmethod
    @cache
    def _added_arguments(cls) -> list[str]:
        """Those of the constructors that users have written."""
        theirs = [base for base in cls.__mro__ if issubclass(base, Learner) and not _is_ours(base)]
        return [name for base in reversed(theirs) for name in signature(base).parameters]

    def _set_up(self, arrays: Arrays | None = None) -> None:
        """Check the settings. Then start afresh, or from what `_arrays` gave."""
        for name, field in self._declared().items():
            vars(self)[name] = field.metadata["check"](name, vars(self)[name])
        self._check_together()
        self.state = self._new_state() if arrays is None else self._restored(arrays)
        self._pinned = self._pin()

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._declared() and hasattr(self, "state"):
            raise AttributeError(f"{name} is read-only: call configure({name}=...)")
        super().__setattr__(name, value)

    @property
    def settings(self) -> Settings:
        """The sizes and hyperparameters. As in scikit-learn, those of a subclass are the arguments
        of its constructor that it keeps as attributes of the same names."""
        added = (name for name in self._added_arguments() if name in vars(self))
        return self._our_settings() | {name: vars(self)[name] for name in added}

    def _our_settings(self) -> Settings:
        return {name: vars(self)[name] for name in self._declared()}

    def configure(self, **settings: Any) -> None:
        """Change settings, and keep all that was learned. If one is refused, none changes."""
        declared, before = self._declared(), self.settings
        for name, value in settings.items():
            if name not in before:
                raise TypeError(f"{type(self).__name__} has no {name}, only {', '.join(before)}")
            if name in declared:
                settings[name] = declared[name].metadata["check"](name, value)
                if declared[name].metadata["fixed"] and settings[name] != before[name]:
                    raise ValueError(f"{name} cannot change: make a new {type(self).__name__}")
        vars(self).update(settings)
        try:
            self._check_together()
            self._apply_settings()
        except ValueError:
            vars(self).update(before)
            raise

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{type(self).__name__}({listed})"

    def _divergence(self) -> DivergenceError:
        return DivergenceError(f"{type(self).__name__} has diverged: {self._ADVICE}")

    def _snapshot(self, array: np.ndarray) -> np.ndarray:
        if self.state.scalars["diverged"][0] or not np.isfinite(array).all():
            raise self._divergence()
        array.flags.writeable = False  # it is a copy, so a write would be lost
        return array

    @classmethod
    def _kind(cls) -> Kind:
        """A subclass's files are of the learner that it extends."""
        return Kind(next(filter(_is_ours, cls.__mro__)).__name__, FORMAT)

    def save(self, path: str | PathLike[str], features: "TileCoder | None" = None) -> None:
        """Write everything that the learner knows, and the tile coder of its `features` if given,
        for `TileCoder.load`. A failed write leaves an older file whole."""
        about: dict[str, Any] = {"settings": _savable(self.settings)}
        if features is not None:
            coder_settings = getattr(features, "settings", None)
            if coder_settings is None or features.n_features != self.n_features:
                raise ValueError(f"features must be a TileCoder of {self.n_features} features")
            about["features"] = _savable(coder_settings)
        arrays = self._arrays()
        about["checksum"] = checksum(about, arrays)
        write_archive(Path(path), self._kind(), about, arrays)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The learner that `save` wrote. A file that is not whole and consistent is refused."""
        about, arrays = read_archive(Path(path), cls._kind())
        learner = cls.__new__(cls)
        try:
            settings, version = dict(about["settings"]), about["format_version"]
            if version > 1:
                require(about["checksum"] == checksum(about, arrays), "it has been edited")
            learner._resume(settings, arrays, version)
        except (ArithmeticError, KeyError, TypeError, ValueError) as error:
            fault = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{path} is damaged, or is not a saved {cls._kind().name}: {fault}"
            ) from None
        return learner

    def _resume(self, settings: Settings, arrays: Arrays, version: int) -> None:
        with np.errstate(all="ignore"):
            for upgrade in (self._from_format_1, self._from_format_2)[version - 1 :]:
                settings, arrays = upgrade(settings, arrays)
        vars(self).update(settings)
        self._set_up(arrays)

    def __getstate__(self) -> tuple[Settings, Arrays, dict[str, Any], int]:
        settings = self.settings
        others = vars(self).keys() - settings.keys()
        return settings, self._arrays(), {name: vars(self)[name] for name in others}, FORMAT

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        settings, arrays, others, *version = state  # pickles of format 2 do not say so
        self._resume(settings, arrays, *version or [2])
        vars(self).update(others)

    @property
    def _shape(self) -> tuple[int, ...]:
        """Of `weights`."""
        return (self.n_features,)

    def _new_state(self) -> Any:
        """A NamedTuple for `interface`, with weights of 0. Its `scalars` say if it `diverged`."""
        raise NotImplementedError

    def _set_weights(self, weights: np.ndarray) -> None:
        """Write the initial weights into a new state."""
        raise NotImplementedError

    def _check_together(self) -> None:
        """Raise a ValueError if the settings, each of which is valid, do not fit each other."""

    def _apply_settings(self) -> None:
        """Write the settings that `configure` may have changed into the state, in place."""
        raise NotImplementedError

    def _pin(self) -> Any:
        """The `Pinned` that calls from Python pass to their kernels."""
        raise NotImplementedError

    def _arrays(self) -> Arrays:
        """All that was learned, as copies."""
        raise NotImplementedError

    def _restored(self, arrays: Arrays) -> Any:
        """The state that gave these `_arrays`. They come from a file, so check them."""
        raise NotImplementedError

    @classmethod
    def _from_format_1(cls, settings: Settings, arrays: Arrays) -> tuple[Settings, Arrays]:
        """The same learner in format 2."""
        raise ValueError("this kind has no format 1")

    @classmethod
    def _from_format_2(cls, settings: Settings, arrays: Arrays) -> tuple[Settings, Arrays]:
        """The same learner in format 3: each newer setting has the value that it acted by."""
        return settings, arrays
