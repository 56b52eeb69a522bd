"""The process that forks a run's jobs, so that each starts with its libraries already imported.

It never imports a study, so no job sees what another did. workers.py starts it and sends it jobs.
"""

import faulthandler
import gc
import json
import os
import socket
import sys
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, TextIO, TypedDict

from swiftgq._support import identity
from swiftgq.pipeline import Refusal, imports

# What a job tells the workflow, in a line each.
COMPILING, COMPILED, DONE = "compiling", "compiled", "done"

# The libraries that are slow to import, and safe to fork.
_SHARED = {"fontTools", "matplotlib", "numba", "numpy", "pandas", "pydantic", "scipy", "seaborn"}


class Request(TypedDict):
    stage: str  # the module of swiftgq.pipeline whose `main` is the job
    arguments: list[str]
    log: str
    modules: list[str]  # those in its result's name
    places: dict[str, identity.Place]  # where the workflow found them and all that they import


@cache
def _prepare_module(name: str) -> None:
    file = identity.locate(name)[0]
    if name.partition(".")[0] in _SHARED:
        import_module(name)
    elif identity.counts_by_code(name) and file and file.endswith(".py"):
        imports.code_of(file)
    if name == "numba":  # or else each job's first kernel would load these
        import_module("numba.core.registry").cpu_target.target_context.refresh()


def _prepare(request: Request) -> None:
    identity.places.update(request["places"])
    with suppress(Exception):  # the job will meet the same fault, and say so in its log
        identity.inert_modules()
        for name in request["modules"]:
            identity.code_identity(name)
        for name in sorted(identity.closure(*request["modules"])):
            _prepare_module(name)
    gc.freeze()  # no job's collector need look at any of this


def _report_compiling(channel: TextIO) -> None:
    from numba.core import event

    class Reporter(event.Listener):
        depth = 0  # compiling a function compiles those that it calls

        def on_start(self, _: Any) -> None:
            self.depth += 1
            if self.depth == 1:
                print(COMPILING, file=channel, flush=True)

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if self.depth == 0:
                print(COMPILED, file=channel, flush=True)

    reporter = Reporter()
    for kind in "numba:compile", "swiftgq:wait":  # the second is for another process's compiler
        event.register(kind, reporter)


def _run(request: Request, channel: TextIO) -> None:
    with Path(request["log"]).open("wb") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    faulthandler.enable()
    if "numpy.random" in sys.modules:  # or its global generator would start alike in every job
        sys.modules["numpy.random"].seed()
    if "numba" in sys.modules:
        _report_compiling(channel)
    imports.watch()
    import_module(f"swiftgq.pipeline.{request['stage']}").main(*request["arguments"])
    sys.stdout.flush()
    print(DONE, file=channel, flush=True)


def _be_the_job(request: Request, channel: TextIO) -> NoReturn:
    try:
        _run(request, channel)
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
    except KeyboardInterrupt:
        print("Interrupted: run the same command again.", file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(0)


def serve(requests: socket.socket) -> None:
    """Each message brings a channel, on which come a request and then the job's replies."""
    imports.use_working_folder()
    jobs: list[int] = []
    while descriptors := socket.recv_fds(requests, 1, 1)[1]:
        with socket.socket(fileno=descriptors[0]) as end, end.makefile("rw") as channel:
            request = json.loads(channel.readline())
            _prepare(request)
            if (job := os.fork()) == 0:
                requests.close()
                _be_the_job(request, channel)
        jobs = [job, *(other for other in jobs if os.waitpid(other, os.WNOHANG)[0] == 0)]
    for job in jobs:
        os.waitpid(job, 0)


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(socket.socket(fileno=int(sys.argv[1])))
