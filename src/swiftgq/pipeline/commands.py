"""`swiftgq list`, `swiftgq config` and `swiftgq new`."""

from pathlib import Path
from typing import Any

import yaml
from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile
from snakemake.exceptions import WorkflowError
from snakemake.utils import update_config

from swiftgq.pipeline import Refusal, estimate, gallery, layout, publish
from swiftgq.pipeline.catalogue import Catalogue, studies, suggestion
from swiftgq.pipeline.config import check, require_study_name
from swiftgq.pipeline.imports import use_working_folder
from swiftgq.study.declarations import Figure

TEMPLATE = Path(__file__).parent / "template"


def _config(files: list[Any], entries: list[str]) -> Any:
    """The config that Snakemake would make of these options."""
    given: dict[str, Any] = {}
    try:
        for layer in [*map(load_configfile, files), parse_config(entries)]:
            update_config(given, layer or {})
    except (OSError, ValueError, WorkflowError) as error:
        raise Refusal(str(error)) from None
    return check(given)


def _state(figure: Figure, config: Any) -> str:
    folder, names = Path(config.output_dir), layout.file_names(figure.name, figure.kind, config)
    if not publish.differing(layout.drawn_folder(figure, config), folder, names):
        return "current"
    state = "stale" if gallery.record(folder, figure.name) else "missing"
    return f"{state}, {estimate.in_words(estimate.seconds([figure], config))}"


def _list(config: Any, names: list[str]) -> None:
    catalogue = Catalogue(config.studies)
    targets = catalogue.targets()
    if unknown := [name for name in names if name not in targets]:
        raise Refusal(f"No figure or study is named {unknown[0]}.{suggestion(unknown[0], targets)}")
    figures = {f.name: f for name in names for f in targets[name]} or catalogue.figures
    rows = [("FIGURE", "TIME", "STATE", "TITLE")]
    for name, figure in figures.items():
        time = estimate.in_words(estimate.seconds([figure], config, reuse=False))
        rows.append((name, time, _state(figure, config), figure.title))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, time, state, title in rows:
        print(f"{name:{widths[0]}}  {time:>{widths[1]}}  {state:{widths[2]}}  {title}")
    left = estimate.in_words(estimate.seconds(figures.values(), config))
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
    print(f"Wrote {folder}/. Start with simulate.py; `swiftgq {name} --cores 2` draws its figure.")


def run(command: str, words: list[str], lists: dict[str, list[str]], defaults: Path) -> None:
    use_working_folder()
    if command == "new":
        if len(words) != 1:
            raise Refusal("Usage: swiftgq new NAME")
        return _new(*words)
    if extra := [word for word in words if command == "config" or word.startswith("-")]:
        raise Refusal(f"`swiftgq {command}` takes only --configfile and --config, not {extra[0]}")
    config = _config([defaults, *lists.get("--configfile", [])], lists.get("--config", []))
    if command == "list":
        return _list(config, words)
    others = set(studies()) - set(config.studies or studies())
    values = config.model_dump(mode="json", exclude=others)
    print(yaml.safe_dump(values, sort_keys=False, default_flow_style=None, width=100), end="")
