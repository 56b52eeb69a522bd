"""A study's tables and claims, through their declared inputs, in a world of made-up results."""

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd

from swiftgq import style
from swiftgq.study.declarations import Sweep


def compute(source, settings, world):
    """`world(cell, rng, runs)` gives the columns of a cell's results."""
    if not isinstance(source, Sweep):
        inputs = {key: compute(parent, settings, world) for key, parent in source.inputs.items()}
        return source.function.call(offered={"settings": settings}, **inputs)
    chosen = {k: compute(c, settings, world).to_dict("records") for k, c in source.after.items()}
    runs, cells = source.runs(settings), source.cells(settings, **chosen)
    rng, twins = np.random.default_rng([runs, len(cells)]), source.simulate.name == "run_twins"
    return pd.concat(
        (
            pd.DataFrame(
                {"cell": i, **cell, "run": range(runs), "diverged": False}
                | world(SimpleNamespace(**cell, twins=twins), rng, runs)
            )
            for i, cell in enumerate(cells)
        ),
        ignore_index=True,
    )


def judged(study, name, settings, world):
    """The judgement of each of a claim's tests, by name."""
    claim = next(claim for claim in study.claims if claim.name == name)
    tests = compute(claim, settings, world)
    assert [test.name for test in tests] == list(claim.outcomes)
    return {test.name: test.judgement() for test in tests}


def outcomes(judgements):
    return [judgement.outcome for judgement in judgements.values()]


def drawn(figure, settings, world):
    table, offered = compute(figure, settings, world), {"settings": settings, "preview": False}
    with style.applied():
        picture = figure.plot.call(table, offered=offered)
        if figure.kind == "picture":
            picture.savefig(io.BytesIO(), dpi=20)
    return picture
