"""The HTTP route that tags uploads."""

from base64 import b64encode
from threading import Semaphore
from typing import Annotated, Any

from fastapi import APIRouter, File, Form, UploadFile
from PIL import Image

from impasto import limits
from impasto.client import RemoteStudio
from impasto.cores import core_count
from impasto.errors import InputError
from impasto.images import encoded, try_reading
from impasto.tagging.explain import overlay
from impasto.tagging.tags import THRESHOLD, Tags


def routes(studio: RemoteStudio) -> APIRouter:
    router, decoding = APIRouter(), Semaphore(core_count())  # few at once, since one scan can take a gigabyte

    @router.post("/v1/tags")
    def tag(
        file: Annotated[list[UploadFile], File(description="Up to 64 pictures of up to 32 MiB each.")],
        labels: Annotated[str, Form(description="Your own labels, separated by commas.")] = "",
        threshold: Annotated[float, Form(description="Themes that score less are left out.")] = THRESHOLD,
        explain: Annotated[bool, Form(description="Whether to add heat maps, as base64 JPEG.")] = False,
    ) -> dict[str, Any]:
        """Tag pictures. One that cannot be read gets an `error`; the call fails only if all do."""
        limits.require_at_most(limits.PICTURES, len(file), "pictures a request")
        limits.require_upload(max(upload.size or 0 for upload in file))
        with decoding:
            pictures = [try_reading(upload.file.read()) for upload in file]
        readable = [each for each in pictures if isinstance(each, Image.Image)]
        if not readable:
            raise InputError(f"{file[0].filename}: {pictures[0]}")
        answers = iter(studio.tag(readable, threshold=threshold, labels=labels, explain=explain))
        results = [
            _described(each, next(answers)) if isinstance(each, Image.Image) else {"error": str(each)}
            for each in pictures
        ]
        return {"data": [{"path": upload.filename} | result for upload, result in zip(file, results, strict=True)]}

    return router


def _described(picture: Image.Image, tags: Tags | InputError) -> dict[str, Any]:
    if isinstance(tags, InputError):
        return {"error": str(tags)}
    maps = {
        kind: b64encode(encoded(overlay(picture, heat), "JPEG")).decode() for kind, heat in tags.heat_maps().items()
    }
    return tags.to_json() | ({"heat_maps": maps} if maps else {})
