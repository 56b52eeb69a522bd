"""Running a job in a process of its own, which job.py forks."""

import atexit
import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from swiftgq._support import identity
from swiftgq.pipeline.job import COMPILING, DONE, Request

_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_lock = threading.Lock()


@cache
def _server(threads: int) -> socket.socket:
    ours, theirs = socket.socketpair()
    # With a fixed seed for hashes, sets of text have the same order in every run.
    variables = os.environ | dict.fromkeys(_THREADS, str(threads)) | {"PYTHONHASHSEED": "0"}
    command = [sys.executable, "-m", "swiftgq.pipeline.job", str(theirs.fileno())]
    with theirs:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, env=variables, pass_fds=[theirs.fileno()]
        )
    atexit.register(process.wait)
    atexit.register(ours.close)  # this comes first, and ends it
    return ours


def run(
    stage: str,
    arguments: Iterable[object],
    *,
    modules: Iterable[str],
    log: str,
    threads: int = 1,
    compiling: Callable[[bool], None] = lambda _: None,
) -> bool:
    """Whether the job succeeded. `compiling` hears when it starts and stops doing that."""
    modules = list(modules)
    request: Request = {
        "stage": stage,
        "arguments": [str(argument) for argument in arguments],
        "log": log,
        "modules": modules,
        "places": {name: identity.locate(name) for name in identity.closure(*modules)},
    }
    ours, theirs = socket.socketpair()
    with suppress(ConnectionError), ours, ours.makefile("rw") as channel:
        with _lock, theirs:
            socket.send_fds(_server(threads), [b"."], [theirs.fileno()])
        print(json.dumps(request), file=channel, flush=True)
        for reply in map(str.strip, channel):
            if reply == DONE:
                return True
            compiling(reply == COMPILING)
    return False
