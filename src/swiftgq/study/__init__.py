"""All that a study's `__init__.py` needs. See docs/add-a-study.md."""

from swiftgq.study.declarations import Cell, Cost, Rows, Study, listed, vary
from swiftgq.study.fields import (
    Fraction,
    Fractions,
    InnerFractions,
    Runs,
    Section,
    StepSize,
    StepSizes,
    grid,
    real,
    whole,
)

__all__ = [
    "Cell",
    "Cost",
    "Fraction",
    "Fractions",
    "InnerFractions",
    "Rows",
    "Runs",
    "Section",
    "StepSize",
    "StepSizes",
    "Study",
    "grid",
    "listed",
    "real",
    "vary",
    "whole",
]
