"""The verdict page, from a made-up table of claims."""

import io

import numpy as np
import pandas as pd
import pytest

from swiftgq.pipeline import verdict_page
from swiftgq.verdicts import NO_DATA, Claim, decide, estimate, exactly, judge

HOSTILE = "a|b <script> *c* $x^$\n[d](e)"


def row(name, title, finding, runs, margin=0, where="", figure="curves", **options):
    claim = Claim(
        finding, estimate(finding), "gain", margin, runs, "Said.", "Seen.", where, **options
    )
    return claim.row(name, title) | {"figure": figure}


@pytest.fixture(params=["as made", "read back"])
def table(request):
    made = pd.DataFrame(
        [
            row("A1", "It helps", decide(0.003, 0.002, 0.004), 12, 1e-4, "Here."),
            row("A2", "It diverges", exactly(-0.69), 0, figure="cases", depends_on_settings=True),
            row("A3", "It wins", decide(-300, -900, 400, 100), 2000, 100),
            row("A4", "It is early", judge([1, 2]), 2),
            row("A5", HOSTILE, NO_DATA, 12, where=HOSTILE, figure=None),
        ]
    )
    return made if request.param == "as made" else pd.read_csv(io.StringIO(made.to_csv()))


def test_the_plot_shows_each_effect_on_its_own_scale_about_a_shared_zero(table):
    figure = verdict_page.plot(table)
    figure.savefig(io.BytesIO())
    effects = figure.axes[1::3]
    for axes, claim in zip(effects, table.itertuples(), strict=True):
        left, right = axes.get_xlim()
        assert left == -right
        np.testing.assert_equal(axes.lines[-1].get_xdata(), [claim.effect])
        assert axes.lines[-1].get_marker() == ("D" if claim.id == "A2" else "o")
    assert list(effects[2].lines[1].get_xdata()) == [-900, 400]
    assert 0.004 < effects[0].get_xlim()[1] < 0.005
    assert 900 < effects[2].get_xlim()[1] < 1100


def test_the_summary_has_a_short_row_for_each_claim(table):
    lines = verdict_page.summary(table, "figures/README.md").splitlines()
    assert lines[2:4] == [
        "| [A1](figures/README.md#a1) | It helps | reproduced | +0.0030 (0.0020 to 0.0040) |",
        "| [A2](figures/README.md#a2) | It diverges | not reproduced † | −0.69 (exact) |",
    ]


def test_the_page_opens_with_the_plot_and_gives_each_claim_its_words_and_figure(table):
    page = verdict_page.page(table, {"curves": "curves.png", "cases": "cases.md"})
    opening, first, second, *_ = page.split("### ")
    assert opening.splitlines()[0].endswith("(claims.png)")
    assert "Reproduced: A1. Not reproduced: A2. Inconclusive: A3, A4 and A5." in opening
    for words in "It helps: reproduced", "12 runs", "Said.", "Seen.", "Here.", "![curves](curves.":
        assert words in first
    assert "See [cases](cases.md)" in second
    assert "Where it holds" not in second
    assert "nan" not in page.lower()


def test_a_claims_words_stay_text(table):
    assert r"a\|b \<script\> \*c\* \$x^\$ \[d\](e) |" in verdict_page.page(table, {})
    html = verdict_page.html(table, ["PREVIEW"])
    assert "<script>" not in html
    assert "nan" not in html.lower()
    assert all(words in html for words in ("PREVIEW", "&lt;script&gt;", "Said.", "Here."))
