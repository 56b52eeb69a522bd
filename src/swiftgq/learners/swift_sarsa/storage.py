"""A Swift-Sarsa state as arrays that owe nothing to the kernel's layout or its tuning.

By action and feature: `W` and `Z` of `weights`; the paper's symbols as of the pair's last visit, as
in `Pair`; and its `age`, the steps since then. By step, oldest first: `steps` (δ′, γλ and the
factor on θ) and, with one more row, `totals`. Loading enters those steps in a new ledger, so the
learner goes on bit for bit. Every place in memory is worked out anew, so no file can point outside.
"""

from typing import Any

import numpy as np

from swiftgq.jit import kernel
from swiftgq.learners.learner import Arrays, copies, require, stored
from swiftgq.learners.swift_sarsa.defaults import fit_to_features
from swiftgq.learners.swift_sarsa.feature_size import SIZE_FIELDS
from swiftgq.learners.swift_sarsa.kernel import Memory, SwiftState, new_swift_state
from swiftgq.learners.swift_sarsa.ledger import first_row_at, open_rows, record_step
from swiftgq.learners.swift_sarsa.state import (
    AT_REST,
    FIRST_ROW,
    NEVER_ACTIVE,
    PAIR_SIZE,
    QUAD,
    ROW_SIZE,
    SCALARS,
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
_MEASURES = ("bounded_steps", "mean_square_error", "mean_decay", "n_errors", *dict(SIZE_FIELDS))
_COUNTS = [name for name in _MEASURES if SCALARS[name].kind == "i"]
_SCALARS = ("initial_step_size", "v_old", "in_episode", "diverged", *_MEASURES)
_SETTLED = 2**52  # after this many vectors, the usual size will not be measured again
_LONGEST = 100_000  # steps; entering them takes time that grows with the square


def _records(pairs: np.ndarray, n_actions: int, n_features: int) -> np.ndarray:
    """A view by field, action and cell."""
    records = pairs[: n_actions * n_cells(n_features) * PAIR_SIZE]
    return records.reshape(n_actions, -1, PAIR_SIZE).transpose(2, 0, 1)


def arrays_of(memory: Memory) -> Arrays:
    (s,), (lazy,), numbers, pairs, rows, steps = copies(
        memory.scalars, *memory.weights[:2], memory.pairs, *memory.ledger[:2]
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


def from_format_2(arrays: Arrays) -> Arrays:
    """Format 2 has no factor on θ, and its first features settle a default α_init for good."""
    steps = stored(arrays, "steps", np.float32, -1, 2)
    measures = dict.fromkeys(_MEASURES, 0.0) | {"n_measured": _SETTLED}
    if stored(arrays, "initial_step_size", np.float64):
        measures |= {"usual_square": 1, "usual_entry": 1}
    arrays = arrays | {name: np.array(value, np.float64) for name, value in measures.items()}
    return arrays | {"steps": np.column_stack([steps, np.ones(len(steps), np.float32)])}


@kernel
def _resume(
    memory: Memory, steps: np.ndarray, totals: np.ndarray, latest: Any, action: int
) -> None:
    s = memory.scalars[0]
    if s.usual_square:
        saved = s.initial_step_size
        fit_to_features(s)
        s.initial_step_size = saved
    for time in range(len(totals)):
        row = totals[time]
        open_rows(memory.ledger, time, Totals(row[0], row[1], row[2], row[3]))
        if time < len(steps):
            record_step(s, memory.ledger, steps[time, 0], steps[time, 1], steps[time, 2])
    locate(memory.weights, latest)
    hold(memory.weights, len(latest), action)


def restored(n_features: int, n_actions: int, rates: dict[str, Any], arrays: Arrays) -> SwiftState:
    shape = n_actions, n_features
    age, steps = stored(arrays, "age", np.int32, *shape), stored(arrays, "steps", np.float32, -1, 3)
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
    require(all(0 <= scalars[name] < 2 * _SETTLED for name in _COUNTS), "bad counts")
    if not scalars["diverged"]:
        require(all(np.isfinite(array).all() for array in arrays.values()), "it is not finite")
        require(0 < scalars["scale"] <= 1 and scalars["initial_step_size"] >= 0, "bad scales")
        require(all(scalars[name] >= 0 for name in _MEASURES), "a measure is negative")
        require(bool(scalars["usual_square"]) == bool(scalars["usual_entry"]), "bad feature sizes")
        require(((steps[:, 1] >= 0) & (steps[:, 1] <= 1)).all(), "a decay is out of range")
        require(
            (symbols["alpha"][age != AGE_NEVER_ACTIVE] > 0).all(), "a step size is not positive"
        )

    rates = rates | {name: scalars[name] for name in _SCALARS}
    state = new_swift_state(n_features, n_actions, rates, len(steps))
    memory = state.memory
    records, weights, order = _records(memory.pairs, *shape), memory.weights, cells(n_features)
    rows = first_row_at.py_func(len(steps) - age) + ROW_SIZE * (symbols["p"] < 0)
    stamps = np.select([age >= 0, age == AGE_AT_REST], [rows, AT_REST], NEVER_ACTIVE)
    fields = *(symbols[name] for name in SYMBOLS), stamps.astype(np.int32).view(np.float32)
    records.T[order] = np.stack(fields).T
    by_cell(weights.numbers, n_actions).T[order] = np.stack([symbols["W"], symbols["Z"]]).T
    live = np.flatnonzero(records[STAMP].view(np.int32) >= FIRST_ROW)
    memory.live[: len(live)], memory.scalars["n_live"] = live * PAIR_SIZE, len(live)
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
        memory, steps.copy("C"), totals.copy("C"), latest.copy(), actions[0] if len(latest) else 0
    )
    return state
