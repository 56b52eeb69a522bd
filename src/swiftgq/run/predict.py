"""Running prediction learners over a whole log, and judging them in hindsight."""

import math
import time
from collections.abc import Sequence
from copy import deepcopy
from inspect import signature
from typing import NamedTuple, TypeGuard

import numpy as np

from swiftgq._support.checks import number
from swiftgq._support.errors import DivergenceError
from swiftgq._support.interrupts import uninterrupted
from swiftgq.features.reader import Reader, new_reader
from swiftgq.features.rows import SparseRows
from swiftgq.jit import kernel
from swiftgq.jit.classes import is_compiled, is_unchanged
from swiftgq.jit.explain import explained
from swiftgq.jit.instances import Instance
from swiftgq.learners.learner import Learner
from swiftgq.learners.predictor import Predictor
from swiftgq.run.blocks import Block, Blocks, Coder, packed, size_of
from swiftgq.run.log import Signal, Table, by_learner, checked, shaped_like, signals
from swiftgq.run.passes import METHODS, PredictionLearner, compiled_pass, our_pass, python_pass
from swiftgq.run.progress import Progress

Learners = PredictionLearner | Sequence[PredictionLearner]
_BLOCK_NUMBERS = 2**17  # so that the learners find a block in the cache
_BLOCK_SECONDS = 0.1  # so that the bar moves, and Ctrl-C acts
UNSEEN = 1e-3  # a return is unknown if its discounts leave more than this beyond the log


class Hindsight(NamedTuple):
    """What `prediction_errors` returns, in the shape of the predictions."""

    returns: Table
    errors: Table  # prediction − return


def _listed(learners: Learners) -> list[PredictionLearner]:
    listed = list(learners) if isinstance(learners, Sequence) else [learners]
    for learner in listed:
        is_other = isinstance(learner, Learner) and not isinstance(learner, Predictor)
        if is_other or isinstance(learner, type) or not hasattr(learner, "learn"):
            raise TypeError(
                "learners must be a learner of state values, such as SwiftTD(...) or TD(...), or a "
                f"list of them; not {learner!r}"
            )
    if not listed or len(set(map(id, listed))) < len(listed):
        raise ValueError("learners must be one learner, or a list of different ones")
    return listed


def _is_ours(learner: object) -> TypeGuard[Predictor]:
    """Whether our kernels can take the place of its methods."""
    return isinstance(learner, Predictor) and is_unchanged(learner, METHODS)


def _check_signal(learner: PredictionLearner, signal: Signal) -> None:
    """Refuse now what the learner would refuse part of the way through."""
    if _is_ours(learner):
        off_policy = signal.rho is not None and bool((signal.rho != 1).any())
        learner._check_policies(off_policy, signal.target_probability is not None)
    name = type(learner).__name__
    for method, rows in {
        "end_episode": signal.terminated,
        "reset_traces": signal.truncated,
    }.items():
        if not hasattr(learner, method) and rows.any():
            raise TypeError(f"{name} needs the method {method} for this log's episodes")
    try:
        signature(learner.learn).bind("features", "reward", **signal.keywords())
    except TypeError:
        wanted = ", ".join(["features", "reward", *signal.keywords()])
        raise TypeError(f"{name} needs the method learn({wanted})") from None


