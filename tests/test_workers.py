"""Processes, threads and the kernel cache."""

import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest
from learners import run_python

from swiftgq import GQSigmaLambda, SwiftSarsa

POOLS = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from swiftgq import GQSigmaLambda

def learn(learner):
    learner.learn([1.0], 1, None, None)
    return learner

if __name__ == "__main__":
    learners = [GQSigmaLambda(1, alpha=0.5)] * 2
    for method in "fork", "spawn", "forkserver":
        context = multiprocessing.get_context(method)
        with context.Pool(2) as pool:
            learners = pool.map(learn, learners)
        with ProcessPoolExecutor(2, context) as pool:
            learners = list(pool.map(learn, learners))
    print(*(learner.weights[0] for learner in learners))
"""


def test_the_first_call_may_be_in_any_kind_of_worker_on_a_cold_cache(tmp_path):
    (script := tmp_path / "pools.py").write_text(POOLS)
    code = f"import subprocess, sys; subprocess.run([sys.executable, {str(script)!r}], check=True)"
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path / "cold")).split() == ["0.984375"] * 2


@pytest.fixture
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(before)


def alongside(work, other):
    with ThreadPoolExecutor(2) as pool:
        done = pool.submit(work)
        while not done.done():
            other()
        done.result()


@pytest.mark.parametrize("form", [list, tuple], ids=["read compiled", "converted in Python"])
def test_each_call_is_atomic_among_threads(form, frequent_switches):
    shared, alone = SwiftSarsa(100, 1), SwiftSarsa(100, 1)
    gq = GQSigmaLambda(100)

    def learn(agent=shared):
        for t in range(3000):
            agent.action_values(form([t % 10]))
            agent.learn(form([t % 10]), 1.0, 0)
            gq.learn(form([t % 10]), 1.0, [1], [2])

    def look():
        assert shared.action_values(form([90, 91, 92])) == gq.value(form([90, 91, 92])) == 0
        assert not deepcopy(shared).weights[0, 10:].any()

    alongside(learn, look)
    learn(alone)
    np.testing.assert_array_equal(shared.weights, alone.weights)


KERNEL = """
from pathlib import Path
from swiftgq.jit import inline, kernel
FACTOR = int(Path(__file__).with_name("factor").read_text())

@inline
def scaled(x):
    return FACTOR * x

@kernel
def answer(x):
    return scaled(x) + 1
"""


@pytest.fixture
def ask(tmp_path):
    (tmp_path / "mine.py").write_text(KERNEL)
    (tmp_path / "factor").write_text("2")

    def run(before=""):
        code = f"import sys; sys.path.append({str(tmp_path)!r})\n{before}\n"
        code += "from mine import answer; print(answer(3), len(answer._cache_hits))"
        cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
        return tuple(map(int, run_python(code, **cache).split()))

    return run


def test_the_cache_is_used_until_code_or_a_constant_changes(ask, tmp_path):
    assert (ask(), ask()) == ((7, 0), (7, 1))
    (tmp_path / "factor").write_text("3")
    assert ask() == (10, 0)
    (tmp_path / "mine.py").write_text(KERNEL.replace("FACTOR * x", "FACTOR + x"))
    assert ask() == (7, 0)


def test_of_processes_that_start_together_only_one_compiles(ask, tmp_path):
    meet = f"""
import os, time, mine
open(f"{tmp_path}/{{os.getpid()}}.ready", "w").close()
while sum(name.endswith(".ready") for name in os.listdir("{tmp_path}")) < 2: time.sleep(0.01)"""
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(ask, [meet] * 2)) == [(7, 0), (7, 1)]


def test_a_failed_compilation_keeps_no_lock(ask, tmp_path):
    failing = "import contextlib, mine\nwith contextlib.suppress(Exception): mine.answer({1})"
    assert ask(failing) == (7, 0)
    assert [path.suffix for path in (tmp_path / "cache").iterdir()] == [".nbc"]


def test_a_damaged_cache_only_means_compiling_again(ask, tmp_path):
    ask()
    (path,) = (tmp_path / "cache").iterdir()
    whole = path.read_bytes()
    for content in b"", whole[:-100], whole[:1000] + bytes(512) + whole[1512:]:
        path.write_bytes(content)
        assert ask() == (7, 0)
    assert ask() == (7, 1)


def test_a_full_disk_and_no_locks_fail_no_call(ask, tmp_path):
    hostile = """
import fcntl, resource
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
def refuse(*arguments): raise OSError(37, "No locks available")
fcntl.flock = fcntl.lockf = refuse"""
    assert ask(hostile) == (7, 0)
    assert not list((tmp_path / "cache").iterdir())
