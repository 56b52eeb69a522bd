"""All that a study's `__init__.py` needs. See docs/add-a-study.md."""

from swiftgq.study.declarations import Cell, Cost, Rows, listed, vary
from swiftgq.study.fields import (
    Fraction,
    Fractions,
    InnerFractions,
    Ratios,
    Runs,
    Section,
    Steps,
    StepSize,
    StepSizes,
    grid,
    real,
    whole,
)
from swiftgq.study.study import Study

__all__ = [
    "Cell",
    "Cost",
    "Fraction",
    "Fractions",
    "InnerFractions",
    "Ratios",
    "Rows",
    "Runs",
    "Section",
    "StepSize",
    "StepSizes",
    "Steps",
    "Study",
    "grid",
    "listed",
    "real",
    "vary",
    "whole",
]
