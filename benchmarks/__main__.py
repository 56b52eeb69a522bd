"""python benchmarks [SECTION ...]: print Markdown tables of timings. Run nothing else meanwhile."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # the dense transcription is a rival

import gq
import interfaces
import swift

USUAL = [
    swift.lifetimes,
    swift.calls,
    swift.scaling,
    gq.mountain_car,
    interfaces.library,
    interfaces.commands,
]
SECTIONS = {section.__name__: section for section in [*USUAL, swift.one_row, interfaces.pipeline]}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "sections", nargs="*", type=SECTIONS.get, default=USUAL, help=", ".join(SECTIONS)
)
sections = parser.parse_args().sections
if None in sections:
    parser.error(f"the sections are {', '.join(SECTIONS)}")
for section in sections:
    section()
