"""Imports run one way, from the pipeline and the studies down to the kernels."""

import re

import pytest

from workflow import ROOT

LAYERS = [
    "pipeline",
    "studies",
    "study style stats verdicts",
    "domains",
    "gym exact",
    "run",
    "learners environments",
    "features",
    "jit",
    "_support seeds",
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}


@pytest.mark.parametrize("name", DEPTH)
def test_no_module_imports_from_a_layer_above(name):
    package = ROOT / "src/swiftgq" / name
    files = [*package.rglob("*.py"), *package.parent.glob(f"{name}.py")]
    code = "\n".join(path.read_text("utf-8") for path in files)
    imported = set(re.findall(r"^\s*(?:from|import) swiftgq\.(\w+)", code, re.MULTILINE))
    assert files
    assert {other for other in imported if DEPTH[other] < DEPTH[name]} == set()
