"""A GQ state as arrays that owe nothing to the kernel's layout or its tuning.

`theta`, `omega` and `trace` are the three vectors of the kernel's docstring, beside its scalars.
`live` lists the weights with a trace, in the order that sums run over them.
"""

import math
from typing import Any

import numpy as np

from swiftgq.learners.gq.kernel import (
    FLAGS,
    LASTING,
    LISTED,
    OMEGA,
    RECORD_SIZE,
    THETA,
    TRACE,
    GQState,
)
from swiftgq.learners.gq.step_sizes import scale_step_sizes
from swiftgq.learners.learner import Arrays, require, stored

_VECTORS = {"theta": THETA, "omega": OMEGA, "trace": TRACE}
_NO_REVIEWS = dict.fromkeys(["recent_square", "steps", "review_at"], np.array(0.0))


def arrays_of(state: GQState) -> Arrays:
    """Of a state that no other thread can change."""
    (s,), records = state.scalars, state.records.reshape(-1, RECORD_SIZE)
    arrays = {name: records[:, field].copy() for name, field in _VECTORS.items()}
    arrays |= {name: np.array(s[name], np.float64) for name in (*LASTING, *FLAGS)}
    return arrays | {"live": state.live[: s["n_live"]].copy()}


def restore(state: GQState, arrays: Arrays) -> None:
    """Fill a new state. Before format 3, a default step size had no reviews, and so it goes on."""
    arrays = _NO_REVIEWS | arrays
    records, live = state.records.reshape(-1, RECORD_SIZE), stored(arrays, "live", np.int32, -1)
    vectors = {name: stored(arrays, name, np.float64, len(records)) for name in _VECTORS}
    scalars = {name: stored(arrays, name, np.float64).item() for name in (*LASTING, *FLAGS)}
    require(all(scalars[name] in (0, 1) for name in FLAGS), "a flag is neither 0 nor 1")
    require(((live >= 0) & (live < len(records))).all(), "a live weight is out of range")
    require(len(np.unique(live)) == len(live), "a live weight is listed twice")
    require(not np.delete(vectors["trace"], live).any(), "a trace is not listed as live")
    require(not (scalars["scale"] < 0 or scalars["largest_square"] < 0), "a scale is negative")
    if not scalars["diverged"]:
        require(all(np.isfinite(array).all() for array in arrays.values()), "it is not finite")
    for name, field in _VECTORS.items():
        records[:, field] = vectors[name]
    records[live, LISTED], state.live[: len(live)] = 1, live
    for name, value in (scalars | {"n_live": len(live)}).items():
        state.scalars[name] = value
    with np.errstate(all="ignore"):
        scale_step_sizes.py_func(state.scalars[0])


def from_format_1(settings: dict[str, Any], arrays: Arrays) -> Arrays:
    """Those files hold four fields a weight: the three vectors, and whether it is live."""
    (s,), live = arrays["scalars"], stored(arrays, "live", np.int32, settings["n_features"] + 1)
    records = stored(arrays, "records", np.float64, 4 * settings["n_features"]).reshape(-1, 4)
    for name in "lambda_", "alpha", "beta":
        require(math.isclose(s[name], settings[name]), f"it gives two values of {name}")
    live, listed = live[: s["n_live"]], records.view(np.int64)[:, 3]
    require(np.isin(listed, (0, 1)).all() and len(live) == s["n_live"], "its records are not valid")
    require(np.array_equal(np.sort(live), np.flatnonzero(listed)), "its live weights differ")
    scalars = {name: s[name] if name in s.dtype.names else 0 for name in (*LASTING, *FLAGS)}
    scalars["diverged"] = s["overflowed"]
    vectors = dict(zip(_VECTORS, records.T, strict=False))
    return vectors | {"live": live} | {n: np.array(x, np.float64) for n, x in scalars.items()}
