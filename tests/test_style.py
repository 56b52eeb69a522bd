"""The figures' style stays inside the figures."""

import subprocess
import sys

import matplotlib as mpl
import pandas as pd

from swiftgq import style


def test_importing_the_plots_leaves_the_users_settings_alone():
    code = """
import importlib, pkgutil, matplotlib, swiftgq.studies
matplotlib.rcParams["font.size"] = 23
before = matplotlib.rcParams.copy()
for study in pkgutil.iter_modules(swiftgq.studies.__path__):
    for figure in importlib.import_module(f"swiftgq.studies.{study.name}").study.figures:
        figure.plot.load()
print(dict.__eq__(before, matplotlib.rcParams))
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"True"


def test_the_style_overrides_the_users_settings_only_while_applied():
    with mpl.rc_context({"lines.linestyle": ":", "legend.fontsize": 30}):
        with style.applied(scale=0.5):
            assert (mpl.rcParams["lines.linestyle"], mpl.rcParams["legend.fontsize"]) == ("-", 3.75)
        assert (mpl.rcParams["lines.linestyle"], mpl.rcParams["legend.fontsize"]) == (":", 30)


def test_panels_have_the_size_asked_for():
    assert list(style.panels(2, 1, width=3.25, height=2)[0].get_size_inches()) == [3.25, 4]


def test_diverged_settings_are_counted_and_marked_even_without_a_value():
    rows = pd.DataFrame({"x": [1, 2, 3], "y": [1, 1, None], "runs": 5, "diverged_runs": [0, 1, 5]})
    _, ((axes,),) = style.panels(1, 1)
    style.swept(axes, rows, "x", "y", "line")
    assert [list(line.get_xdata()) for line in axes.lines[1:]] == [[2, 3], [3]]
    assert style.with_diverged("line", rows) == "line (6 of 15 diverged)"
