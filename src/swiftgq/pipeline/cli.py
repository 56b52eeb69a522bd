"""The `swiftgq` command: a few commands of its own, and Snakemake on the packaged workflow."""

import json
import os
import signal
import sys
from pathlib import Path

from swiftgq.pipeline import Refusal

HELP = """\
swiftgq runs its own studies and yours, and makes their figures, verdicts and report.

Usage:
  swiftgq [TARGET ...] --cores N   Make figures in figures/; with no target, all of them
  swiftgq list [NAME ...]          Each figure, its estimated time, and whether it is current
  swiftgq new NAME                 Write a small working study into studies/NAME/
  swiftgq config                   Print every config key, with the value in effect
  swiftgq --version

A target is a figure's name, a study's name, or a file such as figures/NAME.pdf.
Give targets first. `list` and `config` take the two config options too.

Options:
  --configfile FILE ...            Lay these over the defaults; config/quick.yaml is a preview
  --config KEY=VALUE ...           As in seed=1 output_dir=mine 'STUDY={runs: 10}'
  --config studies=NAME            Only that study, and none of the others
  --dry-run                        List the jobs, and run none
  --report                         After a run: report.html, with figures and their settings
  --workflow-profile slurm         Simulate on a Slurm cluster

Every other option goes to Snakemake too: see `snakemake --help`.\
"""

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow; an editable install finds it in the checkout.
WORKFLOW = _PACKAGE / "packaged" if (_PACKAGE / "packaged").is_dir() else _PACKAGE.parents[1]

# The packaged defaults, and over them those of the working folder, if it has any.
DEFAULTS = (WORKFLOW / "config/config.yaml", Path("config/config.yaml"))

# Of each of these options, Snakemake keeps only the last.
_LISTS = {
    "--configfile": "--configfile",
    "--configfiles": "--configfile",
    "--config": "--config",
    "-C": "--config",
    "--default-resources": "--default-resources",
    "--set-resources": "--set-resources",
}
# Snakemake would read these keys' values as numbers or as Python.
_TEXTS = ("output_dir", "slurm_account", "slurm_partition", "constraint")


def _prepared(option: str, word: str) -> str:
    if option == "--configfile":  # config/quick.yaml is the packaged one, unless the folder has it
        packaged = word.startswith("config/") and not Path(word).exists()
        return str(WORKFLOW / word) if packaged and (WORKFLOW / word).is_file() else word
    key, _, value = word.partition("=")
    if key.rpartition(":")[2] in _TEXTS and value and value[0] not in "'\"":
        space = " " if option == "--config" else ""  # there, it would strip the quotes too
        return f"{key}={space}{json.dumps(value, ensure_ascii=False)}{space}"
    return word


def split(arguments: list[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The other arguments, and all the values of each option that takes a list."""
    others: list[str] = []
    lists: dict[str, list[str]] = {}
    option = None
    for word in arguments:
        name, equals, value = word.partition("=")
        if name in _LISTS:
            option = _LISTS[name]
            lists.setdefault(option, []).extend([_prepared(option, value)] if equals else [])
            option = None if equals else option
        elif option and not word.startswith("-"):
            lists[option].append(_prepared(option, word))
        else:
            others.append(word)
            option = None
    return others, lists


def _snakemake(others: list[str], lists: dict[str, list[str]]) -> None:
    if not any(word.startswith("-") for word in others):
        others = [*others, "--cores=1"]
    merged = [word for option, values in lists.items() for word in (option, *values)]
    snakefile = f"--snakefile={WORKFLOW / 'Snakefile'}"  # it also ends the last list
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *merged, snakefile, *others])


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly in `swiftgq list | head`
    others, lists = split(sys.argv[1:])
    try:
        match others:
            case _ if {"-h", "--help"} & set(others) or not (others or lists):
                print(HELP)
            case ["--version" | "-v"]:
                from swiftgq import __version__

                print(f"swiftgq {__version__}")
            case ["list" | "config" | "new" as command, *words]:
                from swiftgq.pipeline import commands

                commands.run(command, words, lists)
            case _:
                _snakemake(others, lists)
    except Refusal as refusal:
        sys.exit(str(refusal))