def _check_features(learner: Predictor, blocks: Blocks, coder: Coder | None) -> None:
    """Likewise, where that takes no coding."""
    n_features, table = learner.n_features, blocks.table
    size = table.shape[1] if blocks.sparse else getattr(coder, "n_features", n_features)
    if size != n_features:
        whose = "the matrix" if blocks.sparse else "the coder"
        raise ValueError(f"a learner has n_features={n_features}, but {whose} has {size}")
    if coder is not None or blocks.sparse:
        return
    if isinstance(table, list):
        for t, row in enumerate(table):
            try:
                learner.value(row)
            except (TypeError, ValueError) as error:
                raise type(error)(f"in row {t}, {error}") from None
    elif table.size and table.dtype.kind in "iu":
        if table[0].size == n_features:  # each row could be dense or indices
            reader = new_reader(n_features, learner._PRECISION)
            for first in range(0, len(table), stride := 1 + _BLOCK_NUMBERS // n_features):
                packed(np.array(table[first : first + stride], order="C"), first, reader)
        elif table.ndim == 2:
            checked("features, as indices,", table, 0, n_features - 1)


class _Passes:
    """Takes each learner over a block, in the fastest way that does not skip its own code."""

    def __init__(self, learners: list[PredictionLearner], told: list[Signal]) -> None:
        self._learners, self._signals = learners, told
        self._readers: dict[tuple[int, type], Reader] = {}
        self._ours: dict[int, Predictor] = {}
        self._instances: dict[int, Instance] = {}
        for i, (learner, signal) in enumerate(zip(learners, told, strict=True)):
            methods = [name for name in METHODS if hasattr(learner, name)]
            if _is_ours(learner):
                self._ours[i] = learner
                if (form := (learner.n_features, learner._PRECISION)) not in self._readers:
                    self._readers[form] = new_reader(*form)
            elif is_compiled(learner, methods) and signal.target_probability is None:
                self._instances[i] = Instance(learner, methods)
                self._instances[i].rehearsed = False  # a rehearsal also checks what learn returns

    def run(self, block: Block, rows: slice, predictions: np.ndarray) -> None:
        read: dict[tuple[int, type], SparseRows] = {}
        if not isinstance(block, list):
            read = {form: packed(block, rows.start, r) for form, r in self._readers.items()}
        for i, learner in enumerate(self._learners):
            signal, out = self._signals[i].part(rows), predictions[i, rows]
            if read and (ours := self._ours.get(i)):
                our_pass(ours, read[ours.n_features, ours._PRECISION], signal, out)
            elif i in self._instances and not isinstance(block, list):
                compiled_pass(self._instances[i], deepcopy(block), signal, out)
            else:
                python_pass(learner, block if i in self._ours else deepcopy(block), signal, out)
            if math.isnan(out[-1]):
                advice = getattr(learner, "_ADVICE", "its prediction is not finite")
                raise DivergenceError(
                    f"learner {i}, {type(learner).__name__}, has diverged in row "
                    f"{rows.start + np.isnan(out).argmax()}: {advice}"
                )


def predict(
    learners: Learners,
    features: Table,
    rewards: Table,
    *,
    coder: Coder | None = None,
    terminated: Table = False,
    truncated: Table = False,
    gamma: Table = None,
    rho: Table = None,
    target_probability: Table = None,
    progress: bool | None = None,
) -> Table:
    """Let learners learn from each row of a log in turn, as `learn` would. Returns what each had
    predicted at each row, in the shape of `rewards`, or with a column for each learner of a list.

    `features` is an array, a DataFrame, a sparse matrix or a list; with a `coder`, it holds
    observations. The other tables are one column for all learners, or a column for each. A row
    that is `terminated` goes to `end_episode`, and one that is `truncated` is followed by
    `reset_traces`. Whatever stops the run, such as Ctrl-C, carries the `predictions` so far.
    """
    listed, several = _listed(learners), isinstance(learners, Sequence)
    with explained():
        blocks = Blocks(features, coder)
    told = signals(
        len(blocks),
        len(listed),
        rewards=rewards,
        terminated=terminated,
        truncated=truncated,
        rho=rho,
        gamma=gamma,
        target_probability=target_probability,
    )
    for learner, signal in zip(listed, told, strict=True):
        _check_signal(learner, signal)
    for learner in {x.n_features: x for x in listed if _is_ours(x)}.values():
        _check_features(learner, blocks, coder)
    passes = _Passes(listed, told)

    predictions = np.full((len(listed), len(blocks)), np.nan)
    first, length = 0, 16
    try:
        with explained(), Progress(len(blocks), "row", progress) as bar:
            while first < len(blocks):
                began, rows = time.perf_counter(), slice(first, min(first + length, len(blocks)))
                with uninterrupted():  # so that the coder and all learners stop at one row
                    passes.run(block := blocks[rows], rows, predictions)
                seconds, size = time.perf_counter() - began, max(size_of(block), length)
                growth = min(_BLOCK_SECONDS / seconds, _BLOCK_NUMBERS / size)
                first, length = rows.stop, max(16, int(length * growth))
                bar.update(first)
    except BaseException as stop:
        done = np.count_nonzero(~np.isnan(predictions), axis=1).min()
        stop.add_note(f"All the learners have learned from the first {done:,} rows.")
        stop.predictions = shaped_like(rewards, predictions, several)  # type: ignore[attr-defined]
        raise
    return shaped_like(rewards, predictions, several)


@kernel
def _returns(signal: Signal, out: np.ndarray) -> None:
    rewards, terminated, truncated, rho, gamma, _ = signal
    total, unseen = 0.0, 1.0  # of the next row
    for t in range(len(out) - 1, -1, -1):
        if terminated[t]:
            total, unseen = 0.0, 0.0
        elif truncated[t] or t == len(out) - 1:
            total, unseen = 0.0, 1.0
        else:
            total, unseen = rho[t] * (rewards[t + 1] + gamma[t + 1] * total), gamma[t + 1] * unseen
        out[t] = math.nan if terminated[t] or unseen > UNSEEN else total


def prediction_errors(
    learners: Learners,
    predictions: Table,
    rewards: Table,
    *,
    terminated: Table = False,
    truncated: Table = False,
    gamma: Table = None,
    rho: Table = None,
) -> Hindsight:
    """The return that followed each row of the log that `predict` was given, and each prediction's
    error. Both are NaN at a terminated row, and where the log stops too soon to tell. With `rho`
    the returns are importance-sampled, so they are right only on average."""
    listed, several = _listed(learners), isinstance(learners, Sequence)
    shape = len(predictions), len(listed)
    made = by_learner("predictions", predictions, *shape)
    ends = {"terminated": terminated, "truncated": truncated}
    ratios = {"rho": 1.0 if rho is None else rho, "target_probability": None}
    told = signals(*shape, rewards=rewards, gamma=gamma, **ends, **ratios)
    returns = np.empty(made.shape)
    for learner, signal, out in zip(listed, told, returns, strict=True):
        if gamma is None:
            if not hasattr(learner, "gamma"):
                raise ValueError(f"give gamma, since {type(learner).__name__} has none")
            own = number("gamma", learner.gamma, 0, 1)
            signal = signal._replace(gamma=np.broadcast_to(own, len(out)))
        _returns(signal, out)
    return Hindsight(*(shaped_like(predictions, x, several) for x in (returns, made - returns)))
