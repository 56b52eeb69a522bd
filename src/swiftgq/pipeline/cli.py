"""The `swiftgq` command: Snakemake, on the workflow that comes with the package."""

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow; an editable install finds it in the checkout.
WORKFLOW = _PACKAGE / "packaged" if (_PACKAGE / "packaged").is_dir() else _PACKAGE.parents[1]


def _locate(argument: str) -> str:
    """config/quick.yaml means the packaged one, unless the working folder has its own."""
    option, equals, value = argument.rpartition("=")
    packaged = (
        value.startswith("config/") and not Path(value).exists() and (WORKFLOW / value).is_file()
    )
    return f"{option}{equals}{WORKFLOW / value}" if packaged else argument


def main() -> None:
    snakemake = [sys.executable, "-m", "snakemake", f"--snakefile={WORKFLOW / 'Snakefile'}"]
    os.execv(sys.executable, [*snakemake, *map(_locate, sys.argv[1:])])
