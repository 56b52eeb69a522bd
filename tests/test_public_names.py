"""Our studies are built as a user's would be: from documented names, and not from each other."""

import ast
import re
from importlib.util import resolve_name

import pytest

from workflow import ROOT

SOURCE = ROOT / "src/swiftgq"
STUDIES = [
    *(path.parent for path in sorted(SOURCE.glob("studies/*/__init__.py"))),
    *(path.parent for path in sorted(ROOT.glob("examples/*/studies/*/__init__.py"))),
    SOURCE / "pipeline/template",
]
FOR_DEVELOPERS = ("development", "kernels", "speed")
PAGES = [ROOT / "README.md", *(p for p in ROOT.glob("docs/*.md") if p.stem not in FOR_DEVELOPERS)]
CODE = [
    span for p in PAGES for span in re.findall(r"```.*?```|`[^`]+`", p.read_text("utf-8"), re.S)
]
DOCUMENTED = set(re.findall(r"\w+", " ".join(CODE)))
PRIVATE = ("_support", "pipeline", "studies", "run", "learners", "environments", "features")


def used(code, package):
    """The full name of all that the code imports, reads from a module, or names by text."""
    tree, modules = ast.parse(code), {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            modules |= {alias.asname or alias.name: f"{base}.{alias.name}" for alias in node.names}
    yield from modules.values()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in modules:
            yield f"{modules[node.value.id]}.{node.attr}"
        elif isinstance(node, ast.Constant) and re.fullmatch(r"[\w.]+:\w+", str(node.value)):
            yield resolve_name(node.value.replace(":", "."), package)


def out_of_bounds(code, package):
    def is_allowed(name):
        top, *parts = name.split(".")
        if top not in ("swiftgq", "studies") or f"{name}.".startswith(f"{package}."):
            return True
        return top == "swiftgq" and not set(parts[:1]) & set(PRIVATE) and set(parts) <= DOCUMENTED

    return {name for name in used(code, package) if not is_allowed(name)}


@pytest.mark.parametrize("folder", STUDIES, ids=lambda folder: folder.name)
def test_a_study_uses_only_documented_names(folder):
    inside = folder.parent == SOURCE / "studies"
    package = f"{'swiftgq.' if inside else ''}studies.{folder.name}"
    files = (path.read_text("utf-8") for path in folder.glob("*.py"))
    assert {name for code in files for name in out_of_bounds(code, package)} == set()


@pytest.mark.parametrize(
    "code",
    [
        "from swiftgq.run.control import Run",
        "from swiftgq import style; style._RC",
        "from ..other import tables",
        "sweep('..other.simulate:run')",
        "import swiftgq.studies.other",
    ],
)
def test_each_way_round_that_rule_is_seen(code):
    assert out_of_bounds(code, "swiftgq.studies.mine")
