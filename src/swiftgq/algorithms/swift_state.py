"""What a Swift-Sarsa learner remembers, and the paper's symbol for each part.

A pair is a (feature, action). Its two records hold its values as of its last activation; its stamp
names the ledger row that sums what has happened since. One flat array holds, feature by feature, a
Weight for each action and then a StepSize for each. A pair goes by its Weight's position there.
"""

import math
from typing import NamedTuple

import numpy as np

from swiftgq.simd.lanes import WIDTH
from swiftgq.simd.memory import aligned_zeros, table_of

EPOCH = 2040  # the most steps between two sweeps, and so the length of the ledger
SWEEP_BATCH = 512  # pairs caught up at a time outside a step
ACTION_BATCH = 4  # actions whose values are summed together: one cache line a feature
LOOKAHEAD = 24  # prefetch distance
PADDING = 64  # lets loops read past their end
SMALLEST = 1e-30  # below this a trace is zero and a step size stops falling; avoids denormals

# A stamp is a ledger row in its low bits and, above them, the pair's slot in that step's features.
ROW_BITS = 12
ROW_MASK = 2**ROW_BITS - 1
MAX_ACTIVE = 2 ** (32 - ROW_BITS)
MAX_PAIRS = 2**28  # positions have 32 bits
# Time t of an epoch has two rows, for p ≥ 0 and p < 0, from FIRST_ROW + 2t.
NEVER_ACTIVE, AT_REST, FIRST_ROW = 0, 1, WIDTH


class Weight(NamedTuple):
    """What action values need. Four actions share a cache line."""

    w: float
    z: float
    z_delta: float  # z^δ
    stamp: int


class StepSize(NamedTuple):
    """What only the chosen action needs."""

    alpha: float  # e^β
    p: float
    z_bar: float  # z̄
    h_temp: float


class Row(NamedTuple):
    """Sums over the steps k since a time, with Dₖ the decay of a trace until step k, and
    aₖ = ±Dₖ(δ′ₖ − v^δₖ) signed like p."""

    decay: float  # Dₖ of the latest step
    errors: float  # Σ Dₖδ′ₖ
    v_delta: float  # v^δ of the first step
    swing: float  # the largest |drift| or rebound so far; negative before the first step
    drift: float  # Σ aₖ
    spread: float  # Σ aₖ²/2
    rebound: float  # the drift since it was lowest
    rebound_spread: float  # the spread since then


class TwoSteps(NamedTuple):
    """A step and the one after it. A step that is yet to come has error 0 and decay 1."""

    error: float  # δ′ − v^δ
    decay: float  # γλ
    next_error: float
    next_decay: float


class Current(NamedTuple):
    """A pair as the paper's first loop has just left it. Its step size is kept apart."""

    w: float
    z: float
    p: float
    z_bar: float
    h: float
    h_old: float
    row: int


class Replay(NamedTuple):
    """A step size that is being stepped through the history."""

    alpha: float
    push: float  # θp
    time: int
    slot: int


RECORD_SIZE = len(Weight._fields)
CURRENT_SIZE = len(Current._fields)

SCALARS = np.dtype(
    [
        ("n_features", "i8"),
        ("n_actions", "i8"),
        ("lambda_", "f8"),
        ("meta_step_size", "f8"),  # θ
        ("max_step_size", "f8"),  # η
        ("min_step_size", "f8"),  # η_min
        ("log_step_size_decay", "f8"),  # ln ε
        ("v_old", "f8"),
        ("v_delta", "f8"),  # v^δ
        ("last_error", "f8"),  # δ′ of the latest step
        ("last_decay", "f8"),  # γλ of the latest step
        ("time", "i8"),  # steps since the last sweep
        ("oldest_row", "i8"),  # the rows before it have decayed to nothing
        ("ledger_work", "i8"),  # rows updated since the last sweep
        ("n_live", "i8"),
        ("diverged", "i8"),
    ]
)


class SwiftState(NamedTuple):
    scalars: np.ndarray
    weights: np.ndarray  # all the pairs' records, and spare ones that pad vectors
    step_sizes: np.ndarray  # the same memory from the first StepSize on, so positions carry over
    last_h: np.ndarray  # h of the latest step's pairs, by slot; for all others h = h_temp
    ledger: np.ndarray  # two Rows for each time of the epoch
    history: np.ndarray  # a TwoSteps for each time of the epoch
    live: np.ndarray  # the pairs whose traces are not zero
    # Work space, indexed by slot; it holds nothing between steps.
    pairs: np.ndarray
    phi: np.ndarray
    alpha: np.ndarray
    current: np.ndarray
    too_far: np.ndarray  # the slots whose step sizes need a replay
    replays: np.ndarray


def new_swift_state(
    n_features: int,
    n_actions: int,
    *,
    lambda_: float,
    initial_step_size: float,
    meta_step_size: float,
    max_step_size: float,
    min_step_size: float,
    step_size_decay: float,
) -> SwiftState:
    shape = n_features + 1, 2, n_actions, RECORD_SIZE
    records = aligned_zeros((math.prod(shape) + ACTION_BATCH * RECORD_SIZE,))
    alphas = records[: math.prod(shape)].reshape(shape)[:, 1, :, StepSize._fields.index("alpha")]
    alphas[:] = max(initial_step_size, SMALLEST)
    slots = min(n_features, MAX_ACTIVE) + SWEEP_BATCH + 3 * PADDING
    state = SwiftState(
        scalars=np.zeros(1, SCALARS),
        weights=records,
        step_sizes=records[n_actions * RECORD_SIZE :],
        last_h=aligned_zeros((slots,)),
        ledger=table_of(Row, FIRST_ROW + 2 * EPOCH + 2 * WIDTH),
        history=table_of(TwoSteps, EPOCH + PADDING),
        live=np.zeros(n_features * n_actions, np.int32),
        pairs=aligned_zeros((slots,), np.int32),
        phi=aligned_zeros((slots,)),
        alpha=aligned_zeros((slots,)),
        current=aligned_zeros((slots * CURRENT_SIZE,)),
        too_far=aligned_zeros((slots,), np.int32),
        replays=table_of(Replay, slots),
    )
    for name, value in {
        "n_features": n_features,
        "n_actions": n_actions,
        "lambda_": lambda_,
        "meta_step_size": meta_step_size,
        "max_step_size": max_step_size,
        "min_step_size": max(min_step_size, SMALLEST),
        "log_step_size_decay": np.log(step_size_decay),
        "oldest_row": FIRST_ROW,
    }.items():
        state.scalars[name] = value
    state.ledger[[NEVER_ACTIVE, FIRST_ROW, FIRST_ROW + 1], Row._fields.index("swing")] = -1
    state.history[:] = TwoSteps(0, 1, 0, 1)
    return state
