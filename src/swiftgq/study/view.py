"""What a ready figure shows, and in which words."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

INTERVALS = {  # each option's function in swiftgq.stats, and what it gives
    "mean": ("mean_interval", "mean", "95% interval"),
    "geometric": ("geometric_interval", "geometric mean", "95% interval"),
    "log": ("log_interval", "mean", "95% interval"),
    "wilson": ("wilson_interval", "share", "95% interval"),
    "quartiles": ("quartiles", "median", "quartiles"),
}
LINES, PANELS = "algorithm", "task"  # the usual settings, which cells need not have


class ReadyOptions(TypedDict, total=False):
    title: str
    caption: str | Callable[[Any], str]
    source: str
    x: str
    y: str | Sequence[str]  # several only in a table
    lines: str  # the setting that has a line for each value
    panels: str  # and the one that has a panel for each
    interval: Literal["mean", "geometric", "log", "wilson", "quartiles"]
    references: Mapping[str, float | Mapping[Any, float]]  # by label: a level, or one by panel
    colours: Mapping[Any, str]  # by line
    log_y: bool


class Ready(NamedTuple):
    title: str
    caption: str
    x: str | None
    y: list[str]
    unused: tuple[str, ...] = ()  # the options that mean nothing for it


READY = {
    "curves": Ready("Learning curves", "Each line averages its runs.", "step", ["curve"]),
    "sensitivity": Ready(
        "Sensitivity", "Each point averages the runs of one setting.", "step_size", ["score"]
    ),
    "scores": Ready("Final scores", "Each point averages its runs.", None, ["final_score"], ("x",)),
    "score_table": Ready(
        "Scores",
        "Each row averages its runs.",
        None,
        ["score", "final_score"],
        ("x", "references", "colours", "log_y"),
    ),
}


def written(value: Any) -> str:
    """A setting's value, as one would write it."""
    return f"{value:g}" if isinstance(value, float) else str(value)


class View(NamedTuple):
    """A ready figure's options, complete. Its jobs get them as JSON, so pairs stand for keys."""

    title: str
    x: str | None
    y: list[str]
    lines: str
    panels: str
    interval: str
    references: list[tuple[str, Any, float]]  # a label, its panel or None for all, and its level
    colours: list[tuple[Any, str]]
    log_y: bool
    names: dict[str, str]

    @classmethod
    def of(cls, kind: str, names: dict[str, str], options: ReadyOptions) -> "View":
        ready = READY[kind]
        known = [key for key in ReadyOptions.__annotations__ if key not in ready.unused]
        if unknown := [key for key in options if key not in known]:
            raise TypeError(f"{kind} has no option {unknown[0]!r}, only {', '.join(known)}")
        interval, y = options.get("interval", "mean"), options.get("y", ready.y)
        if interval not in INTERVALS:
            raise ValueError(f"interval must be among {', '.join(INTERVALS)}; not {interval!r}")
        y = [y] if isinstance(y, str) else list(y)
        if not y or (len(y) > 1 and kind != "score_table"):
            raise ValueError(f"{kind} shows one result as y, not {y}")
        references = [
            (label, panel, float(level))
            for label, levels in options.get("references", {}).items()
            for panel, level in (levels if isinstance(levels, Mapping) else {None: levels}).items()
        ]
        return cls(
            title=options.get("title", ready.title),
            x=options.get("x", ready.x),
            y=y,
            lines=options.get("lines", LINES),
            panels=options.get("panels", PANELS),
            interval=interval,
            references=references,
            colours=list(options.get("colours", {}).items()),
            log_y=options.get("log_y", False),
            names=names,
        )

    def heading(self, column: Any) -> str:
        """The words for a setting or a result."""
        plain = "Score" if column == "curve" else column.replace("_", " ").strip().capitalize()
        return self.names.get(column, plain)

    def label(self, column: str, value: Any) -> str:
        """The words for one value of a setting."""
        if isinstance(value, str):
            return self.names.get(value, value)
        return f"{self.heading(column)} = {written(value)}"

    def method(self, runs: Sequence[int], marks: str) -> str:
        """Mean of 30 runs; bands: 95% interval."""
        _, centre, spread = INTERVALS[self.interval]
        fewest, most = min(runs), max(runs)
        count = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        return f"{centre.capitalize()} of {count} run{'s' if most > 1 else ''}; {marks}: {spread}"
