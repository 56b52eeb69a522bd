"""A Swift-Sarsa state as arrays that owe nothing to the kernel's layout or its tuning.

By action and feature: `W` and `Z` of `weights`; the paper's symbols as of the pair's last visit, as
in `Pair`; and its `age`, the steps since then. By step, oldest first: `steps` (δ′ and γλ) and, with
one more row, `totals`. Loading enters those steps in a new ledger, so the learner goes on bit for
bit. Every place in memory is worked out anew, so no file can point outside it.
"""

from typing import Any

import numpy as np

from swiftgq.jit import kernel
from swiftgq.learners.learner import Arrays, copies, require, stored
from swiftgq.learners.swift_sarsa.kernel import SwiftState, new_swift_state
from swiftgq.learners.swift_sarsa.ledger import first_row_at, open_rows, record_step
from swiftgq.learners.swift_sarsa.state import (
    AT_REST,
    FIRST_ROW,
    NEVER_ACTIVE,
    PAIR_SIZE,
    QUAD,
    ROW_SIZE,
    STAMP,
    TOTALS,
    Pair,
    Totals,
    cells,
    n_cells,
)
from swiftgq.learners.swift_sarsa.weights import by_cell, hold, locate

AGE_NEVER_ACTIVE, AGE_AT_REST = -1, -2  # a pair at rest has no trace left
SYMBOLS = Pair._fields[:STAMP]
_SCALARS = ("initial_step_size", "v_old", "in_episode", "diverged")
_LONGEST = 100_000  # steps; entering them takes time that grows with the square


def _records(pairs: np.ndarray, n_actions: int, n_features: int) -> np.ndarray:
    """A view by field, action and cell."""
    return pairs[: n_cells(n_features) * n_actions * PAIR_SIZE].reshape(-1, n_actions, PAIR_SIZE).T


def arrays_of(state: SwiftState) -> Arrays:
    (s,), (lazy,), numbers, pairs, rows, steps = copies(
        state.scalars, *state.weights[:2], state.pairs, state.ledger.rows, state.ledger.steps
    )
    n_actions, order, time = int(s["n_actions"]), cells(s["n_features"]), int(s["time"])
    records = _records(pairs, n_actions, len(order)).T[order].T
    (w, z), stamps = by_cell(numbers, n_actions).T[order].T, records[STAMP].view(np.int32)
    age = time - (stamps - FIRST_ROW) // (2 * ROW_SIZE)
    age[stamps == NEVER_ACTIVE], age[stamps == AT_REST] = AGE_NEVER_ACTIVE, AGE_AT_REST
    totals = rows[FIRST_ROW : first_row_at.py_func(time + 1)].reshape(time + 1, -1)
    arrays = dict(zip(SYMBOLS, records, strict=False))
    arrays |= {"W": w, "Z": z, "age": age, "steps": steps[:time]}
    arrays |= {"totals": totals[:, TOTALS : TOTALS + QUAD]}
    arrays |= {name: np.float64(lazy[name]) for name in ("gain", "scale")}
    arrays |= {name: np.float64(s[name]) for name in _SCALARS}
    return {name: np.array(array, order="C") for name, array in arrays.items()}


@kernel
def _resume(
    state: SwiftState, steps: np.ndarray, totals: np.ndarray, latest: Any, action: int
) -> None:
    for time in range(len(totals)):
        row = totals[time]
        open_rows(state.ledger, time, Totals(row[0], row[1], row[2], row[3]))
        if time < len(steps):
            record_step(state.scalars[0], state.ledger, steps[time, 0], steps[time, 1])
    locate(state.weights, latest)
    hold(state.weights, len(latest), action)


def restored(n_features: int, n_actions: int, rates: dict[str, Any], arrays: Arrays) -> SwiftState:
    shape = n_actions, n_features
    age, steps = stored(arrays, "age", np.int32, *shape), stored(arrays, "steps", np.float32, -1, 2)
    totals = stored(arrays, "totals", np.float32, len(steps) + 1, QUAD)
    symbols = {name: stored(arrays, name, np.float32, *shape) for name in (*SYMBOLS, "W", "Z")}
    scalars = {name: stored(arrays, name, np.float64) for name in (*_SCALARS, "gain", "scale")}
    actions, latest = np.nonzero((age == 0) & (symbols["phi"] != 0))
    require(len(steps) <= _LONGEST and AGE_AT_REST <= age.min() <= age.max() <= len(steps), "ages")
    require(len(set(actions)) <= 1, "its latest step has several actions")
    require({scalars["in_episode"].item(), scalars["diverged"].item()} <= {0, 1}, "bad flags")
    require(
        rates["initial_step_size"] in (0, scalars["initial_step_size"]), "two initial step sizes"
    )
    if not scalars["diverged"]:
        require(all(np.isfinite(array).all() for array in arrays.values()), "it is not finite")
        require(0 < scalars["scale"] <= 1 and scalars["initial_step_size"] >= 0, "bad scales")
        require(((steps[:, 1] >= 0) & (steps[:, 1] <= 1)).all(), "a decay is out of range")
        require(
            (symbols["alpha"][age != AGE_NEVER_ACTIVE] > 0).all(), "a step size is not positive"
        )

    rates = rates | {name: scalars[name] for name in _SCALARS}
    state = new_swift_state(n_features, n_actions, len(steps), **rates)
    records, weights, order = _records(state.pairs, *shape), state.weights, cells(n_features)
    rows = first_row_at.py_func(len(steps) - age) + ROW_SIZE * (symbols["p"] < 0)
    stamps = np.select([age >= 0, age == AGE_AT_REST], [rows, AT_REST], NEVER_ACTIVE)
    fields = *(symbols[name] for name in SYMBOLS), stamps.astype(np.int32).view(np.float32)
    records.T[order] = np.stack(fields).T
    by_cell(weights.numbers, n_actions).T[order] = np.stack([symbols["W"], symbols["Z"]]).T
    live = np.flatnonzero(records[STAMP].view(np.int32).T >= FIRST_ROW)
    state.live[: len(live)], state.scalars["n_live"] = live * PAIR_SIZE, len(live)
    weights.scalars[["gain", "scale", "n_traced"]] = (
        scalars["gain"],
        scalars["scale"],
        len(weights.traced),
    )
    with np.errstate(all="ignore"):
        weights.unscaled[: len(latest)] = (
            symbols["alpha"][actions, latest] * symbols["phi"][actions, latest]
        )
    _resume(
        state, steps.copy("C"), totals.copy("C"), latest.copy(), actions[0] if len(latest) else 0
    )
    return state
