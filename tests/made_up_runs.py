"""Run tables with a sweep's own cells and made-up results, and the claims that read them."""

import numpy as np
import pandas as pd


def made_up(sweep, settings, outcome, **chosen):
    """`outcome(cell, noise)` gives a cell's results, from a standard normal number for each run."""
    rng, runs = np.random.default_rng(0), sweep.runs(settings)
    cells = sweep.cells(settings, **{k: table.to_dict("records") for k, table in chosen.items()})
    cells = list(cells)
    keys = dict.fromkeys((key for cell in cells for key in cell), np.nan)
    return pd.DataFrame(
        {"cell": i} | keys | cell | {"run": run, "diverged": False} | outcome(cell, noise)
        for i, cell in enumerate(cells)
        for run, noise in enumerate(rng.normal(size=runs))
    )


def computed(table, settings, **inputs):
    """Call a table's or claim's function as the pipeline does."""
    assert set(inputs) == set(table.inputs)
    return table.function.call(offered={"settings": settings}, **inputs)


def claim_of(study, name):
    return next(claim for claim in study.claims if claim.name == name)
