"""The library's local models, made to answer the messages of models.proto. Both back ends run these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from PIL import Image

from impasto.bundle import Bundle, Kind
from impasto.errors import InputError
from impasto.painter import LocalEmbedder, LocalStage
from impasto.painting import Brief
from impasto.pipeline import at_once
from impasto.rpc import wire
from impasto.tagging.siglip import siglip
from impasto.tagging.tagger import LocalTagger
from impasto.v1 import models_pb2 as messages
from impasto_services.hops import read_canvas, read_decoded, write_canvas

PROBE = "Probe"  # every model has this method too: a small real inference, with no message either way

Model: TypeAlias = dict[str, Callable[[Any], Message | None]]


@dataclass(frozen=True)
class Role:
    kind: Kind
    descriptor: ServiceDescriptor
    load: Callable[[Bundle], Model]


def _embedding(bundle: Bundle) -> Model:
    embedder = LocalEmbedder(bundle)
    known = at_once(embedder.vocabulary())

    def vocabulary(_: messages.GetVocabularyRequest) -> Message:
        return messages.GetVocabularyResponse(
            words=known.words, others=known.meanings.keys(), nearest=known.meanings.values(), emotions=known.emotions
        )

    def condition(request: messages.ConditionRequest) -> Message:
        briefs = [Brief(tuple(each.words), each.seed, each.variety) for each in request.items]
        if unknown := [word for brief in briefs for word in brief.words if word not in known.index]:
            raise InputError(f"{unknown[0]!r} is not in the vocabulary")
        return messages.ConditionResponse(items=map(write_canvas, at_once(embedder.embed(briefs))))

    def probe(_: None) -> None:
        at_once(embedder.embed([Brief((known.words[0],), seed=0)]))

    return {"GetVocabulary": vocabulary, "Condition": condition, PROBE: probe}


def _stage(number: int) -> Callable[[Bundle], Model]:
    def load(bundle: Bundle) -> Model:
        stage = LocalStage(bundle, number)

        def advance(request: messages.AdvanceRequest) -> Message:
            canvases = at_once(stage.paint(list(map(read_canvas, request.items))))
            return messages.AdvanceResponse(items=map(write_canvas, canvases))

        return {"Advance": advance, PROBE: lambda _: stage.rehearse()}

    return load


def _tagger(bundle: Bundle) -> Model:
    tagger, blank = LocalTagger(bundle), [Image.new("RGB", (8, 8))]
    # Once only: at every probe, the backbone would hold up the paintings that share its cores.
    seen = cache(lambda: siglip().see(blank) if bundle.manifest.backbone else None)

    def describe(request: messages.DescribeRequest) -> Message:
        answers = at_once(tagger.tag(list(map(read_decoded, request.items)), wire.read_question(request.question)))
        return messages.DescribeResponse(items=map(wire.write_tags, answers))

    def project(request: messages.ProjectRequest) -> Message:
        subjects = [read_decoded(each.pixels) if each.HasField("pixels") else each.text for each in request.items]
        return messages.ProjectResponse(items=map(wire.write_vector, at_once(tagger.embed(subjects))))

    def probe(_: None) -> None:
        tagger.scores(blank, seen())

    return {"Describe": describe, "Project": project, PROBE: probe}


_SERVICES = messages.DESCRIPTOR.services_by_name
ROLES = {
    "embedding": Role("painter", _SERVICES["EmbeddingService"], _embedding),
    **{f"stage-{number}": Role("painter", _SERVICES["StageService"], _stage(number)) for number in (1, 2, 3)},
    "tagger": Role("tagger", _SERVICES["TaggerService"], _tagger),
}
