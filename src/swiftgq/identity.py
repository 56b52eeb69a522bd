"""Fingerprints of code and of settings.

A module's identity covers its syntax tree and those of all the package's modules that it imports,
so it moves with any real edit and with no comment, docstring, layout or timestamp.
"""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path

from swiftgq import HOMES

_SOURCE_ROOT = Path(__file__).parent.parent


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _source(module: str) -> Path:
    path = _SOURCE_ROOT / module.replace(".", "/")
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _read(module: str) -> tuple[str, frozenset[str]]:
    """The module's code without its prose, and the package's modules that it imports."""
    tree = ast.parse(_source(module).read_bytes())
    names: set[str] = set()
    statements: list[ast.AST] = [tree]
    while statements:
        node = statements.pop()
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
            if any(alias.name.partition(".")[0] == "swiftgq" for alias in node.names):
                names.add("swiftgq.*")
        elif isinstance(node, ast.ImportFrom):
            parts = _source(module).relative_to(_SOURCE_ROOT).parts
            parents = parts[: -node.level] if node.level else ()
            base = ".".join(filter(None, [*parents, node.module]))
            names.update([base, *(f"{base}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
        statements += (n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr))
    # The package's own exports resolve at run time.
    names |= {home for name, home in HOMES.items() if names & {f"swiftgq.{name}", "swiftgq.*"}}
    ours = (name for name in names if name.startswith("swiftgq.") and _source(name).is_file())
    return ast.unparse(tree), frozenset(ours) - {__name__}  # this module decides no result


@cache
def code_identity(*modules: str) -> str:
    """A hash of these modules and of all that they import from the package."""
    code: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module not in code:
            code[module], imports = _read(module)
            pending += imports
    return digest({module: text for module, text in code.items() if text})
