"""How the workflow and its jobs load code, so that a result is named for the code that ran."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from swiftgq._support import identity
from swiftgq.pipeline import RESULTS, Refusal

_PACKAGE = Path(__file__).resolve().parents[1]
# Python itself, and our own code that only moves results about.
_MACHINERY = [
    Path(sysconfig.get_path("stdlib")).resolve(),
    _PACKAGE / "pipeline",
    _PACKAGE / "_support",
]
# Hidden files and folders, caches of compiled code, and what describes an installed package.
_NO_DATA = re.compile(r"\..*|__pycache__|.*\.(nbc|egg-info|dist-info)")
_IMPORT_SYSTEM = ("importlib", "_frozen_importlib")
_ENTRY_POINTS = "gymnasium.envs.registration"  # it imports an environment's module by name

_skipped: set[str] = set()  # the studies whose `__init__.py` is not run
_files: set[str] = set()  # those that have been loaded since the last check
_read: set[str] = set()  # likewise, those that have been opened to be read
_written: set[str] = set()
_libraries: set[str] = set()  # likewise, the libraries that may be in no identity


@cache
def code_of(file: str) -> CodeType:
    """The very bytes that identities hash: no later edit, and no older .pyc file."""
    return compile(identity.source_bytes(file), file, "exec", dont_inherit=True)


def _is_loaded_unseen(library: str) -> bool:
    """Whether the import now under way may be in no identity, and is no other library's own."""
    frame: FrameType | None = sys._getframe(2)
    by_name = False
    while frame and frame.f_globals.get("__name__", "").startswith(_IMPORT_SYSTEM):
        by_name, frame = frame.f_code.co_name == "import_module", frame.f_back
    importer = frame.f_globals.get("__name__", "") if frame else ""
    if importer.startswith("swiftgq.") and library in identity.OPTIONAL:
        return True
    return by_name and (importer == _ENTRY_POINTS or identity.counts_by_code(importer))


class _Pinned(SourceFileLoader):
    """Finds and loads the modules that count by their code."""

    def get_code(self, fullname: str) -> CodeType:
        return compile("", "<skipped>", "exec") if fullname in _skipped else code_of(self.path)

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin) or name.partition(".")[0] in sys.stdlib_module_names:
            return None
        if identity.is_installed(name, spec.origin):
            if path is None and _is_loaded_unseen(name):
                _libraries.add(name)
        elif isinstance(spec.loader, SourceFileLoader):
            spec.loader = cls(name, spec.origin)
            return spec
        return None


@cache
def use_working_folder() -> None:
    """Make ./studies and the modules beside it importable, from one reading of each file."""
    os.environ["MPLBACKEND"] = "agg"  # a notebook's backend may not exist here
    sys.path.insert(0, str(Path.cwd()))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Pinned)


def skip_declarations(modules: Iterable[str]) -> list[str]:
    """Leave out each study's `__init__.py` that is no part of these modules' identity."""
    named = identity.closure(*modules)
    around = {name.rsplit(".", depth)[0] for name in named for depth in range(name.count(".") + 1)}
    _skipped.update(filter(identity.is_study, around - named))
    return sorted(_skipped)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "exec":
        _files.add(arguments[0].co_filename)
    elif event == "import" and arguments[1]:  # an extension module
        _files.add(arguments[1])
    elif event == "open" and not isinstance(arguments[0], int):
        only_read = arguments[2] & os.O_ACCMODE == os.O_RDONLY
        (_read if only_read else _written).add(os.fsdecode(arguments[0]))


def watch() -> None:
    """Note every file that is run or opened from now on, by whatever means."""
    _libraries.clear()
    sys.addaudithook(_audit)


def _must_be_named(file: Path) -> bool:
    if any(file.is_relative_to(place) for place in _MACHINERY) or not file.is_file():
        return False
    return file.is_relative_to(_PACKAGE) or not any(map(identity.holds_libraries, file.parents))


def _is_data(file: Path) -> bool:
    """Whether a file that was read is the user's: in the working folder, and no cache or module."""
    if not (file.is_relative_to(Path.cwd()) and _must_be_named(file)):
        return False
    hidden = any(map(_NO_DATA.fullmatch, file.relative_to(Path.cwd()).parts))
    ours = any(file.is_relative_to(p.resolve()) for p in (RESULTS, _PACKAGE, Path(sys.prefix)))
    others = [*_written, *filter(None, (module for module, _ in [*identity.places.values()]))]
    return not (hidden or ours or file in _resolved(others))


def _resolved(files: Iterable[str]) -> set[Path]:
    return {Path(file).resolve() for file in files if not file.startswith("<")}


def _unnoticed(what: str, remedy: str) -> Refusal:
    return Refusal(f"This job loaded {what}, so a change to it would go unnoticed. {remedy}")


def _remedy(file: Path, named: set[str], user: str) -> str:
    declare = (
        f"{os.path.relpath(file)!r} to `data=[...]`, where the study's __init__.py names {user}."
    )
    for name, module in [*sys.modules.items()]:
        if name not in named and file in _resolved([vars(module).get("__file__") or ""]):
            return f"Add `import {name}` to {_file_of(user)}. If that needs sys.path, add {declare}"
    return f"Add {declare}"


def _file_of(module: str) -> str:
    return os.path.relpath(identity.locate(module)[0] or module)


def require_named(modules: Iterable[str], data: Iterable[str], user: str) -> None:
    """Stop if a file was used that is neither imported by these modules nor among the data files.

    `user` is the module whose function the job calls.
    """
    if not (_files or _read or _libraries):
        return
    files = {*filter(_must_be_named, _resolved([*_files])), *filter(_is_data, _resolved([*_read]))}
    named = identity.closure(*modules) | identity.inert_modules()
    if libraries := _libraries - named:
        remedy = f"Add `import {min(libraries)}` to {_file_of(user)}."
        raise _unnoticed(f"the library {min(libraries)}, which it never imports", remedy)
    files -= _resolved(data)
    if files and (unnamed := files - _resolved(identity.locate(m)[0] or "" for m in named)):
        what = f"{os.path.relpath(min(unnamed))}, which is neither imported nor declared"
        raise _unnoticed(what, _remedy(min(unnamed), named, user))
    for noted in _files, _read, _libraries:
        noted.clear()
