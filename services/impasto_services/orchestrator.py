"""The public service. It runs the library's pipeline, with a gRPC client in place of each model."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PIL import Image

from impasto import limits
from impasto.cores import core_count
from impasto.errors import BusyError, InputError
from impasto.images import try_reading
from impasto.keywords import Match
from impasto.painting import Order, Painting
from impasto.pipeline import BATCH, Pipeline
from impasto.rpc import wire
from impasto.tagging.tags import Tags
from impasto.v1 import orchestrator_pb2 as messages
from impasto_services import metrics
from impasto_services.hops import Hop, RemoteEmbedder, RemoteStage, RemoteTagger
from impasto_services.runtime import Service
from impasto_services.settings import MODEL_ROLES, Settings
from impasto_services.store import Store

TAG_PATIENCE = 10  # seconds that a finished painting waits for its tags


class Orchestrator(Service):
    descriptor = messages.DESCRIPTOR.services_by_name["OrchestratorService"]
    capacity = 32

    def __init__(self, settings: Settings) -> None:
        store = Store(settings)
        painter, self._tagger_id = store.identify("painter"), store.identify("tagger")
        self._hops = [Hop(role, settings.peer(role), settings.ca) for role in MODEL_ROLES]
        embedding, *stages, tagger = self._hops
        self._tagger = RemoteTagger(tagger, self._tagger_id)
        self._pipeline = Pipeline(
            painter,
            RemoteEmbedder(embedding, painter),
            [RemoteStage(stage, painter) for stage in stages],
            RemoteTagger(tagger, self._tagger_id, TAG_PATIENCE),
        )
        self._decoders = ThreadPoolExecutor(core_count())  # few, since one scan can take a gigabyte
        for kind, bundle in (("painter", painter), ("tagger", self._tagger_id)):
            metrics.BUNDLE.labels(settings.role, kind, bundle).set(1)

    def answer(self, method: str, request: Any) -> Any:
        methods: dict[str, Any] = {
            "Paint": self._paint,
            "PaintStream": self._paint_stream,
            "Words": self._words,
            "Tag": self._tag,
            "Embed": self._embed,
        }
        return methods[method](request)

    async def probe(self) -> None:
        with suppress(BusyError):
            await self._pipeline.paint(Order(tuple((await self._pipeline.embedder.vocabulary()).words[:1]), seed=0))

    async def close(self) -> None:
        for hop in self._hops:
            await hop.channel.close()

    async def _paint(self, request: messages.PaintRequest) -> messages.PaintResponse:
        words = await self._count_words(order := wire.read_order(request, request.stages))
        paintings = await self._pipeline.paint(order)
        self.proved = time.monotonic()
        _count_paintings(paintings)
        return messages.PaintResponse(
            paintings=map(wire.write_painting, paintings), words=words, bundle=self._pipeline.bundle
        )

    async def _paint_stream(self, request: messages.PaintStreamRequest) -> AsyncIterator[messages.PaintStreamResponse]:
        words = await self._count_words(order := wire.read_order(request, stages=True))
        async for painting in self._pipeline.stream(order):
            _count_paintings([painting])
            news = replace(painting, png=b"") if painting.tags or painting.tags_missing else painting
            yield messages.PaintStreamResponse(painting=wire.write_painting(news), words=words, bundle=painting.bundle)
        self.proved = time.monotonic()

    async def _words(self, request: messages.WordsRequest) -> messages.WordsResponse:
        vocabulary = await self._pipeline.embedder.vocabulary()
        return messages.WordsResponse(
            words=wire.write_matches(vocabulary.look_up(request.keywords)),
            vocabulary=() if request.keywords else vocabulary.words,
            emotions=vocabulary.emotions,
            painter=self._pipeline.bundle,
            tagger=self._tagger_id,
        )

    async def _tag(self, request: messages.TagRequest) -> messages.TagResponse:
        question, results = wire.read_question(request.question), []
        async for batch in self._decoded(request.pictures):
            pictures = [each for each in batch if isinstance(each, Image.Image)]
            answers = await self._tagger.tag(pictures, question) if pictures else []
            _count_emotions(answers)
            tags = map(wire.write_tags, answers)
            results += [
                messages.TagResult(error=str(each))
                if isinstance(each, InputError)
                else messages.TagResult(tags=next(tags))
                for each in batch
            ]
        if all(result.error for result in results):
            raise InputError(results[0].error if results else "there are no pictures to tag")
        return messages.TagResponse(results=results)

    async def _embed(self, request: messages.EmbedRequest) -> messages.EmbedResponse:
        limits.require_at_most(limits.PICTURES, len(request.texts), "texts a request")
        reply = messages.EmbedResponse()
        async for batch in self._decoded(request.pictures):
            for number, each in enumerate(batch, start=len(reply.pictures) + 1):
                if isinstance(each, InputError):
                    raise InputError(f"picture {number}: {each}")
            pictures = [each for each in batch if isinstance(each, Image.Image)]
            reply.pictures.extend(map(wire.write_vector, await self._tagger.embed(pictures)))
        if request.texts:
            reply.texts.extend(map(wire.write_vector, await self._tagger.embed(request.texts)))
        return reply

    async def _decoded(self, files: Sequence[bytes]) -> AsyncIterator[list[Image.Image | InputError]]:
        limits.require_at_most(limits.PICTURES, len(files), "pictures a request")
        limits.require_upload(max(map(len, files), default=0))
        run = asyncio.get_running_loop().run_in_executor
        for start in range(0, len(files), BATCH):
            yield await asyncio.gather(
                *(run(self._decoders, try_reading, file) for file in files[start : start + BATCH])
            )

    async def _count_words(self, order: Order) -> list[messages.WordMatch]:
        """Before painting, so that prompts with no known word are counted too."""
        matches: list[Match] = (await self._pipeline.embedder.vocabulary()).look_up(order.keywords)
        for match in matches:
            metrics.KEYWORDS.labels(match.how).inc()
        return wire.write_matches(matches)


def _count_paintings(paintings: Sequence[Painting]) -> None:
    metrics.TAGS_MISSING.inc(sum(bool(painting.tags_missing) for painting in paintings))
    _count_emotions(painting.tags for painting in paintings if painting.tags)


def _count_emotions(answers: Iterable[Tags]) -> None:
    for emotion in (emotion for tags in answers for emotion in tags.emotions[:1]):
        metrics.EMOTIONS.labels(emotion.label).inc()
