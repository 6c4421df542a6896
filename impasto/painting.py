"""What is asked of the pipeline, what passes along it, and what comes out."""

import io
import math
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from impasto import limits
from impasto.errors import InputError
from impasto.files import write_new
from impasto.graphs import Floats
from impasto.images import Pixels
from impasto.keywords import Match
from impasto.tagging.tags import Tags

SIDES = (64, 128, 256)


@dataclass(frozen=True)
class Order:
    """A request for paintings. Painting k has the seed `seed + k`."""

    keywords: tuple[str, ...]
    seed: int
    count: int = 1
    emotion: str = ""
    variety: float = 1
    best_of: int = 1
    tags: bool = False
    stages: bool = False

    def __post_init__(self) -> None:
        if self.count < 1 or self.best_of < 1:
            raise InputError("the number of paintings, and best-of, must be at least 1")
        limits.require_at_most(limits.PAINTINGS, self.count, "paintings a request")
        limits.require_at_most(limits.DRAFTS, self.count * self.best_of, "drafts (paintings times best-of)")
        if not 0 <= self.seed <= limits.SEED - self.count + 1:
            raise InputError(f"every seed must be from 0 to {limits.SEED}")
        if not (math.isfinite(self.variety) and 0 <= self.variety <= limits.VARIETY):
            raise InputError(f"variety must be from 0 to {limits.VARIETY}")


def random_seed() -> int:
    return secrets.randbelow(10**9)


@dataclass(frozen=True)
class Brief:
    """What the embedder needs for one painting."""

    words: tuple[str, ...]
    seed: int
    variety: float = 1


@dataclass(frozen=True)
class Canvas:
    """A painting on its way. It has no pixels before stage 1."""

    seed: int
    condition: Floats
    pixels: Pixels | None = None

    def picture(self) -> Image.Image:
        return Image.fromarray(np.asarray(self.pixels))


@dataclass(frozen=True)
class Painting:
    png: bytes
    size: int
    seed: int
    bundle: str
    words: tuple[Match, ...]  # how the keywords were understood
    tags: Tags | None = None
    tags_missing: str = ""  # why, if tags were asked for and could not be had
    stages: tuple["Painting", ...] = ()  # at 64 and 128 px, if asked for

    @property
    def image(self) -> Image.Image:
        return Image.open(io.BytesIO(self.png))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the PNG. If another picture has the name, a number is added. Returns the path used."""
        return write_new(Path(path), self.png)

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return f"<Painting of {', '.join(match.word for match in self.words if match.word)}, seed {self.seed}>"
