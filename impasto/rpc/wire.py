"""The library's values as protocol buffers, and back."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np

from impasto.graphs import Floats
from impasto.keywords import How, Match
from impasto.painting import Order, Painting, random_seed
from impasto.tagging.tags import THRESHOLD, HeatMap, Question, Score, Tags
from impasto.v1 import orchestrator_pb2, tags_pb2

PaintRequest = orchestrator_pb2.PaintRequest | orchestrator_pb2.PaintStreamRequest


def order_fields(order: Order) -> dict[str, Any]:
    """What PaintRequest and PaintStreamRequest share."""
    names = ("seed", "count", "emotion", "variety", "best_of")
    return {name: getattr(order, name) for name in names} | {
        "keywords": encodable(order.keywords),
        "skip_tags": not order.tags,
    }


def read_order(request: PaintRequest, stages: bool) -> Order:
    return Order(
        keywords=tuple(request.keywords),
        seed=request.seed if request.HasField("seed") else random_seed(),
        count=request.count or 1,
        emotion=request.emotion,
        variety=request.variety if request.HasField("variety") else 1,
        best_of=request.best_of or 1,
        tags=not request.skip_tags,
        stages=stages,
    )


def write_matches(matches: Iterable[Match]) -> list[orchestrator_pb2.WordMatch]:
    return [orchestrator_pb2.WordMatch(typed=each.typed, word=each.word, how=each.how) for each in matches]


def read_matches(matches: Iterable[orchestrator_pb2.WordMatch]) -> tuple[Match, ...]:
    return tuple(Match(each.typed, each.word, cast(How, each.how)) for each in matches)


def write_painting(painting: Painting) -> orchestrator_pb2.Painting:
    return orchestrator_pb2.Painting(
        png=painting.png,
        size=painting.size,
        seed=painting.seed,
        tags=write_tags(painting.tags) if painting.tags else None,
        tags_missing=painting.tags_missing,
        stages=map(write_painting, painting.stages),
    )


def read_painting(message: orchestrator_pb2.Painting, bundle: str, words: tuple[Match, ...]) -> Painting:
    tags = read_tags(message.tags) if message.HasField("tags") else None
    stages = tuple(read_painting(stage, bundle, words) for stage in message.stages)
    return Painting(message.png, message.size, message.seed, bundle, words, tags, message.tags_missing, stages)


def write_question(question: Question) -> tags_pb2.Question:
    return tags_pb2.Question(
        threshold=question.threshold,
        labels=encodable(question.labels),
        explain=question.explain,
        embedding=question.embedding,
    )


def read_question(message: tags_pb2.Question) -> Question:
    threshold = message.threshold if message.HasField("threshold") else THRESHOLD
    return Question(threshold, tuple(message.labels), message.explain, message.embedding)


def write_tags(tags: Tags) -> tags_pb2.Tags:
    def score(each: Score) -> tags_pb2.Score:
        return tags_pb2.Score(label=each.label, score=each.score)

    def heat(each: HeatMap | None) -> tags_pb2.HeatMap | None:
        return tags_pb2.HeatMap(label=each.label, cells=each.cells.ravel().tolist()) if each else None

    return tags_pb2.Tags(
        themes=map(score, tags.themes),
        emotions=map(score, tags.emotions),
        sentiment=score(tags.sentiment) if tags.sentiment else None,
        description=tags.description,
        bundle=tags.bundle,
        labels=map(score, tags.labels),
        theme_map=heat(tags.theme_map),
        emotion_map=heat(tags.emotion_map),
        embedding=None if tags.embedding is None else write_vector(tags.embedding),
    )


def read_tags(message: tags_pb2.Tags) -> Tags:
    def score(each: tags_pb2.Score) -> Score:
        return Score(each.label, each.score)

    def heat(each: tags_pb2.HeatMap) -> HeatMap | None:
        return (
            HeatMap(each.label, np.array(each.cells, np.float32).reshape(math.isqrt(len(each.cells)), -1))
            if each.cells
            else None
        )

    return Tags(
        themes=tuple(map(score, message.themes)),
        emotions=tuple(map(score, message.emotions)),
        sentiment=score(message.sentiment) if message.HasField("sentiment") else None,
        description=message.description,
        bundle=message.bundle,
        labels=tuple(map(score, message.labels)),
        theme_map=heat(message.theme_map),
        emotion_map=heat(message.emotion_map),
        embedding=read_vectors([message.embedding])[0] if message.HasField("embedding") else None,
    )


def write_vector(vector: Floats) -> tags_pb2.Vector:
    return tags_pb2.Vector(values=vector.tolist())


def read_vectors(vectors: Iterable[tags_pb2.Vector]) -> Floats:
    return np.array([vector.values for vector in vectors], np.float32)


def encodable(texts: Sequence[str]) -> list[str]:
    """A command line can hold bytes that are not text, and protocol buffers cannot."""
    return [text.encode(errors="replace").decode() for text in texts]
