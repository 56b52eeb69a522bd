"""Copying a drawn figure into the output folder, and the checks that come before it."""

from pathlib import Path

from swiftgq.pipeline import Refusal, pages
from swiftgq.pipeline.layout import Layout
from swiftgq.pipeline.output import record_of
from swiftgq.pipeline.store import read_bytes, write_bytes
from swiftgq.study.declarations import Figure


def differing(figure: Figure, layout: Layout) -> list[str]:
    """The files that are not yet drawn, or that the output folder does not hold as drawn."""
    names, folder = layout.file_names(figure), Path(layout.config.output_dir)
    if not layout.is_drawn(figure):
        return names
    drawn = layout.drawn_folder(figure)
    drawings = {name: read_bytes(drawn / name) for name in names}
    return [n for n, made in drawings.items() if made is None or made != read_bytes(folder / n)]


def require_ours(folder: Path, figure: str = "", names: list[str] | None = None) -> None:
    """Refuse to replace what we did not write. A figure's files are ours if its record is there."""
    foreign = [] if record_of(folder, figure) else [n for n in names or [] if (folder / n).exists()]
    foreign += [page for page in pages.NAMES if not pages.is_ours(folder / page)]
    if foreign:
        raise Refusal(
            f"{folder} holds {', '.join(foreign)}, which swiftgq did not write and will not "
            "replace. Move what is yours, or choose another output_dir."
        )


def superseded(folder: Path, figure: Figure, names: list[str]) -> list[Path]:
    """The files of earlier verdicts that these do not replace, such as a removed claim's runs."""
    earlier = record_of(folder, figure.name) if figure.kind == "verdicts" else None
    listed = set(earlier.get("files", [])) - set(names) if earlier else set()
    present = [*folder.glob("claims.*"), *folder.glob("runs/*.csv.gz")]
    return [path for path in present if path.relative_to(folder).as_posix() in listed]


def clear_unfinished(*folders: Path) -> None:
    """Remove the half-written files of jobs that were killed."""
    for folder in folders:
        for path in folder.glob(f".*.{'[0-9a-f]' * 8}.partial"):
            path.unlink(missing_ok=True)


def copy(drawn: Path, folder: Path, names: list[str]) -> None:
    for name in reversed(names):  # the record first, so that no file of ours is ever without it
        write_bytes(folder / name, (drawn / name).read_bytes())
