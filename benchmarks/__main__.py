"""python benchmarks [SECTION ...]: print Markdown tables of timings. Run nothing else meanwhile."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # the dense transcription is a rival

import commands
import control
import defaults
import earlier
import operant
import own_code
import prediction
import streams
import sweeps

USUAL = [
    operant.lifetimes,
    operant.scaling,
    sweeps.jax,
    prediction.logs,
    streams.dense,
    streams.games,
    streams.sparse,
    control.loops,
    own_code.own_code,
    commands.calls,
    commands.start_up,
    earlier.earlier_steps,
    earlier.earlier_lifetimes,
    earlier.earlier_waits,
]
OTHERS = [defaults.defaults, earlier.earlier_default_run]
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
