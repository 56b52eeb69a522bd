"""Fingerprints of code and of settings.

A module's identity covers its syntax tree and those of all the package's modules that it imports,
so it moves with any real edit and with no comment, docstring, layout or timestamp.
"""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path

_SOURCE_ROOT = Path(__file__).parent.parent


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _source(module: str) -> Path:
    return _SOURCE_ROOT / f"{module.replace('.', '/')}.py"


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
        elif isinstance(node, ast.ImportFrom):
            parents = module.split(".")[: -node.level] if node.level else []
            base = ".".join(filter(None, [*parents, node.module]))
            names.update([base, *(f"{base}.{alias.name}" for alias in node.names)])
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
        statements += (n for n in ast.iter_child_nodes(node) if not isinstance(n, ast.expr))
    if "swiftgq" in names:  # `from swiftgq import SwiftSarsa` resolves at run time
        from swiftgq import HOMES

        names.update(home for name, home in HOMES.items() if f"swiftgq.{name}" in names)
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
    return digest(code)
