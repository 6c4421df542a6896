"""A tagger bundle, run in this process."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial

import numpy as np
from PIL import Image

from impasto import limits
from impasto.bundle import STARTERS, Bundle
from impasto.errors import BundleError
from impasto.graphs import Floats, Graph, RuntimeGraph
from impasto.images import by_width
from impasto.tagging import phrases
from impasto.tagging.explain import explain
from impasto.tagging.siglip import FEATURES, siglip
from impasto.tagging.tags import HeatMap, Question, Score, Tags

GRAPH, TYPICAL = "tagger.onnx", "typical.npy"


class LocalTagger:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle, self._manifest = bundle, bundle.manifest
        if self._manifest.backbone not in ("", FEATURES):
            raise BundleError(
                f"the bundle {bundle.folder} needs the newer backbone {self._manifest.backbone}: upgrade Impasto"
            )

    async def tag(self, pictures: Sequence[Image.Image], question: Question) -> list[Tags]:
        features = siglip().see(pictures) if self._manifest.backbone or question.labels or question.embedding else None
        answers = list(map(partial(self._answer, threshold=question.threshold), *self.scores(pictures, features)))
        if features is not None and question.labels:
            scores = phrases.match(features[:, 0], _embedded_sentences(question.labels), self._typical)
            answers = [
                replace(tags, labels=_ranked(question.labels, own)) for tags, own in zip(answers, scores, strict=True)
            ]
        if features is not None and question.embedding:
            answers = [replace(tags, embedding=views[0]) for tags, views in zip(answers, features, strict=True)]
        return list(map(self._explained, pictures, answers)) if question.explain else answers

    async def embed(self, items: Sequence[Image.Image | str]) -> Floats:
        pictures, texts = (
            [item for item in items if not isinstance(item, str)],
            [item for item in items if isinstance(item, str)],
        )
        limits.require_at_most(limits.PROMPT_CHARACTERS, max(map(len, texts), default=0), "characters in a text")
        seen, read = iter(siglip().see(pictures)[:, 0] if pictures else ()), iter(siglip().read(texts) if texts else ())
        return np.array([next(read if isinstance(item, str) else seen) for item in items], np.float32)

    def scores(self, pictures: Sequence[Image.Image], features: Floats | None = None) -> list[Floats]:
        """The probabilities of themes [n, themes], then of emotions [n, emotions]."""
        if self._manifest.backbone:
            return self._graph(features=siglip().see(pictures) if features is None else features)
        return self._graph(
            pixels=np.stack([by_width(picture, self._graph.inputs["pixels"][0]) for picture in pictures])
        )

    @cached_property
    def _graph(self) -> Graph:
        return RuntimeGraph(self._bundle.folder / GRAPH)

    @cached_property
    def _typical(self) -> Floats:
        """The mean embedding of the training pictures. A tagger that takes pixels has none of its own."""
        typical: Floats = np.load((self._bundle.folder if self._manifest.backbone else STARTERS / "tagger") / TYPICAL)
        return typical

    def _answer(self, theme_scores: Floats, emotion_scores: Floats, threshold: float) -> Tags:
        themes, emotions = (
            _ranked(self._manifest.themes, theme_scores),
            _ranked(self._manifest.emotions, emotion_scores),
        )
        shown = themes[:1] + tuple(theme for theme in themes[1:] if theme.score >= threshold)
        return Tags(shown, emotions, self._sentiment(emotions), _describe(themes, emotions), self._bundle.id)

    def _sentiment(self, emotions: Sequence[Score]) -> Score | None:
        """Which way the picture leans, once the emotions that are neither are set aside."""
        positive, negative = (
            sum(emotion.score for emotion in emotions if emotion.label in side)
            for side in (self._manifest.positive, self._manifest.negative)
        )
        if not positive + negative:
            return None
        return Score(
            "positive" if positive >= negative else "negative", max(positive, negative) / (positive + negative)
        )

    def _explained(self, picture: Image.Image, tags: Tags) -> Tags:
        maps = [
            HeatMap(best[0].label, cells[labels.index(best[0].label)]) if best else None
            for best, labels, cells in zip(
                (tags.themes, tags.emotions),
                (self._manifest.themes, self._manifest.emotions),
                explain(picture, self.scores),
                strict=True,
            )
        ]
        return replace(tags, theme_map=maps[0], emotion_map=maps[1])


@lru_cache(maxsize=16)
def _embedded_sentences(labels: tuple[str, ...]) -> Floats:
    return siglip().read(phrases.sentences(labels))


def _ranked(labels: Sequence[str], scores: Floats) -> tuple[Score, ...]:
    return tuple(Score(labels[index], float(scores[index])) for index in np.argsort(-scores, kind="stable"))


def _describe(themes: Sequence[Score], emotions: Sequence[Score]) -> str:
    subjects = [*themes[:1], *(theme for theme in themes[1:3] if theme.score >= 0.5)]
    about = f" of {', '.join(theme.label.replace('-', ' ') for theme in subjects)}" if subjects else ""
    return f"A picture{about}" + (f"; its mood: {emotions[0].label}." if emotions else ".")
