"""impasto collection check, impasto collection label"""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated

from typer import Exit, Option, Typer

import impasto
from impasto_cli.options import Folder, Tagger
from impasto_cli.output import note, progress, say

app = Typer(help="Look over a collection, or label it, before training.", no_args_is_help=True)


@app.command()
def check(folder: Folder) -> None:
    """Count pictures, words and labels, and name everything that training would skip."""
    from impasto_training.cache import CANVASES
    from impasto_training.collection import read_collection
    from impasto_training.painter.words import count_words

    collection = read_collection(folder)
    collection = collection.without(CANVASES.fill([picture.path for picture in collection.pictures]))
    pictures = collection.pictures
    say(f"pictures: {len(pictures)} ({_counts(Counter(picture.split for picture in pictures))})")
    for kind in ("keywords", "themes", "emotions"):
        labelled = [picture for picture in pictures if getattr(picture, kind)]
        by_model = sum(kind in picture.model_labelled for picture in labelled)
        say(f"with {kind}: {len(labelled)} ({by_model} model-labelled)")
    for kind, counts in {
        "vocabulary": count_words(collection.split("train")),
        "themes": Counter(theme for picture in pictures for theme in picture.themes),
        "emotions": Counter(emotion for picture in pictures for emotion in picture.emotions),
    }.items():
        say(f"{kind}: {len(counts)}" + (f" ({_counts(counts)})" if counts else ""))
    say(f"skipped: {len(collection.skipped)}")
    for name, reason in collection.skipped:
        say(f"  {name}: {reason}")
    raise Exit(bool(collection.skipped))


@app.command()
def label(
    folder: Folder,
    enrich: Annotated[bool, Option("--enrich", help="Also add keywords to pictures that have some.")] = False,
    tagger: Tagger = None,
) -> None:
    """Give keywords, themes and an emotion to pictures that lack them, in model-labels.jsonl."""
    from impasto_training.collection import MODEL_LABELS, read_collection
    from impasto_training.labelling import label_pictures, unlabelled

    pictures, failures = unlabelled(read_collection(folder), enrich), 0
    for picture, error in progress(
        label_pictures(folder, pictures, impasto.load(tagger=tagger), enrich), len(pictures)
    ):
        if error:
            note(f"{picture.path}: {error}")
            failures += 1
    say(f"{len(pictures) - failures} pictures model-labelled in {folder / MODEL_LABELS}, {failures} unreadable")
    raise Exit(failures > 0)


def _counts(counts: Mapping[str, int], most: int = 12) -> str:
    commonest = [f"{name} {count}" for name, count in Counter(counts).most_common(most)]
    return ", ".join(commonest + ["..."] * (len(counts) > most))
