"""Model-made keywords, themes and emotions for pictures that have none."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from impasto.errors import InputError
from impasto.files import write_whole
from impasto.studio import Studio
from impasto.tagging.tags import Question, Tags
from impasto.text import read_text, split_list
from impasto_training.collection import MODEL_LABELS, Collection, Picture
from impasto_training.tables import read_table

PICTURES_A_SAVE = 500


class Group(NamedTuple):
    most: int
    least: float
    words: list[str]


def unlabelled(collection: Collection, enrich: bool) -> list[Picture]:
    def is_done(picture: Picture) -> bool:
        worded = "keywords" in picture.model_labelled if enrich else picture.keywords
        return bool(worded and (picture.model_labelled or (picture.themes and picture.emotions)))

    return [picture for picture in collection.pictures if not is_done(picture)]


def label_pictures(
    folder: Path, pictures: Sequence[Picture], studio: Studio, enrich: bool
) -> Iterator[tuple[Picture, InputError | None]]:
    """Adds to the folder's model-labels.jsonl. The owner's own files are never written to."""
    path, listed = folder / MODEL_LABELS, yaml.safe_load(read_text(Path(__file__).with_name("subjects.yaml")))
    groups = [Group(group["most"], group["least"], split_list(group["words"])) for group in listed.values()]
    question = Question(labels=tuple(word for group in groups for word in group.words))
    rows = {row.cells.get("file_name", ""): row.cells for row in read_table(path)} if path.exists() else {}
    try:
        answers = studio.tag_each((picture.path for picture in pictures), question)
        for number, (picture, answer) in enumerate(zip(pictures, answers, strict=True), start=1):
            if isinstance(answer, Tags):
                rows[picture.name] = _row(picture, answer, groups if enrich or not picture.keywords else [])
            if number % PICTURES_A_SAVE == 0:
                _save(path, rows)
            yield picture, None if isinstance(answer, Tags) else answer
    finally:
        _save(path, rows)


def _row(picture: Picture, tags: Tags, groups: Sequence[Group]) -> dict[str, str]:
    keywords = []
    for most, least, words in groups:
        best = [each for each in tags.labels if each.label in words][:most]
        keywords += [each.label for each in best if each.score >= least]
    return {
        "file_name": picture.name,
        "keywords": ", ".join(keywords or [each.label for each in tags.labels[:1] if groups]),
        "themes": ", ".join(theme.label for theme in tags.themes),
        "emotions": ", ".join(emotion.label for emotion in tags.emotions[:1]),
    }


def _save(path: Path, rows: dict[str, dict[str, str]]) -> None:
    if rows:
        write_whole(
            path, "".join(json.dumps(row | {"source": "model-labelled"}) + "\n" for row in rows.values()).encode()
        )
