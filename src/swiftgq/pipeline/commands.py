"""`swiftgq list`, `swiftgq config` and `swiftgq new`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

from swiftgq.pipeline import Refusal, estimate, publish
from swiftgq.pipeline.catalogue import Catalogue, studies, suggestion
from swiftgq.pipeline.cli import DEFAULTS
from swiftgq.pipeline.config import Config, check, combine, require_study_name
from swiftgq.pipeline.imports import use_working_folder
from swiftgq.pipeline.layout import Layout
from swiftgq.pipeline.output import record_of
from swiftgq.study.declarations import Figure

TEMPLATE = Path(__file__).parent / "template"


def _merged(files: Iterable[str | Path], entries: list[str]) -> dict[str, Any]:
    given: dict[str, Any] = {}
    try:
        for layer in [*map(load_configfile, files), parse_config(entries)]:
            update_config(given, layer or {})
    except (OSError, ValueError, WorkflowError) as error:
        raise Refusal(str(error)) from None
    return given


def default_config() -> dict[str, Any]:
    return _merged([file for file in DEFAULTS if file.exists()], [])


def _state(figure: Figure, layout: Layout) -> str:
    if not publish.differing(figure, layout):
        return "current"
    state = "stale" if record_of(Path(layout.config.output_dir), figure.name) else "missing"
    return f"{state}, {estimate.in_words(estimate.seconds([figure], layout))}"


def _list(config: Config, names: list[str]) -> None:
    layout = Layout(config)
    catalogue = Catalogue(config.studies)
    targets = catalogue.targets()
    if unknown := [name for name in names if name not in targets]:
        raise Refusal(f"No figure or study is named {unknown[0]}.{suggestion(unknown[0], targets)}")
    figures = {f.name: f for name in names for f in targets[name]} or catalogue.figures
    rows = [("FIGURE", "TIME", "STATE", "TITLE")]
    for name, figure in figures.items():
        time = estimate.in_words(estimate.seconds([figure], layout, reuse=False))
        rows.append((name, time, _state(figure, layout), figure.title))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, time, state, title in rows:
        print(f"{name:{widths[0]}}  {time:>{widths[1]}}  {state:{widths[2]}}  {title}")
    left = estimate.in_words(estimate.seconds(figures.values(), layout))
    print("\nTIME is an estimate for one core, from scratch; STATE has what is left of it.")
    print(f"Figures share runs: all that is left for {config.output_dir}/ takes about {left}.")
    print(f"A study's name makes all its figures: {', '.join(config.studies or studies())}.")


def _new(name: str) -> None:
    require_study_name(name)
    folder = Path("studies", name)
    if folder.exists():
        raise Refusal(f"{folder} already exists.")
    if name in {*studies(), *Catalogue().tables}:
        raise Refusal(f"{name!r} cannot name a study: a study or a figure already has that name.")
    try:
        folder.mkdir(parents=True)
        for file in TEMPLATE.glob("*.py"):
            (folder / file.name).write_bytes(file.read_bytes().replace(b"NAME", name.encode()))
    except OSError as error:
        raise Refusal(f"{folder} cannot be written: {error.strerror}.") from None
    print(f"Wrote {folder}/. Start with simulate.py; `swiftgq {name} --cores 2` draws its figures.")


def run(command: str, words: list[str], lists: dict[str, list[str]]) -> None:
    use_working_folder()
    if command == "new":
        if len(words) != 1:
            raise Refusal("Usage: swiftgq new NAME")
        return _new(*words)
    if extra := [word for word in words if command == "config" or word.startswith("-")]:
        raise Refusal(f"`swiftgq {command}` takes only --configfile and --config, not {extra[0]}")
    options = _merged(lists.get("--configfile", []), lists.get("--config", []))
    config = check(combine(default_config(), options))
    if command == "list":
        return _list(config, words)
    others = set(studies()) - set(config.studies or studies())
    values = {key: value for key, value in config.values().items() if key not in others}
    print(yaml.safe_dump(values, sort_keys=False, default_flow_style=None, width=100), end="")
