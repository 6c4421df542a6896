"""Folders that may be on S3, as s3://bucket/name. Credentials come from the usual AWS variables."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from impasto.errors import UnavailableError
from impasto.files import cache_folder, draft_of


def is_remote(place: str) -> bool:
    return place.startswith("s3://")


def mirror_of(place: str) -> Path:
    """Where a remote folder's copy is kept on this machine. A local folder is its own."""
    if not is_remote(place):
        return Path(place).resolve()
    parent, _, name = place.rstrip("/").rpartition("/")
    return cache_folder() / "remote" / hashlib.sha256(parent.encode()).hexdigest()[:16] / name


def subfolders(place: str) -> list[str]:
    if not is_remote(place):
        return sorted(str(path) for path in Path(place).iterdir() if path.is_dir() and not path.name.startswith("."))
    with _opened(place) as (system, root):
        return [
            system.unstrip_protocol(entry["name"])
            for entry in system.ls(root, detail=True)
            if entry["type"] == "directory"
        ]


def fetch(place: str, only: str = "") -> Path:
    """The folder as a local one. Of a remote folder, only what has changed is downloaded."""
    if not is_remote(place):
        return Path(place)
    mirror = mirror_of(place)
    with _opened(place) as (system, root):
        found = system.find(f"{root}/{only}".rstrip("/"), detail=True)
        files = {mirror / name.removeprefix(f"{root}/"): entry for name, entry in found.items() if _is_file(name)}
        for path in set((mirror / only).rglob("*")) - set(files):
            if path.is_file():
                path.unlink()
        for path, entry in files.items():
            changed = entry["LastModified"].timestamp()
            if not (
                path.exists() and (path.stat().st_size, int(path.stat().st_mtime)) == (entry["size"], int(changed))
            ):
                with draft_of(path) as draft:
                    system.get_file(entry["name"], str(draft))
                    os.utime(draft, (int(changed), int(changed)))
                    draft.replace(path)
    return mirror


def upload(files: list[Path], folder: Path, place: str) -> None:
    """Copy files that lie below `folder` to the same names below `place`, in the order given."""
    with _opened(place) as (system, root):
        for path in files:
            system.put_file(str(path), f"{root}/{path.relative_to(folder).as_posix()}")


def remove(files: list[Path], folder: Path, place: str) -> None:
    with _opened(place) as (system, root):
        for path in files:
            system.rm_file(f"{root}/{path.relative_to(folder).as_posix()}")


def _is_file(name: str) -> bool:
    """Object stores also hold markers for folders, and names that would lead out of the mirror."""
    return not {"", ".."} & set(name.lstrip("/").split("/"))


@contextmanager
def _opened(place: str) -> Iterator[tuple[Any, str]]:
    import fsspec

    try:
        system, root = fsspec.url_to_fs(place.rstrip("/"), use_listings_cache=False)
        yield system, root
    except Exception as error:
        raise UnavailableError(f"cannot use {place}: {error}") from error
