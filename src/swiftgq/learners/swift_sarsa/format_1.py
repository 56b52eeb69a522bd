"""Swift-Sarsa files of format 1, as the arrays of `storage`.

They hold each pair as the second loop of its last activation left it, and a ledger of the steps
since. Here that ledger is applied to every pair.
"""

import math
from typing import Any

import numpy as np

from swiftgq.learners.learner import Arrays, require, stored
from swiftgq.learners.swift_sarsa.state import SMALLEST
from swiftgq.learners.swift_sarsa.storage import AGE_AT_REST, AGE_NEVER_ACTIVE

_EPOCH, _FIRST_ROW, _ROW_BITS = 2040, 8, 12
_SCALARS = np.dtype(
    [(name, "i8") for name in ("n_features", "n_actions")]
    + [(name, "f8") for name in ("lambda_", "meta_step_size", "max_step_size", "min_step_size")]
    + [(name, "f8") for name in ("log_step_size_decay", "v_old", "v_delta", "error", "decay")]
    + [(name, "i8") for name in ("time", "oldest_row", "ledger_work", "n_live", "diverged")]
)


def _scalars(settings: dict[str, Any], given: np.ndarray) -> Any:
    require(given.shape == (1,) and given.itemsize == _SCALARS.itemsize, "it has other scalars")
    (s,) = given.view(_SCALARS)
    expected = settings | {"min_step_size": max(settings["min_step_size"], SMALLEST)}
    expected["log_step_size_decay"] = math.log(settings["step_size_decay"])
    for name in set(expected) & set(_SCALARS.fields or ()):
        require(math.isclose(s[name], expected[name]), f"it gives two values of {name}")
    require(0 <= s["time"] <= _EPOCH and s["diverged"] in (0, 1), "its scalars are out of range")
    return s


def _replayed(
    s: Any, alpha: np.ndarray, p: np.ndarray, time: np.ndarray, history: np.ndarray
) -> Any:
    """The step sizes now, by the paper's rule for each step since `time`."""
    alpha, push, time = alpha.flatten(), s["meta_step_size"] * p.ravel(), time.flatten()
    moving = np.flatnonzero(time < s["time"])
    while moving.size:
        (error, decay), old = history[time[moving], :2].T, alpha[moving]
        new = old * np.exp(push[moving] * error / old)
        alpha[moving] = new.clip(s["min_step_size"], s["max_step_size"])
        push[moving] *= decay
        time[moving] += 1
        moving = moving[(time[moving] < s["time"]) & (abs(push[moving]) > 1e-13 * alpha[moving])]
    return alpha.reshape(p.shape)


def converted(settings: dict[str, Any], arrays: Arrays) -> Arrays:
    s = _scalars(settings, arrays["scalars"])
    n, m = int(s["n_features"]), int(s["n_actions"])
    records = stored(arrays, "weights", np.float32, (n + 1) * m * 8 + 16)
    records = records[: n * m * 8].reshape(n, 2, m, 4).transpose(1, 3, 2, 0)
    ledger = stored(arrays, "ledger", np.float32, 2 * _EPOCH + 24, 8)
    history = stored(arrays, "history", np.float32, _EPOCH + 64, 4)
    last_h = stored(arrays, "last_h", np.float32, -1)
    (w, z, z_delta, _), (alpha, p, z_bar, h_temp) = records.astype(np.float64)
    slot, row = np.divmod(records[0, 3].view(np.uint32).astype(np.int64), 2**_ROW_BITS)
    time, never, live = (row - _FIRST_ROW) // 2, row == 0, row >= _FIRST_ROW
    require((live | (row < 2)).all() and time.max() <= s["time"], "a stamp is out of range")
    require(slot.max() < len(last_h), "a slot is out of range")
    listed = stored(arrays, "live", np.int32, n * m)[: s["n_live"]]
    places = np.flatnonzero(np.stack([live.T, np.zeros((n, m), bool)], 1)) * 4
    require(np.array_equal(np.sort(listed), places), "its live pairs are not those with traces")

    decay, errors, v_delta = np.moveaxis(ledger[row, :3], -1, 0)
    now = live & (time == s["time"])
    w, h_temp = (x + trace * errors - z_delta * v_delta for x, trace in ((w, z), (h_temp, z_bar)))
    alpha = _replayed(s, alpha, p, np.where(live, time, s["time"]), history)
    alpha = np.where(row == 1, alpha.clip(s["min_step_size"], s["max_step_size"]), alpha)
    z, p, z_bar = np.where(now, 1, decay * s["decay"]) * np.array([z, p, z_bar])

    # The latest step's pairs wait for their second loop: find values that it will turn into these.
    # Any b will do, unless the loop wipes out a pair's z̄; that pair then decides it.
    latest = now & (z_delta != 0)
    z_delta, h = z_delta * latest, np.where(latest, last_h[slot], h_temp)
    phi = z_delta / alpha
    kept = 1 - z_delta * phi
    decisive = np.unravel_index(abs(kept).argmin(), kept.shape)
    added = z_bar[decisive] / z_delta[decisive] if abs(kept[decisive]) < 0.1 else 1.0
    z_bar = _ratio(z_bar - z_delta * added, kept)
    h_old = _ratio(h * kept - h_temp, phi * (z - z_delta))
    z -= z_delta * added

    symbols = {"W": w, "Z": z, "z": z, "z_bar": z_bar, "p": p, "h": h, "h_old": h_old}
    symbols |= {"alpha": alpha, "phi": phi, "steps": np.zeros((0, 2))}
    symbols["totals"] = np.array([[s["v_delta"], 1 - added, 1, 0]])
    scalars = {
        "gain": 0,
        "scale": 1,
        "v_old": s["v_old"],
        "in_episode": 1,
        "diverged": s["diverged"],
    }
    scalars["initial_step_size"] = max(settings["initial_step_size"], SMALLEST)
    require(
        np.allclose(alpha[never], scalars["initial_step_size"], atol=0), "two initial step sizes"
    )
    return {
        **{name: array.astype(np.float32) for name, array in symbols.items()},
        **{name: np.array(value, np.float64) for name, value in scalars.items()},
        "age": np.select([live, never], [0, AGE_NEVER_ACTIVE], AGE_AT_REST).astype(np.int32),
    }


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros_like(top), where=abs(bottom) > SMALLEST)
