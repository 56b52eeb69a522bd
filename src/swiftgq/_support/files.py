"""Files that are whole or absent, and the versioned archives that hold results and agents."""

import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

_HEADER = 2**24  # bytes; NumPy's own limit is too few for an array of 400 named fields


class Kind(NamedTuple):
    """What an archive holds, and the newest version of that format."""

    name: str
    version: int


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only once everything is on the disk."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_archive(path: Path, kind: Kind, about: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    """An .npz file of `arrays`, with `about` as JSON in a member of that name."""
    header = json.dumps({"kind": kind.name, "format_version": kind.version, **about}).encode()
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, about=header, **arrays)


def read_any_archive(path: Path, wanted: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The reverse of `write_archive`. Checksums make any damage a ValueError."""
    with path.open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False, max_header_size=_HEADER))
            about = json.loads(arrays.pop("about").item())
            return about | {name: about[name] for name in ("kind", "format_version")}, arrays
        except Exception as error:  # the readers of zip, npy and JSON fail in many ways
            raise ValueError(f"{path} is damaged, or is not a saved {wanted}: {error}") from None


def read_archive(path: Path, kind: Kind) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The same, if it is of this kind and no newer."""
    about, arrays = read_any_archive(path, kind.name)
    found, version = about["kind"], about["format_version"]
    if found != kind.name:
        raise ValueError(f"{path} holds a {found}, not a {kind.name}")
    if type(version) is not int or version < 1:
        raise ValueError(f"{path} is damaged: its format version is {version!r}")
    if version > kind.version:
        raise ValueError(f"{path} has format version {version}: it needs a newer swiftgq")
    return about, arrays
