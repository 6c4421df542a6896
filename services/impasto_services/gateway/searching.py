"""HTTP routes that search the gateway's collection."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, unquote_to_bytes

from fastapi import APIRouter, Query, Response

from impasto.catalogue.index import FILE
from impasto.catalogue.search import Catalogue
from impasto.client import RemoteStudio
from impasto.errors import InputError
from impasto.files import fingerprint
from impasto.images import encoded, read_picture

THUMBNAIL = 320


def routes(studio: RemoteStudio, folder: Path | None) -> APIRouter:
    router = APIRouter()

    @lru_cache(maxsize=1)
    def load(root: Path, _version: str) -> Catalogue:
        return Catalogue(root, studio)

    def catalogue() -> Catalogue:
        """Loaded again whenever `impasto index` has changed it."""
        if folder is None:
            raise InputError("there is no collection to search: start the server with --collection FOLDER")
        return load(folder.resolve(), fingerprint(folder / FILE) if (folder / FILE).exists() else "")

    def indexed(picture: str) -> Path:
        name, pictures = os.fsdecode(unquote_to_bytes(picture)), catalogue()
        if name not in pictures or not (pictures.folder / name).resolve().is_relative_to(pictures.folder):
            raise InputError("the collection has no such picture")
        return pictures.folder / name

    @router.get("/v1/collection")
    def collection() -> dict[str, Any]:
        """How many pictures are indexed, and the themes and emotions that they can be searched by."""
        pictures = catalogue()
        return {"pictures": len(pictures), "themes": sorted(pictures.themes), "emotions": sorted(pictures.emotions)}

    @router.get("/v1/search")
    def search(
        text: str = "",
        theme: str = "",
        emotion: str = "",
        like: Annotated[str, Query(description="The id of a picture that an earlier search found.")] = "",
        limit: Annotated[int, Query(ge=1, le=200)] = 24,
    ) -> dict[str, Any]:
        """The pictures that fit best, best first."""
        pictures = catalogue()
        hits = pictures.search(text, theme=theme, emotion=emotion, like=indexed(like) if like else None, limit=limit)
        names = [os.fsencode(hit.path.relative_to(pictures.folder).as_posix()) for hit in hits]
        found = zip(names, hits, strict=True)
        return {
            "data": [
                {"id": quote(name), "path": name.decode(errors="replace"), "score": hit.score} for name, hit in found
            ]
        }

    @router.get("/v1/thumbnail", response_class=Response)
    def thumbnail(picture: Annotated[str, Query(alias="id")]) -> Response:
        """A small JPEG of a picture that a search found."""
        small = read_picture(indexed(picture))
        small.thumbnail((THUMBNAIL, THUMBNAIL))
        return Response(encoded(small, "JPEG", quality=85), media_type="image/jpeg")

    return router
