"""The job that copies a drawn figure into the output folder, and the checks that come before it."""

from pathlib import Path

from swiftgq.pipeline import Refusal, gallery
from swiftgq.pipeline.store import read_bytes, write_bytes


def differing(drawn: Path, folder: Path, names: list[str]) -> list[str]:
    """The files that are not yet drawn, or that the output folder does not hold as drawn."""
    drawings = {name: read_bytes(drawn / name) for name in names}
    return [n for n, made in drawings.items() if made is None or made != read_bytes(folder / n)]


def require_ours(folder: Path, figure: str, names: list[str]) -> None:
    """Refuse to replace what we did not write. A figure's files are ours if its record is there."""
    foreign = [] if gallery.record(folder, figure) else [n for n in names if (folder / n).exists()]
    if not gallery.is_ours(folder):
        foreign.append(gallery.FILE)
    if foreign:
        raise Refusal(
            f"{folder} holds {', '.join(foreign)}, which swiftgq did not write and will not "
            "replace. Move what is yours, or choose another output_dir."
        )


def clear_unfinished(*folders: Path) -> None:
    """Remove the half-written files of jobs that were killed."""
    for folder in folders:
        for path in folder.glob(f".*.{'[0-9a-f]' * 8}.partial"):
            path.unlink(missing_ok=True)


def main(drawn: str, folder: str, *names: str) -> None:
    for name in reversed(names):  # the record first, so that no file of ours is ever without it
        write_bytes(Path(folder, name), Path(drawn, name).read_bytes())
    gallery.main(folder)
