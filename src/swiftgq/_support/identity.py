"""Fingerprints of code and of settings.

A module's identity covers its syntax tree and all that it imports: an installed library by its
version, and any other module by its own syntax tree. So it moves with any real edit, and with no
comment, docstring, type hint, layout or timestamp.
"""

import ast
import hashlib
import json
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

from swiftgq import HOMES

# These decide no number, so neither they nor what they import are hashed.
_INERT = {"swiftgq", "swiftgq._support.identity", "swiftgq.jit.cache", "swiftgq.run.progress"}
_HINTS = {"typing", "collections.abc", "__future__"}
# The library imports these only when it is asked for them, so they count where a study does.
OPTIONAL = {"gymnasium"}
_ENVIRONMENT_ID = re.compile(r"[\w.:/-]+-v\d+")  # as `train` takes, and asks Gymnasium for
_STUDY_FOLDERS = ("studies", "swiftgq.studies")

Place = tuple[str | None, list[str]]  # a module's file and, for a package, its folders

places: dict[str, Place] = {}  # where each module was first found


class _Module(NamedTuple):
    code: str
    imports: frozenset[str] = frozenset()
    libraries: tuple[str, ...] = ()


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@cache
def source_bytes(file: str) -> bytes:
    """The file as this process first saw it."""
    return Path(file).read_bytes()


def locate(module: str) -> Place:
    """Nothing is imported."""
    if module not in places:
        places[module] = _search(module)
    return places[module]


def _search(module: str) -> Place:
    if loaded := sys.modules.get(module):
        return getattr(loaded, "__file__", None), list(getattr(loaded, "__path__", []))
    parent, _, name = module.rpartition(".")
    spec = PathFinder.find_spec(name, locate(parent)[1]) if parent else find_spec(name)
    if spec is None:
        return None, []
    return spec.origin if spec.has_location else None, list(spec.submodule_search_locations or [])


@cache
def holds_libraries(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))


def is_installed(module: str, place: str) -> bool:
    """Whether the module in this file or folder lies among libraries. Ours counts by its code."""
    path = Path(place.removesuffix("__init__.py"))
    above = Path(*path.parts[: -1 - module.count(".")])
    return module.partition(".")[0] != "swiftgq" and holds_libraries(above)


@cache
def _libraries(package: str) -> tuple[str, ...]:
    """The installed distributions behind a top-level name."""
    file, folders = locate(package)
    if not any(is_installed(package, place) for place in ([file] if file else folders)):
        return ()
    if any(metadata.distributions(name=package)):
        return (package,)
    return tuple(sorted(metadata.packages_distributions().get(package, [])))  # as PIL: slower


def counts_by_code(module: str) -> bool:
    """Whether an edit to this module changes the identity of those that import it."""
    package = module.partition(".")[0]
    return not (module in _INERT or package in sys.stdlib_module_names or _libraries(package))


def _is_hint(statement: ast.AST) -> bool:
    if isinstance(statement, ast.If) and not statement.orelse:
        return getattr(statement.test, "id", None) == "TYPE_CHECKING"
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return True  # a docstring
    return isinstance(statement, ast.ImportFrom) and statement.module in _HINTS


