"""python benchmarks [SECTION ...]: print Markdown tables of timings. Run nothing else meanwhile."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # the dense transcription is a rival

import commands
import control
import defaults
import operant
import streams

USUAL = [
    operant.lifetimes,
    operant.scaling,
    streams.dense,
    streams.games,
    streams.sparse,
    control.loops,
    control.gq,
    commands.calls,
    commands.start_up,
]
OTHERS = [operant.one_row, defaults.defaults, commands.pipeline]
SECTIONS = {section.__name__: section for section in [*USUAL, *OTHERS]}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections", nargs="*", type=SECTIONS.get, default=USUAL, help=", ".join(SECTIONS)
)
sections = parser.parse_args().sections
if None in sections:
    parser.error(f"the sections are {', '.join(SECTIONS)}")
for section in sections:
    section()
