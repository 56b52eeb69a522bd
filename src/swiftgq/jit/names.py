"""What a function's code names, and what those names stand for now."""

import dis
import sys
from collections.abc import Iterator
from functools import cache
from types import CodeType, FunctionType, ModuleType
from typing import Any


def is_users(value: Any) -> bool:
    """Whether this is a function or a module that numba does not know, and would compile."""
    if not isinstance(value, FunctionType | ModuleType):
        return False
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__ or ""
    package = module.partition(".")[0]
    return package not in sys.stdlib_module_names and package not in ("numba", "numpy")


def within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from within(constant)


@cache
def names_in(code: CodeType, operation: str | None = None) -> frozenset[str]:
    """All that it mentions, or those of one operation, such as LOAD_GLOBAL or STORE_ATTR."""
    if operation is None:
        return frozenset(name for part in within(code) for name in part.co_names)
    steps = (step for part in within(code) for step in dis.get_instructions(part))
    return frozenset(step.argval for step in steps if step.opname == operation)


def read_by(function: FunctionType) -> list[Any]:
    """The values that it reads from outside: globals, its closure, and members of modules."""
    code, scope = function.__code__, function.__globals__
    values = [scope[name] for name in sorted(names_in(code, "LOAD_GLOBAL")) if name in scope]
    values += (cell.cell_contents for cell in function.__closure__ or ())
    opened = set()
    for value in values:  # it grows
        if isinstance(value, ModuleType) and value not in opened:
            opened.add(value)
            members = vars(value)
            values += (members[name] for name in sorted(names_in(code)) if name in members)
    return values