def _strip(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """Take the prose and type hints out of a tree, and yield its imports.

    Hints stay where libraries act on them: on a class's fields, and for `singledispatch`.
    """
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    if isinstance(node, ast.FunctionDef) and not any(
        getattr(decorator, "attr", None) == "register" for decorator in node.decorator_list
    ):
        node.returns = None
        for argument in ast.iter_child_nodes(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
    for field in "body", "orelse", "finalbody", "handlers", "cases":
        statements = getattr(node, field, [])
        statements[:] = (statement for statement in statements if not _is_hint(statement))
        for i, child in enumerate(statements):
            if isinstance(child, ast.AnnAssign) and child.value and type(node) is not ast.ClassDef:
                statements[i] = ast.Assign([child.target], child.value, lineno=0)
            yield from _strip(child)


def _named(statement: ast.Import | ast.ImportFrom, package: str) -> Iterator[str]:
    """The modules whose contents an import makes visible."""
    if isinstance(statement, ast.Import):
        for alias in statement.names:
            yield alias.name
            if alias.name == "swiftgq" or (alias.name.startswith("swiftgq.") and not alias.asname):
                yield from HOMES.values()
        return
    base = resolve_name("." * statement.level + (statement.module or ""), package)
    for name in (alias.name for alias in statement.names):
        if base == "swiftgq" and (name == "*" or name in HOMES):  # these resolve at run time
            yield from (home for export, home in HOMES.items() if name in (export, "*"))
        elif counts_by_code(f"{base}.{name}") and any(locate(f"{base}.{name}")):
            yield f"{base}.{name}"
        else:
            yield base


def is_study(module: str) -> bool:
    """Whether this is a study's package, whose `__init__.py` holds its declarations."""
    return module.rpartition(".")[0] in _STUDY_FOLDERS


def imported_for_effect(package: str) -> list[str]:
    """What a package's imports do for those who never name them: the modules that it never mentions
    again, those that register something, and Gymnasium."""
    if not (file := locate(package)[0]):
        return []
    tree = ast.parse(source_bytes(file), file)
    mentioned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    imported = closure(package) - {package}
    modules = {m for m in imported if m in OPTIONAL or "register(" in _read(m).code}
    for statement in _strip(tree):
        statement.names = [a for a in statement.names if _bound(a) not in {"*", *mentioned}]
        modules |= set(_named(statement, package))
    foreign = {
        m for m in modules if m.partition(".")[0] not in {"swiftgq", *sys.stdlib_module_names}
    }
    return sorted(module for module in foreign if locate(module)[0])


def assigned_into(package: str) -> set[str]:
    """The modules that a package's `__init__.py` imports and assigns into, as by `m.RATE = 1`."""
    if not (file := locate(package)[0]):
        return set()
    tree, changed, modules = ast.parse(source_bytes(file), file), set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            changed.add(re.split(r"\W", ast.unparse(node))[0])
    for statement in _strip(tree):
        statement.names = [alias for alias in statement.names if _bound(alias) in changed]
        modules |= set(_named(statement, package))
    return modules


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _with_packages(module: str) -> Iterator[str]:
    """A module and the packages around it, but for a study's: its captions decide no run."""
    yield module
    while module := module.rpartition(".")[0]:
        if not is_study(module):
            yield module


def _is_environment_id(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and bool(_ENVIRONMENT_ID.fullmatch(str(node.value)))


@cache
def _read(module: str) -> _Module:
    if not counts_by_code(module):
        return _Module("", libraries=_libraries(module.partition(".")[0]))
    return _parse(module)


def _parse(module: str) -> _Module:
    file, folders = locate(module)
    if file is None:  # a package without an __init__.py, or an optional import that is absent
        return _Module("")
    if not file.endswith(".py"):
        return _Module(hashlib.sha256(source_bytes(file)).hexdigest())
    tree = ast.parse(source_bytes(file), file)
    package = module if folders else module.rpartition(".")[0]
    if module == "__main__":
        package = sys.modules[module].__package__ or ""
    named = [name for statement in _strip(tree) for name in _named(statement, package)]
    if module.startswith("swiftgq.") and not module.startswith("swiftgq.studies."):
        named = [name for name in named if name.partition(".")[0] not in OPTIONAL]
    elif any(_is_environment_id(node) for node in ast.walk(tree)):
        named.append("gymnasium")
    return _Module(ast.unparse(tree), frozenset(m for name in named for m in _with_packages(name)))


def closure(*modules: str) -> set[str]:
    """These modules and all that they import."""
    for module in modules:
        if not Path(locate(module)[0] or "").is_file():
            raise LookupError(f"the module {module} has no source file")
    found, pending = set(), [m for module in modules for m in _with_packages(module)]
    while pending:
        if (module := pending.pop()) not in found:
            found.add(module)
            pending += _read(module).imports
    return found


@cache
def inert_modules() -> set[str]:
    """Our modules that decide no number, with those of ours that they import."""
    imported = {name for module in _INERT for name in _parse(module).imports}
    return _INERT | closure(*(name for name in imported if name.startswith("swiftgq.")))


version = cache(metadata.version)


def versions(*modules: str) -> dict[str, str]:
    """The installed libraries that these modules import, directly or not."""
    names = {library for module in closure(*modules) for library in _read(module).libraries}
    return {name: version(name) for name in sorted(names)}


@cache
def code_identity(*modules: str) -> str:
    """A hash of these modules and of all that they import."""
    code = {module: text for module in closure(*modules) if (text := _read(module).code)}
    return digest([code, versions(*modules)])
