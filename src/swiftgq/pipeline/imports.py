"""How the workflow and its jobs import studies, so that a result is named for the code that ran."""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from swiftgq._support.identity import closure, is_installed, source_bytes
from swiftgq.pipeline import Refusal

_unchecked: dict[str, Path] = {}  # the user's modules that have been imported, with their files


class _Pinned(SourceFileLoader):
    """Runs the very bytes that identities hash: no later edit, and no older .pyc file."""

    def get_code(self, fullname: str) -> CodeType:
        if not fullname.startswith("swiftgq") and Path(self.path).is_relative_to(Path.cwd()):
            _unchecked[fullname] = Path(self.path)
        return self.source_to_code(source_bytes(self.path), self.path)

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin and isinstance(spec.loader, SourceFileLoader)):
            return None
        if name.partition(".")[0] in sys.stdlib_module_names or is_installed(name, spec.origin):
            return None
        spec.loader = cls(name, spec.origin)
        return spec


def use_working_folder() -> None:
    """Make ./studies and the modules beside it importable, from one reading of each file."""
    os.environ["MPLBACKEND"] = "agg"  # a notebook's backend may not exist here
    sys.path.insert(0, str(Path.cwd()))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Pinned)


def require_followed(module: str, data: list[str]) -> None:
    """Stop if the module has used code that is not part of its identity, as by `import_module`."""
    while _unchecked:
        name, file = _unchecked.popitem()
        study = [".".join(module.split(".")[:2])] if module.startswith("studies.") else []
        if name not in closure(module, *study) and file not in [Path(f).absolute() for f in data]:
            raise Refusal(
                f"{module} uses {name} without an import statement, so an edit to it would go "
                f"unnoticed. Add `import {name}`."
            )
