"""A `@compiled` object's attributes are copies while it runs, so nothing else may use them then."""

from functools import partial
from types import FunctionType, MethodType, ModuleType
from typing import Any

from swiftgq.jit.names import is_users, names_in, read_by

_DEPTH = 4  # enough for an object, its method, a global that this names, and an attribute of that


def _held_by(value: Any) -> list[Any]:
    if isinstance(value, FunctionType):
        return [*read_by(value), *(value.__defaults__ or ())] if is_users(value) else []
    if isinstance(value, MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if isinstance(value, type | ModuleType) or not hasattr(value, "__dict__"):
        return []
    members = (member for base in type(value).__mro__[:-1] for member in vars(base).values())
    return [*vars(value).values(), *(getattr(member, "fget", member) for member in members)]


class Reach:
    """The objects that Python code can get at from this one, and the names that it uses. The
    search does not go into the objects whose ids are `closed`."""

    def __init__(self, root: Any, closed: set[int]) -> None:
        self.objects, level = {id(root): root}, [root]
        for _ in range(_DEPTH):
            new = {id(x): x for value in level for x in _held_by(value)}
            level = [x for key, x in new.items() if key not in self.objects and key not in closed]
            self.objects |= new

    def names(self, operation: str | None = None) -> set[str]:
        functions = (x for x in self.objects.values() if isinstance(x, FunctionType))
        return {name for f in functions if is_users(f) for name in names_in(f.__code__, operation)}
