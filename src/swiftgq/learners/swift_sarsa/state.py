"""What a Swift-Sarsa learner remembers, and the paper's symbol for each part.

A *pair* is a feature and an action. Its weight lies in `Weights`. The rest is one `Pair` record,
as of the pair's last visit, with a stamp that names the ledger's row of that time. The row holds
what the paper's second loop did then, and the sums of what its first loop has done since.
"""

from typing import Any, NamedTuple

import numpy as np

from swiftgq.jit import inline
from swiftgq.learners.swift_sarsa.feature_size import SIZE_FIELDS

EPOCH = 8192  # the most steps between two sweeps
BATCH = 512  # pairs visited at a time outside a step
LOOKAHEAD = 192  # prefetch distance
PADDING = 256  # lets loops run past their end
SMALLEST = 1e-30  # below this a trace is zero and a step size stops falling; avoids denormals
PLANES = 2**3
MAX_PAIRS = 2**28  # places have 32 bits


class Pair(NamedTuple):
    """A pair after the first loop of its last visit. Only p has had the second loop's change."""

    z: float
    z_bar: float  # z̄
    p: float
    h: float
    h_old: float
    alpha: float  # e^β
    phi: float  # φ then; 0 if the visit was a sweep's
    stamp: int


class Sums(NamedTuple):
    """Over the steps k since a time, with Dₖ the decay of a trace until step k, and
    aₖ = ±Dₖ(δ′ₖ − v^δₖ) signed like p."""

    decay: float  # Dₖ of the latest step
    errors: float  # Σ Dₖδ′ₖ
    steps: float  # how many
    swing: float  # the largest |drift| or rebound so far
    drift: float  # Σ aₖ
    spread: float  # Σ aₖ²/2
    rebound: float  # the drift since it was lowest
    rebound_spread: float  # the spread since then


class Totals(NamedTuple):
    """What the second loop needs of a whole step, which is known only once all its pairs are."""

    v_delta: np.float32  # v^δ
    b: np.float32
    scale: np.float32  # min(1, η/τ)
    bounded: np.float32  # 1 if τ > η


class TwoSteps(NamedTuple):
    """A step and the one after it. A step that is yet to come has error 0 and decay 1."""

    error: float  # δ′ − v^δ, times the factor on θ
    decay: float  # γλ
    next_error: float
    next_decay: float


PAIR_SIZE = len(Pair._fields)
Z_BAR, P, ALPHA, STAMP = map(Pair._fields.index, ("z_bar", "p", "alpha", "stamp"))
QUAD = 4  # the size of the last two records
TOTALS = len(Sums._fields)  # a row of the ledger is a Sums and then a Totals
ROW_SIZE = 16  # one cache line
Row = NamedTuple("Row", [*Sums.__annotations__.items(), *Totals.__annotations__.items()])  # type: ignore[misc]
# A stamp is a row's place. Time t of an epoch has two rows, for p ≥ 0 and p < 0.
NEVER_ACTIVE, AT_REST, FIRST_ROW = 0, ROW_SIZE, 2 * ROW_SIZE

SCALARS = np.dtype(
    [
        ("n_features", "i8"),
        ("n_cells", "i8"),
        ("n_actions", "i8"),
        ("lambda_", "f8"),
        ("initial_step_size", "f8"),  # α_init; 0 until the first features decide it
        ("meta_step_size", "f8"),  # θ
        ("max_step_size", "f8"),  # η, as the bound on τ
        ("ceiling", "f8"),  # η, as the bound on each step size
        ("min_step_size", "f8"),  # η_min
        ("step_size_decay", "f8"),  # ε
        ("log_step_size_decay", "f8"),
        ("least_decay", "f8"),  # a floor under ε^φ², which is 0 in the paper
        ("reset_when_bounded", "i8"),
        # Which settings `defaults` keeps up to date, and from what.
        *((f"default_{name}", "i8") for name in ("initial", "meta", "ceiling", "floor", "decay")),
        ("follows_features", "i8"),  # whether any does
        *SIZE_FIELDS,
        ("mean_square_error", "f8"),
        ("mean_decay", "f8"),  # γλ
        ("n_errors", "i8"),
        ("v_old", "f8"),
        ("in_episode", "i8"),
        ("diverged", "i8"),
        ("updates", "i8"),
        ("bounded_steps", "i8"),
        ("time", "i8"),  # steps since the last sweep
        ("oldest_row", "i8"),  # the rows before it have decayed to nothing
        ("ledger_work", "i8"),  # rows updated since the last sweep
        ("n_live", "i8"),
    ]
)


def n_cells(n_features: int) -> int:
    return -(-n_features // PLANES) * PLANES


@inline
def cell_of(feature: Any, n_features: int) -> Any:
    """Where a feature's memory lies among the others'. Every eighth feature is adjacent, so that a
    one-hot code of neighbouring signals in the same bin, such as pixels, shares cache lines."""
    return (feature & (PLANES - 1)) * ((n_features + PLANES - 1) // PLANES) + (feature >> 3)


def cells(n_features: int) -> np.ndarray:
    return cell_of.py_func(np.arange(n_features), n_features)


class Ledger(NamedTuple):
    rows: np.ndarray
    steps: np.ndarray  # δ′, γλ and the factor on θ, by time
    history: np.ndarray  # a TwoSteps for each time


class Replays(NamedTuple):
    """A queue of the step sizes that are being stepped through the history."""

    slots: np.ndarray
    alpha: np.ndarray
    push: np.ndarray  # θp
    places: np.ndarray  # in the history
    rows: np.ndarray  # in the ledger
    finished: np.ndarray  # α now, if the series can take over
    unfinished: np.ndarray  # the positions in the queue where it cannot


class Work(NamedTuple):
    """It holds nothing between steps. A *slot* is a pair's position in one visit."""

    places: np.ndarray  # by slot, like the next two
    phi: np.ndarray
    replayed: np.ndarray  # α, for the slots in `too_far`
    too_far: np.ndarray
    replays: Replays
    # The columns of one chunk of slots.
    before: np.ndarray  # Pairs
    rows: np.ndarray
    after: np.ndarray
    sums: np.ndarray  # b, v^δ and τ so far
