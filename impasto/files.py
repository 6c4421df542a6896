"""Files that appear whole or not at all, and the place where caches go."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("IMPASTO_CACHE") or user_cache_path("impasto"))


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A hidden name beside `path`, to write under and then rename. Leftovers are removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:48]}.{secrets.token_hex(4)}.draft")
    try:
        yield draft
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink(missing_ok=True)


def remove_drafts(folder: Path) -> None:
    """What killed writers left behind. Only for a folder that nobody else is writing to."""
    for draft in folder.glob(".*.draft"):
        draft.unlink()


def write_whole(path: Path, content: bytes) -> None:
    """Create or replace a file. A kill or a full disk leaves the old content in place."""
    path = path.resolve()  # a link keeps pointing at the file
    with draft_of(path) as draft:
        with draft.open("wb") as stream:
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)


def write_new(path: Path, content: bytes) -> Path:
    """Write under `path`, or under a numbered name beside it if that one holds something else."""
    for number in count(1):
        name = path if number == 1 else path.with_stem(f"{path.stem}_{number}")
        if name.is_file() and name.read_bytes() == content:
            return name
        if not os.path.lexists(name):
            break
    write_whole(name, content)
    return name


def fingerprint(path: Path) -> str:
    """Changes when the file does, without reading it."""
    status = path.stat()
    return f"{status.st_size}:{status.st_mtime_ns}"
