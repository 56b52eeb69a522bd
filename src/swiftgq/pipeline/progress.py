"""Progress by estimated cost: one bar on a terminal, and in a log one line for each job."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from swiftgq.pipeline.estimate import DRAW_SECONDS, START_SECONDS, TABLE_SECONDS, in_words
from swiftgq.pipeline.store import read_order

_SECONDS = {"choose": TABLE_SECONDS, "tabulate": TABLE_SECONDS, "draw": DRAW_SECONDS}
_CHATTER = (
    "Select jobs",
    "Execute ",
    "Updating checkpoint",
    "DAG of jobs will be updated",
    "Warning: the following output files of rule gallery",  # `publish` has written it since
)
_BAR = "{percentage:3.0f}%|{bar}| {elapsed}{desc}"


class _Job(NamedTuple):
    rule: str
    message: str  # the rule's: "study: what it does"
    seconds: float  # as estimated
    start: float
    output: str


class Progress(logging.Filter):
    """A filter for Snakemake's console, which takes the place of its messages about jobs.

    `seconds_left` is asked at the start, and after each choice, when later sweeps become known.
    """

    def __init__(self, stream: TextIO, seconds_left: Callable[[], float]) -> None:
        self._stream, self._seconds_left = stream, seconds_left
        self._start, self._done, self._left = time.monotonic(), 0.0, seconds_left()
        self._running: dict[int, _Job] = {}
        self._hears_of_jobs = False  # it does not under --quiet rules
        self._compiling_since: dict[str, float] = {}  # by the job's output
        self._compiled_for: dict[str, float] = defaultdict(float)
        self._bar: tqdm | None = None

    def compiling(self, output: str, starts: bool) -> None:
        """The job with this output starts or stops compiling."""
        if starts:
            self._compiling_since[output] = time.monotonic()
        else:
            self._compiled_for[output] += time.monotonic() - self._compiling_since.pop(output)
        if self._bar is not None:
            self._show_bar()

    def filter(self, record: Any) -> bool:
        match getattr(record, "event", None):
            case LogEvent.JOB_INFO:
                self._begin(record)
            case LogEvent.JOB_FINISHED:
                self._finish(record.job_id)
            case LogEvent.PROGRESS:
                return not self._hears_of_jobs
            case _ if str(record.msg).startswith(_CHATTER):
                pass
            case event:
                if event == LogEvent.JOB_ERROR:
                    self._running.pop(record.jobid, None)
                if self._bar is not None:
                    self._bar.clear()
                return True
        return False

    def _begin(self, job: Any) -> None:
        self._hears_of_jobs = True
        seconds = _SECONDS.get(job.rule_name, 0)
        if job.rule_name == "simulate":
            order = read_order(Path(job.output[0]).with_suffix(".json"))
            seconds = START_SECONDS + order["seconds"]
        if job.rule_msg:  # a target has none: it only names files
            self._running[job.jobid] = _Job(
                job.rule_name, job.rule_msg, seconds, time.monotonic(), str(job.output[0])
            )
            self._show_bar()

    def _finish(self, jobid: int) -> None:
        if job := self._running.pop(jobid, None):
            self._done += job.seconds
            self._left = self._seconds_left() if job.rule == "choose" else self._left - job.seconds
            self._show_bar()
            if not self._stream.isatty():
                took = in_words(time.monotonic() - job.start)
                if (compiled := self._compiled_for[job.output]) >= 1:
                    took += f", {in_words(compiled)} of it compiling"
                line = f"[{self._share():4.0%}] {job.message} ({took}){self._time_left()}"
                print(line, file=self._stream, flush=True)

    def _share(self) -> float:
        return self._done / (self._done + self._left) if self._left > 1e-6 else 1

    def _time_left(self) -> str:
        if not 0 < (share := self._share()) < 1:
            return ""
        return f", about {in_words((time.monotonic() - self._start) * (1 / share - 1))} left"

    def _activity(self, job: _Job) -> str:
        study = job.message.partition(":")[0]
        return f"{study} (compiling)" if job.output in self._compiling_since else study

    def _show_bar(self) -> None:
        if self._stream.isatty():
            if self._bar is None:
                self._bar = tqdm(total=1, file=self._stream, bar_format=_BAR, dynamic_ncols=True)
            studies = sorted({self._activity(job) for job in [*self._running.values()]})
            self._bar.n = self._share()
            self._bar.set_description_str(f"{self._time_left()}  {', '.join(studies)}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
