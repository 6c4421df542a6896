"""One SQLite file in a folder, holding the scores and the embedding of each picture below it."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from impasto.errors import InputError
from impasto.files import fingerprint
from impasto.images import find_pictures
from impasto.studio import Studio
from impasto.tagging.tags import Question, Tags

FILE, FORMAT = ".impasto-index.sqlite", 1
SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS taggers (id TEXT PRIMARY KEY, themes TEXT NOT NULL, emotions TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS pictures (
    name BLOB PRIMARY KEY,
    fingerprint TEXT NOT NULL,
    tagger TEXT NOT NULL REFERENCES taggers,
    scores BLOB NOT NULL, -- float16: the tagger's themes, then its emotions
    embedding BLOB NOT NULL -- float16
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
HALF = np.dtype("<f2")
ROWS_A_COMMIT = 32


@contextmanager
def open_index(folder: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    path = folder / FILE
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if not (create or path.exists()):
        raise InputError(f"{folder} has no index: run `impasto index` on it first")
    try:
        with closing(sqlite3.connect(path, timeout=30)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT:
                raise InputError(f"the index {path} has the newer format {version}: upgrade Impasto to open it")
            if not version:
                database.executescript(SCHEMA)
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise InputError(f"the index {path} cannot be used: {error}") from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"the index {path} is damaged ({error}): delete it and run `impasto index` again") from None


@dataclass
class Update:
    """What has changed in a folder since it was indexed."""

    folder: Path
    stale: dict[Path, str]  # new or changed, or scored by another tagger; with their fingerprints
    gone: list[bytes]
    unchanged: int

    @classmethod
    def find(cls, folder: Path, tagger: str) -> "Update":
        with open_index(folder, create=True) as database:
            rows = database.execute("SELECT name, iif(tagger = ?, fingerprint, '') FROM pictures", [tagger])
            indexed: dict[bytes, str] = dict(rows)
        present = {path: fingerprint(path) if path.exists() else "missing" for path in find_pictures(folder)}
        stale = {path: mark for path, mark in present.items() if indexed.pop(_name(folder, path), None) != mark}
        return cls(folder, stale, list(indexed), len(present) - len(stale))

    def apply(self, studio: Studio) -> Iterator[tuple[Path, InputError | None]]:
        """Yields each stale picture once it is dealt with. A kill loses only the last few."""
        answers = studio.tag_each(self.stale, Question(threshold=0, embedding=True))
        with open_index(self.folder) as database:
            database.executemany("DELETE FROM pictures WHERE name = ?", ([name] for name in self.gone))
            for number, (path, answer) in enumerate(zip(self.stale, answers, strict=True), start=1):
                database.execute("DELETE FROM pictures WHERE name = ?", [_name(self.folder, path)])
                if isinstance(answer, Tags):
                    store(database, _name(self.folder, path), self.stale[path], answer)
                if number % ROWS_A_COMMIT == 0:
                    database.commit()
                yield path, None if isinstance(answer, Tags) else answer
            database.execute("DELETE FROM taggers WHERE id NOT IN (SELECT tagger FROM pictures)")


def store(database: sqlite3.Connection, name: bytes, mark: str, tags: Tags) -> None:
    themes, emotions = (sorted(scores, key=lambda each: each.label) for scores in (tags.themes, tags.emotions))
    labels = [json.dumps([each.label for each in scores]) for scores in (themes, emotions)]
    arrays = [
        np.array(values, HALF).tobytes() for values in ([each.score for each in themes + emotions], tags.embedding)
    ]
    database.execute("INSERT OR IGNORE INTO taggers VALUES (?, ?, ?)", [tags.bundle, *labels])
    database.execute("INSERT INTO pictures VALUES (?, ?, ?, ?, ?)", [name, mark, tags.bundle, *arrays])


def _name(folder: Path, path: Path) -> bytes:
    return os.fsencode(path.relative_to(folder).as_posix())
