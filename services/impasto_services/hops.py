"""The messages between the orchestrator and the model services, and the clients that send them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import grpc
import numpy as np
from google.protobuf.message import Message
from PIL import Image

from impasto.errors import ImpastoError, InputError
from impasto.graphs import Floats
from impasto.images import Pixels
from impasto.keywords import Vocabulary
from impasto.painting import Brief, Canvas
from impasto.rpc import channels, wire
from impasto.rpc.status import error_of
from impasto.tagging.tags import Question, Tags
from impasto.v1 import models_pb2 as messages
from impasto.v1 import models_pb2_grpc as stubs
from impasto_services.admission import time_left
from impasto_services.logs import request_id


def write_pixels(pixels: Pixels) -> messages.Pixels:
    return messages.Pixels(width=pixels.shape[1], height=pixels.shape[0], rgb=pixels.tobytes())


def read_pixels(pixels: messages.Pixels) -> Pixels:
    if min(pixels.width, pixels.height) < 1 or len(rgb := pixels.rgb) != 3 * pixels.width * pixels.height:
        raise InputError(f"{len(pixels.rgb)} bytes are not an RGB picture of {pixels.width} x {pixels.height}")
    return np.frombuffer(rgb, np.uint8).reshape(pixels.height, pixels.width, 3)


def write_decoded(picture: Image.Image) -> messages.Pixels:
    return write_pixels(np.asarray(picture))


def read_decoded(pixels: messages.Pixels) -> Image.Image:
    return Image.fromarray(read_pixels(pixels))


def write_canvas(canvas: Canvas) -> messages.Canvas:
    pixels = None if canvas.pixels is None else write_pixels(canvas.pixels)
    return messages.Canvas(seed=canvas.seed, condition=canvas.condition.astype("<f4").tobytes(), pixels=pixels)


def read_canvas(canvas: messages.Canvas) -> Canvas:
    pixels = read_pixels(canvas.pixels) if canvas.HasField("pixels") else None
    return Canvas(canvas.seed, np.frombuffer(canvas.condition, "<f4"), pixels)


class Hop:
    """The replicas of one model service. A call carries on its caller's deadline and request id."""

    def __init__(self, role: str, address: str, ca: Path | None) -> None:
        target, options = channels.target(address), channels.options(health_entry="")
        self.role, self._credentials = role, channels.credentials()
        self.channel = (
            grpc.aio.secure_channel(target, channels.trusting(ca), options)
            if ca
            else grpc.aio.insecure_channel(target, options)
        )

    async def call(self, method: Any, request: Message, seconds: float | None = None) -> Any:
        metadata = (*self._credentials, ("x-request-id", request_id.get()))
        try:
            return await method(request, timeout=time_left() if seconds is None else seconds, metadata=metadata)
        except grpc.aio.AioRpcError as error:
            match code := error.code():
                case grpc.StatusCode.UNAVAILABLE | grpc.StatusCode.CANCELLED:
                    raise error_of(grpc.StatusCode.UNAVAILABLE, f"the {self.role} service is not available") from None
                case grpc.StatusCode.DEADLINE_EXCEEDED:
                    raise error_of(code, f"the {self.role} service did not answer in time") from None
                case grpc.StatusCode.UNAUTHENTICATED:
                    raise ImpastoError(f"the {self.role} service does not take the orchestrator's key") from None
            raise error_of(code, error.details()) from None


class RemoteEmbedder:
    def __init__(self, hop: Hop, bundle: str) -> None:
        self._hop, self._bundle, self._stub = hop, bundle, stubs.EmbeddingServiceStub(hop.channel)
        self._vocabulary: Vocabulary | None = None

    async def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            reply = await self._hop.call(self._stub.GetVocabulary, messages.GetVocabularyRequest(bundle=self._bundle))
            self._vocabulary = Vocabulary(
                list(reply.words), dict(zip(reply.others, reply.nearest, strict=True)), list(reply.emotions)
            )
        return self._vocabulary

    async def embed(self, briefs: Sequence[Brief]) -> list[Canvas]:
        items = [messages.Brief(words=each.words, seed=each.seed, variety=each.variety) for each in briefs]
        reply = await self._hop.call(self._stub.Condition, messages.ConditionRequest(bundle=self._bundle, items=items))
        return list(map(read_canvas, reply.items))


class RemoteStage:
    def __init__(self, hop: Hop, bundle: str) -> None:
        self._hop, self._bundle, self._stub = hop, bundle, stubs.StageServiceStub(hop.channel)

    async def paint(self, canvases: Sequence[Canvas]) -> list[Canvas]:
        request = messages.AdvanceRequest(bundle=self._bundle, items=map(write_canvas, canvases))
        return list(map(read_canvas, (await self._hop.call(self._stub.Advance, request)).items))


class RemoteTagger:
    """With a `patience` in seconds, it gives up early enough for its caller to answer without it."""

    def __init__(self, hop: Hop, bundle: str, patience: float | None = None) -> None:
        self._hop, self._bundle, self._stub, self._patience = (
            hop,
            bundle,
            stubs.TaggerServiceStub(hop.channel),
            patience,
        )

    async def tag(self, pictures: Sequence[Image.Image], question: Question) -> list[Tags]:
        request = messages.DescribeRequest(
            bundle=self._bundle, items=map(write_decoded, pictures), question=wire.write_question(question)
        )
        seconds = self._patience and min(self._patience, 0.7 * time_left())
        return list(map(wire.read_tags, (await self._hop.call(self._stub.Describe, request, seconds)).items))

    async def embed(self, items: Sequence[Image.Image | str]) -> Floats:
        subjects = [
            messages.Subject(text=item) if isinstance(item, str) else messages.Subject(pixels=write_decoded(item))
            for item in items
        ]
        reply = await self._hop.call(self._stub.Project, messages.ProjectRequest(bundle=self._bundle, items=subjects))
        return wire.read_vectors(reply.items)
