"""keywords -> embedding -> stage 1 -> stage 2 -> stage 3 -> tagger, wherever each of those runs.

It is asynchronous for the orchestrator's sake. The local parts never wait, so `at_once` runs it with no
event loop.
"""

from collections.abc import AsyncIterator, Awaitable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np
from PIL import Image

from impasto import limits, png
from impasto.errors import ImpastoError
from impasto.graphs import Floats
from impasto.keywords import Match, Vocabulary
from impasto.painting import SIDES, Brief, Canvas, Order, Painting
from impasto.tagging.tags import Question, Tags

Result = TypeVar("Result")

BATCH = 8
EMOTION_WEIGHT = 0.01  # sets the log of a probability beside a cosine, when drafts are ranked


class Embedder(Protocol):
    async def vocabulary(self) -> Vocabulary: ...
    async def embed(self, briefs: Sequence[Brief]) -> list[Canvas]: ...


class Stage(Protocol):
    async def paint(self, canvases: Sequence[Canvas]) -> list[Canvas]: ...


class Tagger(Protocol):
    async def tag(self, pictures: Sequence[Image.Image], question: Question) -> list[Tags]: ...
    async def embed(self, items: Sequence[Image.Image | str]) -> Floats: ...


@dataclass(frozen=True)
class Pipeline:
    """All of its parts belong to one bundle, so no painting is ever mixed."""

    bundle: str
    embedder: Embedder
    stages: Sequence[Stage]
    tagger: Tagger

    async def paint(self, order: Order) -> list[Painting]:
        steps: dict[int, dict[int, Painting]] = {}
        async for painting in self.stream(order):
            steps.setdefault(painting.seed, {})[painting.size] = painting
        return [replace(sizes.pop(SIDES[-1]), stages=tuple(sizes.values())) for sizes in steps.values()]

    async def stream(self, order: Order) -> AsyncIterator[Painting]:
        """Each picture as it appears. With tags, a finished painting comes a second time, carrying them."""
        vocabulary = await self.embedder.vocabulary()
        matches = tuple(vocabulary.understand(order.keywords))
        order = replace(order, emotion=vocabulary.emotion_named(order.emotion))
        words = tuple(sorted({match.word for match in matches if match.word} | vocabulary.words_of(order.emotion)))
        for first in range(order.seed, order.seed + order.count, BATCH):
            seeds = range(first, min(first + BATCH, order.seed + order.count))
            canvases = await self._draft(order, words, seeds)
            for stage in self.stages[1:]:
                for painting in self._framed(order, matches, seeds, canvases) if order.stages else ():
                    yield painting
                canvases = await stage.paint(canvases)
            finished = self._framed(order, matches, seeds, canvases)
            for painting in finished:
                yield painting
            for painting in await self._tagged(finished, canvases) if order.tags else ():
                yield painting

    async def _draft(self, order: Order, words: tuple[str, ...], seeds: range) -> list[Canvas]:
        briefs = [
            Brief(words, _rival_seed(seed, rival), order.variety) for seed in seeds for rival in range(order.best_of)
        ]
        drafts = await self.stages[0].paint(await self.embedder.embed(briefs))
        if order.best_of == 1:
            return drafts
        fits = await self._fits(drafts, words, order.emotion)
        return [drafts[row * order.best_of + best] for row, best in enumerate(fits.reshape(len(seeds), -1).argmax(1))]

    async def _fits(self, drafts: Sequence[Canvas], words: Sequence[str], emotion: str) -> Floats:
        (wanted,) = await self.tagger.embed([f"a painting of {', '.join(words)}"])
        tags = []
        for start in range(0, len(drafts), BATCH):
            tags += await self.tagger.tag(_pictures(drafts[start : start + BATCH]), Question(embedding=True))
        moods = [next((each.score for each in tag.emotions if each.label == emotion), 1) for tag in tags]
        fits: Floats = np.array([tag.embedding for tag in tags]) @ wanted + EMOTION_WEIGHT * np.log(np.add(moods, 1e-4))
        return fits

    async def _tagged(self, paintings: Sequence[Painting], canvases: Sequence[Canvas]) -> list[Painting]:
        try:
            answers = await self.tagger.tag(_pictures(canvases), Question())
        except ImpastoError as error:
            return [replace(painting, tags_missing=str(error)) for painting in paintings]
        return [replace(painting, tags=tags) for painting, tags in zip(paintings, answers, strict=True)]

    def _framed(
        self, order: Order, words: tuple[Match, ...], seeds: range, canvases: Sequence[Canvas]
    ) -> list[Painting]:
        paintings = []
        for seed, pixels in zip(seeds, (np.asarray(canvas.pixels) for canvas in canvases), strict=True):
            text = png.parameters(order, words, seed, len(pixels), self.bundle)
            paintings.append(Painting(png.encode(pixels, text), len(pixels), seed, self.bundle, words))
        return paintings


def at_once(work: Awaitable[Result]) -> Result:
    """The result of work that never waits. Unlike `asyncio.run`, this is allowed inside a running loop."""
    try:
        next(work.__await__())
    except StopIteration as finished:
        result: Result = finished.value
        return result
    raise RuntimeError("the work waited, so it needs an event loop")


def _rival_seed(seed: int, rival: int) -> int:
    """The first rival is the painting that the seed gives without best-of."""
    return (seed + rival * 0x9E3779B97F4A7C15) & limits.SEED


def _pictures(canvases: Sequence[Canvas]) -> list[Image.Image]:
    return [canvas.picture() for canvas in canvases]
