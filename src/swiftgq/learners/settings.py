"""How a learner declares its settings: as the fields of a dataclass, each with its check. Thus:

@with_settings
class Mine(Agent):
    sigma: float = setting(fraction, default=0.5)
"""

from collections.abc import Callable
from dataclasses import MISSING, dataclass, field
from functools import partial
from typing import Any, TypeVar, dataclass_transform

from swiftgq._support.checks import LARGEST_VALUE, number, whole_number

T = TypeVar("T")
Check = Callable[[str, Any], T]  # of a name and a value; it returns the value as it is kept

size = partial(whole_number, low=1, high=2**30)
fraction = partial(number, low=0, high=1)
rate = partial(number, low=0, high=LARGEST_VALUE)
positive = partial(rate, above=True)


def or_none(check: Check[T]) -> Check[T | None]:
    return lambda name, value: None if value is None else check(name, value)


step_size = or_none(partial(number, low=0))  # None leaves it to the features


def setting(
    check: Check[T], *, default: Any = MISSING, fixed: bool = False, kw_only: bool = True
) -> T:
    """A constructor's argument and a read-only attribute. `configure` refuses a `fixed` one."""
    return field(default=default, kw_only=kw_only, metadata={"check": check, "fixed": fixed})


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(setting,))
def with_settings(cls: type[T]) -> type[T]:
    """Give a learner the constructor that takes its settings, and those of its bases."""
    return dataclass(cls, eq=False, repr=False, kw_only=True)
