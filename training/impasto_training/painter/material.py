"""What a painter learns from: each picture's canvas and words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel
from torch import Tensor

from impasto.images import Pixels
from impasto_training.cache import CANVASES
from impasto_training.devices import device
from impasto_training.painter.vectors import mentions


@dataclass
class Examples:
    paths: list[Path]
    bags: list[list[int]]  # each picture's words, by their place in the vocabulary, once for each mention

    def canvases(self, rows: Sequence[int]) -> Pixels:
        return CANVASES.load([self.paths[row] for row in rows])


class Material(BaseModel):
    words: list[str]
    meanings: dict[str, str]
    emotions: list[str] = []
    inherited: list[int]  # the words of a parent that this collection lacks
    train: Examples
    validation: Examples

    def worded(self, bags: Sequence[Sequence[int]]) -> Tensor:
        return mentions(bags, len(self.words)).sign().to(device())
