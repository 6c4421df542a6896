"""A studio whose models run behind an orchestrator."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import grpc
from PIL import Image

from impasto.graphs import Floats
from impasto.images import encoded, read_picture
from impasto.keywords import Match
from impasto.painting import Order, Painting
from impasto.pipeline import BATCH
from impasto.rpc import channels, wire
from impasto.rpc.status import error_of
from impasto.studio import Studio
from impasto.tagging.tags import Question, Tags
from impasto.v1 import orchestrator_pb2 as messages
from impasto.v1.orchestrator_pb2_grpc import OrchestratorServiceStub


class RemoteStudio(Studio):
    def __init__(self, address: str, api_key: str | None, tls: bool, ca: Path | str | None, timeout: float) -> None:
        target, options = channels.target(address), channels.options(channels.OPEN)
        self._channel = (
            grpc.secure_channel(target, channels.trusting(ca), options)
            if tls or ca
            else grpc.insecure_channel(target, options)
        )
        self._address, self._stub = address, OrchestratorServiceStub(self._channel)
        self._each_call: dict[str, Any] = {"timeout": timeout, "metadata": channels.credentials(api_key)}

    def close(self) -> None:
        self._channel.close()

    def vocabulary(self) -> list[str]:
        return list(self._call("Words", messages.WordsRequest()).vocabulary)

    def emotions(self) -> list[str]:
        return list(self._call("Words", messages.WordsRequest(keywords=[""])).emotions)

    def tagger_id(self) -> str:
        return str(self._call("Words", messages.WordsRequest(keywords=[""])).tagger)

    def embed(self, items: Sequence[Image.Image | str]) -> Floats:
        vectors = []
        for batch in (items[start : start + BATCH] for start in range(0, len(items), BATCH)):
            request = messages.EmbedRequest(
                pictures=[_uploadable(read_picture(item)) for item in batch if not isinstance(item, str)],
                texts=wire.encodable([item for item in batch if isinstance(item, str)]),
            )
            reply = self._call("Embed", request)
            pictures, texts = iter(reply.pictures), iter(reply.texts)
            vectors += [next(texts if isinstance(item, str) else pictures) for item in batch]
        return wire.read_vectors(vectors)

    def fulfil(self, order: Order) -> list[Painting]:
        reply = self._call("Paint", messages.PaintRequest(**wire.order_fields(order), stages=order.stages))
        return [wire.read_painting(each, reply.bundle, wire.read_matches(reply.words)) for each in reply.paintings]

    def stream(self, order: Order) -> Iterator[Painting]:
        """What PaintStream sends. Closing the iterator cancels the call."""
        replies = self._stub.PaintStream(messages.PaintStreamRequest(**wire.order_fields(order)), **self._each_call)
        try:
            with self._explained():
                for reply in replies:
                    yield wire.read_painting(reply.painting, reply.bundle, wire.read_matches(reply.words))
        finally:
            replies.cancel()

    def _words(self, keywords: tuple[str, ...]) -> list[Match]:
        return list(
            wire.read_matches(self._call("Words", messages.WordsRequest(keywords=wire.encodable(keywords))).words)
        )

    def _tag(self, pictures: Sequence[Image.Image], question: Question) -> list[Tags]:
        request = messages.TagRequest(pictures=map(_uploadable, pictures), question=wire.write_question(question))
        return [wire.read_tags(result.tags) for result in self._call("Tag", request).results]

    def _call(self, method: str, request: object) -> Any:
        with self._explained():
            return getattr(self._stub, method)(request, **self._each_call)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            unanswered = error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED)
            prefix = f"no answer from {self._address}: " if unanswered else ""
            raise error_of(error.code(), f"{prefix}{error.details()}") from None


def _uploadable(picture: Image.Image) -> bytes:
    """The picture is already shrunk. Sent without loss, it gets the same tags as it would here."""
    return encoded(picture, "BMP")
