"""HTTP routes that paint: OpenAI's images API, and the stream that the studio shows."""

import json
import time
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from impasto.client import RemoteStudio
from impasto.errors import ImpastoError
from impasto.painting import Order, Painting, random_seed


class Generation(BaseModel):
    prompt: str = Field(description="Keywords or a sentence: up to 64 keywords and 2,000 characters.")
    n: int | None = Field(None, description="How many paintings, up to 64.")
    size: Literal["256x256", "auto"] | None = None
    response_format: Literal["b64_json"] | None = Field(None, description="Nothing is stored, so there is no URL.")
    output_format: Literal["png"] | None = None
    background: Literal["opaque", "auto"] | None = None
    stream: Literal[False] | None = Field(None, description="To stream, use /v1/paintings.")
    seed: int | None = Field(None, description="Painting k gets this seed plus k. Random if absent.")
    emotion: str = Field("", description="One of those that /v1/words lists.")
    variety: float = Field(1, description="From 0, the most typical painting, to 1.5.")
    best_of: int = Field(1, description="Draft this many for each painting, and finish the best fit.")
    tags: bool = Field(False, description="Whether to tag each painting.")

    def order(self) -> Order:
        seed, count = random_seed() if self.seed is None else self.seed, 1 if self.n is None else self.n
        return Order((self.prompt,), seed, count, self.emotion, self.variety, self.best_of, self.tags)


def routes(studio: RemoteStudio) -> APIRouter:
    router = APIRouter()

    @router.post("/v1/images/generations")
    def generate(request: Generation) -> dict[str, Any]:
        """Paint, as OpenAI's images API does. `model`, `quality`, `style` and `user` are accepted and unused."""
        paintings = studio.fulfil(request.order())
        return {
            "created": int(time.time()),
            "size": "256x256",
            "output_format": "png",
            "data": list(map(_described, paintings)),
        }

    @router.post("/v1/paintings")
    def paint_in_stages(request: Generation) -> StreamingResponse:
        """Paint, with a line of JSON for each 64, 128 and 256 px picture as it appears, and then for its tags."""
        steps = studio.stream(request.order())
        first = next(steps)  # so that bad input gets an error status
        return StreamingResponse(_lines(chain([first], steps)), media_type="application/x-ndjson")

    @router.get("/v1/words")
    def words() -> dict[str, list[str]]:
        """The painter's vocabulary, commonest first, and its emotions."""
        return {"vocabulary": studio.vocabulary(), "emotions": studio.emotions()}

    return router


def _described(painting: Painting) -> dict[str, Any]:
    return {
        "b64_json": b64encode(painting.png).decode(),
        "revised_prompt": ", ".join(match.word for match in painting.words if match.word),
        "seed": str(painting.seed),  # JavaScript cannot hold 63 bits in a number
        "size": painting.size,
        "bundle": painting.bundle,
        "words": list(map(asdict, painting.words)),
        "tags": painting.tags and painting.tags.to_json(),
        "tags_missing": painting.tags_missing,
    }


def _lines(steps: Iterator[Painting]) -> Iterator[str]:
    try:
        for painting in steps:
            yield json.dumps(_described(painting)) + "\n"
    except ImpastoError as error:
        yield json.dumps({"error": {"message": str(error)}}) + "\n"
