"""Processes that need the same kernel take turns, so that only the first compiles it."""

import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from numba.core import event

PATIENCE = 120  # seconds, after which the other process is taken to be stuck


def _is_locked_by_another(file: IO[bytes]) -> bool:
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def _remove(lock: Path) -> None:
    with suppress(OSError):
        lock.unlink()


def take_turn(entry: Path, until: ExitStack) -> None:
    """Hold the lock of a cache entry until the stack closes. Without locks, everyone compiles."""
    lock, deadline = entry.with_suffix(".lock"), time.monotonic() + PATIENCE
    with suppress(OSError, ImportError):
        lock.parent.mkdir(parents=True, exist_ok=True)
        file = until.enter_context(lock.open("ab"))
        until.callback(_remove, lock)
        with event.trigger_event("swiftgq:wait"):
            while _is_locked_by_another(file) and time.monotonic() < deadline:
                time.sleep(0.05)
