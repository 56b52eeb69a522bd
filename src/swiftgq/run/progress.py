"""A progress bar for runs that a person waits for."""

import time
from typing import Any, Self

from swiftgq.jit.cache import is_watched

_DELAY = 1  # seconds; a shorter run shows no bar, unless it is asked for


class Progress:
    """With `shown=None`, the bar appears on a terminal or in a notebook."""

    def __init__(self, total: int, unit: str, shown: bool | None) -> None:
        self._total, self._unit = total, unit
        self._wanted = is_watched() if shown is None else shown
        self._due = time.perf_counter() + (0 if shown else _DELAY)
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    @property
    def shown(self) -> bool:
        return self._wanted and time.perf_counter() >= self._due

    def update(self, done: int, note: str = "") -> None:
        if self.shown:
            if self._bar is None:
                from tqdm import tqdm  # its text bar needs no widgets in a notebook

                self._bar = tqdm(total=self._total, initial=done, unit=self._unit, unit_scale=True)
            self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(done - self._bar.n)
