"""The types of config values. Each reads a value as people type it, or says what is allowed."""

from collections.abc import Callable, Iterator
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, field_validator, model_validator

MAX_GRID = 200
DIGITS = 8  # the significant digits of a figure's table


def _as_written(value: Any) -> Any:
    """A number as a figure's CSV file holds it."""
    return float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value


def _reader(allowed: str, accepts: Callable[[Decimal], bool], kind: type) -> Callable[[Any], Any]:
    def read(value: Any) -> Any:
        try:
            parsed = Decimal(str(value))
            if not parsed.is_nan() and accepts(parsed):
                return kind(parsed) + 0  # −0 is 0
        except InvalidOperation:
            pass
        raise ValueError(f"must be {allowed}, not {value!r}")

    return read


def whole(low: int, high: int) -> BeforeValidator:
    allowed = f"a whole number from {low} to {high}"
    return BeforeValidator(_reader(allowed, lambda x: low <= x <= high and x == int(x), int))


def real(low: float, high: float, *, strictly: bool = False) -> BeforeValidator:
    """From `low` to `high`, or `strictly` between them."""

    def accepts(x: Decimal) -> bool:
        return low < _as_written(float(x)) < high if strictly else low <= float(x) <= high

    allowed = f"above {low:g} and below {high:g}" if strictly else f"from {low:g} to {high:g}"
    return BeforeValidator(_reader(f"a number {allowed}", accepts, float))


def grid(item: BeforeValidator) -> BeforeValidator:
    """A list of distinct items, in any order; one item may stand alone."""
    read_item: Any = item.func

    def read(value: Any) -> list[Any]:
        given = value if isinstance(value, list | tuple) else [value]
        if not 1 <= len(given) <= MAX_GRID:
            raise ValueError(f"must be a list of 1 to {MAX_GRID} values, not of {len(given)}")
        try:
            values = sorted(map(read_item, given))
        except ValueError as error:
            raise ValueError(f"each value {error}") from None
        written = [*map(_as_written, values)]
        if repeated := [x for x in written if written.count(x) > 1]:
            raise ValueError(
                f"must list each value once, but repeats {repeated[0]} (to {DIGITS} digits)"
            )
        return values

    return BeforeValidator(read)


Fraction = Annotated[float, real(0, 1)]
Fractions = Annotated[list[float], grid(real(0, 1))]
InnerFractions = Annotated[list[float], grid(real(0, 1, strictly=True))]
StepSize = Annotated[float, real(1e-20, 100)]
StepSizes = Annotated[list[float], grid(real(1e-20, 100))]
Ratios = Annotated[list[float], grid(real(0, 1000))]
Runs = Annotated[int, whole(1, 1000)]
Steps = Annotated[int, whole(1, 10**9)]


class _Sorted:
    """A set in the same order in every process, as the cells that are made from it must be."""

    def __iter__(self) -> Iterator[Any]:
        items = super().__iter__()  # type: ignore[misc]
        return iter(sorted(items, key=lambda x: (type(x).__name__, x)))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}"


class _SortedSet(_Sorted, set[Any]): ...


class _SortedFrozenSet(_Sorted, frozenset[Any]): ...


def _in_order(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return _SortedSet(value) if isinstance(value, set) else _SortedFrozenSet(value)
    if type(value) is dict:
        return {key: _in_order(item) for key, item in value.items()}
    return type(value)(map(_in_order, value)) if type(value) in (list, tuple) else value


def overlay(under: Any, over: Any) -> Any:
    """Mappings merge key by key; anything else replaces what was there."""
    if isinstance(under, dict) and isinstance(over, dict):
        return under | {key: overlay(under.get(key), value) for key, value in over.items()}
    return over


class Section(BaseModel):
    """A mapping in the config. A field named `lambda_` has the key `lambda`."""

    model_config = ConfigDict(
        frozen=True,
        validate_default=True,
        alias_generator=lambda name: name.rstrip("_"),
        serialize_by_alias=True,
        ser_json_inf_nan="constants",
    )

    @field_validator("*")
    @classmethod
    def _sets_in_order(cls, value: Any) -> Any:
        return _in_order(value)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        keys = [str(field.alias) for field in cls.model_fields.values()]
        if not isinstance(given, dict):
            raise ValueError(f"must be a mapping with the keys {', '.join(keys)}; not {given!r}")
        aliases = {name: field.alias for name, field in cls.model_fields.items()}
        given = {aliases.get(key, key): value for key, value in given.items()}
        if unknown := [repr(key) for key in given if key not in keys]:
            raise ValueError(f"unknown key {', '.join(unknown)}; the keys are {', '.join(keys)}")
        defaults = {
            str(field.alias): field.default.model_dump()
            for field in cls.model_fields.values()
            if isinstance(field.default, Section) and field.alias in given
        }
        return overlay(defaults, given)
