"""A module's identity moves with what it computes, and with nothing else."""

import subprocess
import sys
from importlib import invalidate_caches

import pytest

from swiftgq import HOMES
from swiftgq._support import identity

CODE = "def f(x, *rest, k=1):\n    y = x + 1\n    return y\n"


def forget():
    invalidate_caches()
    identity.places.clear()
    for function in vars(identity).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()


@pytest.fixture
def identity_with(tmp_path, monkeypatch):
    """The identity of a module, as a new process would find it once these files are written."""
    monkeypatch.syspath_prepend(tmp_path)

    def find(files, module="mine"):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        forget()
        return identity.code_identity(module)

    yield find
    forget()


@pytest.mark.parametrize(
    "same",
    [
        '"""Words."""\n# more\ndef f(x, *rest, k=1):\n    "Words."\n    y = (x\n+1)\n    return y',
        "from typing import Any\n"
        "def f(x: int, *rest: Any, k: int = 1) -> int:\n    y: int = x + 1\n    return y",
        f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import pandas\n{CODE}",
    ],
)
def test_prose_layout_and_hints_do_not_count(identity_with, same):
    assert identity_with({"mine.py": CODE}) == identity_with({"mine.py": same})


@pytest.mark.parametrize(
    "code", [CODE, "class A:\n    x: int1\n", "@f.register\ndef _(x: int1):\n    pass"]
)
def test_code_and_hints_that_act_do_count(identity_with, code):
    assert identity_with({"mine.py": code}) != identity_with({"mine.py": code.replace("1", "2")})


@pytest.mark.parametrize(
    ("code", "file"),
    [
        ("import helper", "helper.py"),
        (
            "def f():\n    try:\n        pass\n    except E:\n        from helper import X",
            "helper.py",
        ),
        ("import kit.inner.tool as tool", "kit/inner/tool.py"),
        ("from kit.inner import tool", "kit/inner/tool.py"),
        ("from kit.inner.tool import X", "kit/__init__.py"),
        ("from kit.user import X", "kit/inner/tool.py"),
    ],
)
def test_imports_are_followed_without_running_them(identity_with, code, file):
    files = {"mine.py": code, "kit/inner/tool.py": "", "kit/user.py": "from .inner import tool"}
    before = identity_with(files | {file: "X = 1 / 0", "unused.py": "X = 1"})
    assert identity_with({"unused.py": "X = 2"}) == before
    assert identity_with({file: "X = 2 / 0"}) != before


@pytest.mark.parametrize(
    ("code", "counts"), [("from . import tool", False), ("from . import X", True)]
)
def test_a_studys_captions_count_only_if_imported(identity_with, code, counts):
    files = {"studies/a/simulate.py": code, "studies/a/tool.py": "", "studies/a/__init__.py": "X=1"}
    before = identity_with(files, "studies.a.simulate")
    after = identity_with({"studies/a/__init__.py": "X = 2"}, "studies.a.simulate")
    assert (after != before) == counts


def test_an_installed_library_counts_by_its_version(identity_with, tmp_path, monkeypatch):
    def install(version, code):
        about = f"Metadata-Version: 2.1\nName: some-library\nVersion: {version}\n"
        return {
            "libraries/oddname/__init__.py": code,
            "libraries/some_library-1.dist-info/METADATA": about,
            "libraries/some_library-1.dist-info/top_level.txt": "oddname",
        }

    monkeypatch.syspath_prepend(tmp_path / "libraries")
    before = identity_with({"mine.py": "import json, oddname"} | install("1.0", "X = 1"))
    assert identity.versions("mine") == {"some-library": "1.0"}
    assert identity_with(install("1.0", "X = 2")) == before
    assert identity_with(install("1.1", "X = 1")) != before


@pytest.mark.parametrize(
    "code", ["import swiftgq", "from swiftgq import *", "from swiftgq import SwiftSarsa"]
)
def test_a_module_depends_on_a_learner_however_it_imports_it(identity_with, code):
    identity_with({"mine.py": code})
    assert identity.closure(HOMES["SwiftSarsa"]) <= identity.closure("mine")


def test_a_script_has_an_identity_and_a_prompt_has_none(tmp_path):
    code = "from swiftgq._support.identity import code_identity; print(code_identity('__main__'))"
    found = set()
    for number in 1, 2:
        (tmp_path / "script.py").write_text(f"X = {number}\n{code}")
        found.add(subprocess.check_output([sys.executable, tmp_path / "script.py"]))
    assert len(found) == 2
    assert (
        b"LookupError" in subprocess.run([sys.executable, "-c", code], capture_output=True).stderr
    )
