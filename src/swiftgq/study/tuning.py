"""From the cells that a tuning tries to those that it reports."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from swiftgq._support.labels import values_of
from swiftgq.study.declarations import Cell, Choice, Rows


class Search(NamedTuple):
    name: str  # of the choice
    cells: Callable[..., Iterable[Cell]]
    over: list[str]  # the settings that are tuned
    by: list[str] | None  # those that make a group; None for all the others
    after: Mapping[str, Choice]

    def _group_keys(self, cells: list[Cell]) -> list[str]:
        keys = dict.fromkeys(key for cell in cells for key in cell)
        if absent := [key for key in [*self.over, *(self.by or ())] if key not in keys]:
            raise ValueError(f"the cells of {self.name} have no {absent[0]!r}: {', '.join(keys)}")
        return [key for key in keys if key not in self.over] if self.by is None else self.by

    def guess(self, settings: Any) -> Rows:
        """Rows as if each group's last candidate had won."""
        earlier = {
            key: choice.guess(settings) for key, choice in self.after.items() if choice.guess
        }
        cells = list(self.cells(settings, **earlier))
        by = self._group_keys(cells)
        flags = ["at_edge", *(f"{key}_at_edge" for key in self.over)]
        unknown = {"tuning_score": 1.0} | dict.fromkeys(flags, False)
        winners = {values_of(cell, by): cell for cell in cells}.values()
        return [{key: cell.get(key) for key in by + self.over} | unknown for cell in winners]

    def selected(self, settings: Any, /, **choices: Rows) -> list[Cell]:
        """The cells that agree with a row of the choice, each just as it was tried."""
        rows = choices.pop(self.name)
        cells = list(self.cells(settings, **choices))
        keys = self._group_keys(cells) + self.over
        winners = {values_of(row, keys) for row in rows}
        return [cell for cell in cells if values_of(cell, keys) in winners]
