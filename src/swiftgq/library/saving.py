"""Saving, loading, copying and pickling, for both learners."""

from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from swiftgq.files import Kind, read_archive, write_archive


class Saveable:
    """A learner is its constructor's arguments and the lasting arrays of its kernel's state."""

    # The learners' own attributes are slots, so __dict__ holds only what a user has added.
    __slots__ = ("__dict__", "__weakref__", "_settings", "_state")
    _KIND: ClassVar[str]
    _LASTING: ClassVar[tuple[str, ...]]
    _settings: dict[str, Any]
    _state: Any

    def __init_subclass__(cls) -> None:
        """Make each setting a read-only attribute, so that assigning to one is not ignored."""
        if Saveable in cls.__bases__:
            for name in signature(cls).parameters.keys() - {"initial_weights"}:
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
        return f"{self._KIND}({', '.join(f'{k}={v!r}' for k, v in self._settings.items())})"

    def _set_up(self, settings: dict[str, Any]) -> None:
        """Make a learner that has seen nothing, from checked settings."""
        raise NotImplementedError

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self._state, name) for name in self._LASTING}

    def _restore(self, settings: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
        self._set_up(settings)
        for name, array in self._arrays().items():
            np.copyto(array, arrays[name], casting="no")

    def __getstate__(self) -> tuple[Any, ...]:
        return self._settings, self._arrays(), vars(self)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        settings, arrays, added = state
        self._restore(settings, arrays)
        vars(self).update(added)

    def save(self, path: str | PathLike[str]) -> None:
        """Write everything that the learner knows. A failed write leaves an older file whole."""
        write_archive(Path(path), Kind(self._KIND, 1), {"settings": self._settings}, self._arrays())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """The learner that `save` wrote; it continues bit for bit."""
        about, arrays = read_archive(Path(path), Kind(cls._KIND, 1))
        learner = cls.__new__(cls)
        learner._restore(about["settings"], arrays)
        return learner
