"""A folder of pictures, with whatever its owner has written about them."""

import hashlib
import logging
import os
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from impasto.errors import InputError
from impasto.images import find_pictures
from impasto.tagging.sidecars import find_sidecar
from impasto.text import read_text, split_list
from impasto_training.cache import PictureCache
from impasto_training.tables import Row, read_table

TABLES = ("metadata.csv", "metadata.jsonl")
MODEL_LABELS = "model-labels.jsonl"
SPLITS = {
    "train": "train", "training": "train", "test": "test", "testing": "test",
    "validation": "validation", "valid": "validation", "val": "validation", "dev": "validation",
}  # fmt: skip

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Picture:
    path: Path
    name: str  # the path inside the collection
    split: str = "train"
    keywords: tuple[str, ...] = ()  # tags, title, style and genre
    themes: tuple[str, ...] = ()
    emotions: tuple[str, ...] = ()  # the main one first
    model_labelled: tuple[str, ...] = ()  # which of the three came from `impasto collection label`

    def is_labelled(self) -> bool:
        return bool(self.themes or self.emotions)


@dataclass
class Collection:
    folder: Path
    pictures: list[Picture]
    skipped: list[tuple[str, str]] = field(default_factory=list)  # what, and why

    def split(self, name: str) -> list[Picture]:
        return [picture for picture in self.pictures if picture.split == name]

    def by_owner(self) -> "Collection":
        """Without a model's themes and emotions, which a tagger must neither learn from nor be measured on."""
        pictures = [
            replace(
                each,
                model_labelled=(),
                themes=() if "themes" in each.model_labelled else each.themes,
                emotions=() if "emotions" in each.model_labelled else each.emotions,
            )
            for each in self.pictures
        ]
        return replace(self, pictures=pictures)

    def for_measuring(self, held_out: int) -> tuple[list[Picture], list[Picture]]:
        """Training pictures, and the test split; without one, the pictures that training held out."""
        train, validation = self.for_training(held_out)
        return train, self.split("test") or validation

    def readable(self, cache: PictureCache, wanted: Callable[[Picture], object]) -> "Collection":
        """The wanted pictures that the cache can take. All that is left out is named."""
        pictures = list(filter(wanted, self.pictures))
        collection = replace(self, pictures=pictures).without(cache.fill([picture.path for picture in pictures]))
        for name, reason in collection.skipped:
            log.warning("skipped %s: %s", name, reason)
        return collection

    def without(self, faults: dict[Path, str]) -> "Collection":
        readable = [picture for picture in self.pictures if picture.path not in faults]
        unreadable = [(picture.name, faults[picture.path]) for picture in self.pictures if picture.path in faults]
        return Collection(self.folder, readable, self.skipped + unreadable)

    def for_training(self, held_out: int) -> tuple[list[Picture], list[Picture]]:
        """Training and validation pictures. Unless some are marked, up to a tenth of `train` is held out."""
        train = self.split("train")
        if validation := self.split("validation"):
            return train, validation
        shuffled = sorted(train, key=lambda picture: hashlib.sha256(os.fsencode(picture.name)).digest())
        size = min(held_out, max(2, len(train) // 10))
        return shuffled[size:], shuffled[:size]


def read_collection(folder: Path) -> Collection:
    """Reads names and labels. No picture is decoded."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    pictures = {path: _bare_picture(folder, path) for path in find_pictures(folder)}
    if not pictures:
        raise InputError(f"there are no pictures in {folder}")
    collection = Collection(folder, [])
    tables = [table for place in (folder, *_split_folders(folder)) for table in _tables_in(place)]
    for path, row in _match_rows(tables, list(pictures), collection.skipped):
        pictures[path] = _described(pictures[path], row)
    for path, picture in list(pictures.items()):
        try:
            pictures[path] = _with_sidecar(picture)
        except InputError as error:
            collection.skipped.append((f"the keywords of {picture.name}", str(error)))
    if (folder / MODEL_LABELS).exists():
        for path, row in _match_rows([folder / MODEL_LABELS], list(pictures), []):
            pictures[path] = _completed(pictures[path], row)
    collection.pictures = list(pictures.values())
    return collection


def _split_folders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.name.lower() in SPLITS and path.is_dir())


def _tables_in(folder: Path) -> list[Path]:
    tables = sorted(path for path in folder.iterdir() if path.name.lower() in TABLES)
    if len(tables) > 1:
        raise InputError(f"{folder} has both {tables[0].name} and {tables[1].name}: keep one")
    return tables


def _bare_picture(folder: Path, path: Path) -> Picture:
    name = path.relative_to(folder)
    return Picture(path, name.as_posix(), SPLITS.get(name.parts[0].lower(), "train"))


def _match_rows(
    tables: Sequence[Path], paths: Sequence[Path], skipped: list[tuple[str, str]]
) -> Iterator[tuple[Path, Row]]:
    """Pair rows with files, whatever slashes, case and form of accents a row was typed with."""

    def loosely(path: Path) -> str:
        return unicodedata.normalize("NFC", os.path.normpath(path.absolute())).casefold()

    exact, loose, seen = set(paths), {loosely(path): path for path in paths}, dict[Path, Row]()
    for table in tables:
        for row in read_table(table):
            name = row.cells.get("file_name", "")
            typed = table.parent / name.replace("\\", "/")
            path = typed if typed in exact else loose.get(loosely(typed))
            if path is None:
                skipped.append((row.place, f"there is no picture {name!r}" if name else "the row has no file_name"))
            elif seen.setdefault(path, row).cells != row.cells:
                raise InputError(f"{row.place} describes {name} again, and differs from {seen[path].place}")
            else:
                yield path, row


def _described(picture: Picture, row: Row) -> Picture:
    def items(*columns: str) -> tuple[str, ...]:
        return tuple(split_list(",".join(row.cells.get(column, "") for column in columns)))

    split = row.cells.get("split", "").lower() or picture.split
    if split not in SPLITS:
        raise InputError(f"{row.place}: the split {split!r} is not train, validation or test")
    keywords = items("keywords", "title", "style", "genre")
    return replace(picture, split=SPLITS[split], keywords=keywords, themes=items("themes"), emotions=items("emotions"))


def _with_sidecar(picture: Picture) -> Picture:
    if not (sidecar := find_sidecar(picture.path, "txt")):
        return picture
    return replace(picture, keywords=tuple(dict.fromkeys([*picture.keywords, *split_list(read_text(sidecar))])))


def _completed(picture: Picture, row: Row) -> Picture:
    """A model's keywords join the owner's. Its themes and emotions only fill gaps."""
    guess = _described(picture, row)
    gaps = {name: getattr(guess, name) for name in ("themes", "emotions") if not getattr(picture, name)}
    guessed = tuple(name for name in ("keywords", *gaps) if getattr(guess, name))
    return replace(picture, model_labelled=guessed, keywords=picture.keywords + guess.keywords, **gaps)
