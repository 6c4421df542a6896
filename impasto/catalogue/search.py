"""Finding pictures in an index, by text, theme, emotion or example."""

import json
import os
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from rapidfuzz import process

from impasto.catalogue.index import HALF, open_index
from impasto.errors import InputError
from impasto.graphs import Floats
from impasto.images import PictureSource, read_picture
from impasto.studio import Studio
from impasto.tagging import phrases
from impasto.text import split_words


@dataclass(frozen=True)
class Hit:
    path: Path
    score: float


class Catalogue:
    """An index, loaded for searching."""

    def __init__(self, folder: Path, studio: Studio) -> None:
        self.folder, self._studio = folder, studio
        with open_index(folder) as database:
            taggers = {name: [*map(json.loads, labels)] for name, *labels in database.execute("SELECT * FROM taggers")}
            rows = database.execute("SELECT name, tagger, scores, embedding FROM pictures ORDER BY rowid").fetchall()
        if not rows:
            raise InputError(f"the index of {folder} is empty: add pictures and run `impasto index`")
        self._names = [os.fsdecode(row[0]) for row in rows]
        self._embeddings = _matrix([row[3] for row in rows])
        self._typical = self._embeddings.mean(0)
        self.themes: dict[str, Floats] = defaultdict(lambda: np.zeros(len(rows), np.float32))
        self.emotions: dict[str, Floats] = defaultdict(lambda: np.zeros(len(rows), np.float32))
        # An interrupted change of tagger leaves rows from both.
        for tagger, (themes, emotions) in taggers.items():
            if own := [number for number, row in enumerate(rows) if row[1] == tagger]:
                columns = [*map(self.themes.__getitem__, themes), *map(self.emotions.__getitem__, emotions)]
                for column, scores in zip(columns, _matrix([rows[number][2] for number in own]).T, strict=True):
                    column[own] = scores
        self._nothing = np.empty(0, np.float32)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def search(
        self, text: str = "", *, theme: str = "", emotion: str = "", like: PictureSource | None = None, limit: int = 20
    ) -> list[Hit]:
        """Best first. Each criterion scores a picture from 0 to 1; several give their geometric mean."""
        scores = [
            _column(table, name, kind)
            for table, name, kind in ((self.themes, theme, "theme"), (self.emotions, emotion, "emotion"))
            if name
        ]
        if text.strip():
            scores.append(phrases.match(self._embeddings, self._embed_sentences(text), self._typical)[:, 0])
        if like is not None:
            scores.append((self._embeddings @ self._studio.embed([read_picture(like)])[0]).clip(0, 1))
        if not scores:
            raise InputError("say what to search for: text, a theme, an emotion or an example picture")
        total = np.prod(scores, axis=0) ** (1 / len(scores))
        hits = (Hit(self.folder / self._names[row], float(total[row])) for row in np.argsort(-total))
        return list(islice((hit for hit in hits if hit.path.exists()), limit))

    def _embed_sentences(self, text: str) -> Floats:
        nothing, something = phrases.sentences([text])
        if not len(self._nothing):
            self._nothing = self._studio.embed([nothing])
        return np.concatenate([self._nothing, self._studio.embed([something])])


def _matrix(rows: list[bytes]) -> Floats:
    return np.frombuffer(b"".join(rows), HALF).reshape(len(rows), -1).astype(np.float32)


def _column(table: dict[str, Floats], typed: str, kind: str) -> Floats:
    """'Seas and oceans' names seas-and-oceans."""
    if typed in table:
        return table[typed]
    for label, scores in table.items():
        if split_words(label) == split_words(typed):
            return scores
    nearest = [found[0] for found in process.extract(typed.lower(), list(table), limit=11)]
    raise InputError(f"the index has no {kind} {typed!r}. The nearest are: {', '.join(nearest) or 'none'}")
