"""The object that `impasto.load()` and `impasto.connect()` return."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self, overload

from PIL import Image

from impasto.bundle import Bundle
from impasto.cores import core_count
from impasto.errors import InputError
from impasto.graphs import Floats
from impasto.images import PictureSource, read_picture, try_reading
from impasto.keywords import Keywords, Match, Vocabulary
from impasto.painter import LocalEmbedder, LocalStage, vocabulary_of
from impasto.painting import Order, Painting, random_seed
from impasto.pipeline import BATCH, Pipeline, at_once
from impasto.tagging.tagger import LocalTagger
from impasto.tagging.tags import THRESHOLD, Question, Tags
from impasto.text import split_list


class Studio(ABC):
    """Paints and tags. It may be shared between threads."""

    def paint(
        self,
        keywords: Keywords,
        *,
        seed: int | None = None,
        count: int = 1,
        emotion: str = "",
        variety: float = 1,
        best_of: int = 1,
        tags: bool = False,
        stages: bool = False,
    ) -> list[Painting]:
        """`count` paintings, with the seeds `seed`, `seed + 1` and so on."""
        seed = random_seed() if seed is None else seed
        return self.fulfil(Order(_listed(keywords), seed, count, emotion, variety, best_of, tags, stages))

    @abstractmethod
    def fulfil(self, order: Order) -> list[Painting]: ...

    def words(self, keywords: Keywords) -> list[Match]:
        """How each of these words would be understood."""
        return self._words(_listed(keywords))

    @abstractmethod
    def vocabulary(self) -> list[str]:
        """The painter's words, commonest first."""

    @abstractmethod
    def emotions(self) -> list[str]:
        """The emotions that the painter can paint."""

    @overload
    def tag(  # type: ignore[overload-overlap]
        self, pictures: PictureSource, *, threshold: float = ..., labels: Keywords = ..., explain: bool = ...
    ) -> Tags: ...

    @overload
    def tag(
        self, pictures: Iterable[PictureSource], *, threshold: float = ..., labels: Keywords = ..., explain: bool = ...
    ) -> list[Tags | InputError]: ...

    def tag(
        self,
        pictures: PictureSource | Iterable[PictureSource],
        *,
        threshold: float = THRESHOLD,
        labels: Keywords = (),
        explain: bool = False,
    ) -> Tags | list[Tags | InputError]:
        """One path, file content or Pillow image, or many. Among many, a bad one's error takes its place."""
        question = Question(threshold, tuple(split_list(labels) if isinstance(labels, str) else labels), explain)
        if isinstance(pictures, str | os.PathLike | bytes | Image.Image):
            return self._tag([read_picture(pictures)], question)[0]
        return list(self.tag_each(pictures, question))

    def tag_each(self, sources: Iterable[PictureSource], question: Question) -> Iterator[Tags | InputError]:
        """Answers in order, as they come. The next few pictures are decoded while these are tagged."""
        waiting = iter(sources)
        with ThreadPoolExecutor(core_count()) as pool:
            ahead = [pool.submit(try_reading, source) for source in islice(waiting, BATCH)]
            while batch := [future.result() for future in ahead]:
                ahead = [pool.submit(try_reading, source) for source in islice(waiting, BATCH)]
                pictures = [each for each in batch if isinstance(each, Image.Image)]
                answers = iter(self._tag(pictures, question) if pictures else ())
                yield from (each if isinstance(each, InputError) else next(answers) for each in batch)

    @abstractmethod
    def embed(self, items: Sequence[Image.Image | str]) -> Floats:
        """Unit vectors [n, 768] for pictures and texts. The dot product of two says how alike they are."""

    @abstractmethod
    def tagger_id(self) -> str: ...

    def close(self) -> None:  # noqa: B027
        """Let go of any connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _words(self, keywords: tuple[str, ...]) -> list[Match]: ...

    @abstractmethod
    def _tag(self, pictures: Sequence[Image.Image], question: Question) -> list[Tags]: ...


class EmbeddedStudio(Studio):
    """Runs the models in this process. Named bundles are checked at once; networks load on first use."""

    def __init__(self, painter: Path | str | None, tagger: Path | str | None) -> None:
        self._painter, self._tagger_bundle = Bundle.open("painter", painter), Bundle.open("tagger", tagger)
        self._tagger = LocalTagger(self._tagger_bundle)

    def vocabulary(self) -> list[str]:
        return list(self._painter.manifest.vocabulary)

    def emotions(self) -> list[str]:
        return list(self._painter.manifest.emotions)

    def embed(self, items: Sequence[Image.Image | str]) -> Floats:
        return at_once(self._tagger.embed([item if isinstance(item, str) else read_picture(item) for item in items]))

    def tagger_id(self) -> str:
        return self._tagger_bundle.id

    def fulfil(self, order: Order) -> list[Painting]:
        return at_once(self._pipeline.paint(order))

    def _words(self, keywords: tuple[str, ...]) -> list[Match]:
        return self._vocabulary.look_up(keywords)

    def _tag(self, pictures: Sequence[Image.Image], question: Question) -> list[Tags]:
        return at_once(self._tagger.tag(pictures, question))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return vocabulary_of(self._painter)

    @cached_property
    def _pipeline(self) -> Pipeline:
        stages = [LocalStage(self._painter, number) for number in (1, 2, 3)]
        return Pipeline(self._painter.id, LocalEmbedder(self._painter), stages, self._tagger)


def _listed(keywords: Keywords) -> tuple[str, ...]:
    return (keywords,) if isinstance(keywords, str) else tuple(keywords)
