"""Machine code on disk, in a cache that cannot go stale, fail or crash.

numba's own misses an edit to a callee in another file, and trusts damaged files. Here an entry is
one checksummed file, named for all that its code depends on and written atomically. So whatever is
wrong with it only means compiling again.
"""

import gc
import hashlib
import inspect
import itertools
import pickle
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from enum import Enum
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import bytecode, caching, compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from platformdirs import user_cache_dir

from swiftgq._support.files import replacing
from swiftgq._support.identity import code_identity
from swiftgq.jit.names import is_users, read_by
from swiftgq.jit.turns import take_turn

_CHECKSUM = 32  # bytes
_LITERALS = int, float, complex, str, bytes, slice, range, Enum, type(None)
_ARRAYS = np.generic, np.ndarray, np.dtype


def _classes(kinds: Any) -> Iterator[type]:
    """The NamedTuple classes in these numba types, whose methods may be compiled in."""
    for kind in kinds:
        if hasattr(kind, "instance_class"):
            yield kind.instance_class
        yield from _classes(getattr(kind, "types", ()))


def _loaded(value: Any, seen: set[int]) -> Iterator[Any]:
    """The code and constants that compiling `value` would read, as they are now in memory. Files
    alone miss a notebook's code, an edit since the import, and a constant read from data."""
    value = getattr(value, "py_func", value)
    parts: Any = ()
    if isinstance(value, _LITERALS):
        yield value
    elif isinstance(value, _ARRAYS):
        yield hashlib.sha256(pickle.dumps(value)).digest()
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames
        parts = value.co_consts
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        parts = value
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, type) and issubclass(value, Enum):
        parts = tuple(value.__members__.items())
    elif id(value) in seen:
        return
    elif isinstance(value, FunctionType) and is_users(value):
        seen.add(id(value))
        parts = value.__code__, value.__defaults__, *read_by(value)
    elif isinstance(value, type) and hasattr(value, "_fields"):
        seen.add(id(value))
        methods = (m for name, m in vars(value).items() if not name.startswith("_"))
        parts = value._fields, *filter(inspect.isfunction, methods)
    elif isinstance(value, ModuleType | BuiltinFunctionType | np.ufunc | type):
        yield value.__name__  # which library function a name stands for
    for part in parts:
        yield from _loaded(part, seen)


def fingerprint(value: Any) -> str:
    """A hash of all that compiling these functions would read."""
    return hashlib.sha256(repr(list(_loaded(value, set()))).encode()).hexdigest()[:16]


def is_watched() -> bool:
    """Whether a person reads stderr as it is written: on a terminal, or in a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@cache
def _say_that_it_compiles() -> None:
    if is_watched():
        print("swiftgq is compiling, which takes seconds. The result is kept.", file=sys.stderr)


class DiskCache(caching.NullCache):
    """The cache of one kernel."""

    def __init__(self, dispatcher: Any) -> None:
        self._function, self._compile = dispatcher.py_func, dispatcher.compile
        self._turns: list[ExitStack] = []  # of the compilations that are under way
        dispatcher.compile = self._compile_in_turn

    def _compile_in_turn(self, signature: Any) -> Any:
        with global_compiler_lock, ExitStack() as turn:
            self._turns.append(turn)
            turn.callback(self._turns.pop)
            if gc.isenabled():  # it would take a tenth of the time, and find little
                gc.disable()
                turn.callback(gc.enable)
            return self._compile(signature)

    def _path(self, signature: Any, codegen: Any) -> Path:
        sources: tuple[Any, ...] = self._function, *_classes(signature)
        key = (
            code_identity(*sorted({source.__module__ for source in sources})),
            fingerprint(sources),
            [(source.__module__, source.__qualname__) for source in sources],
            str(signature),
            codegen.magic_tuple(),
            (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK),
        )
        name = f"{self._function.__name__}-{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}"
        return Path(numba.config.CACHE_DIR or user_cache_dir("swiftgq"), f"{name}.nbc")

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(Exception):
            path = self._path(signature, context.codegen())
            if not path.exists():  # another process may be compiling it
                take_turn(path, until=self._turns[-1])
            content = path.read_bytes()
            if content[:_CHECKSUM] == _checksum(path, content[_CHECKSUM:]):
                parts = pickle.loads(content[_CHECKSUM:])
                result = compiler.CompileResult._rebuild(context, *parts)
                result.library._reload_init.update(result.reload_init)  # its callers need them too
                return result
        # numba tells functions apart by a count, which code from two processes could share.
        bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))
        _say_that_it_compiles()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        with suppress(Exception):
            path, content = self._path(signature, result.codegen), serialize.dumps(result._reduce())
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(_checksum(path, content) + content)


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()
