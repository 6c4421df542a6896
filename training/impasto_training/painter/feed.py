"""Draws the default method's batches. Each depends on its step's number alone, so it can be read ahead."""

from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from impasto_training.devices import rank
from impasto_training.painter.codes import CODES
from impasto_training.painter.material import Material
from impasto_training.painter.recipe import AnchoredRecipe
from impasto_training.painter.vectors import mentions


class Batch(NamedTuple):
    canvases: Tensor  # bytes [n, side, side, 3]
    mirrored: Tensor  # whether a picture's code is that of its mirror image
    codes: Tensor  # the pictures', then those for the prior
    mentions: Tensor  # likewise


class Feed:
    def __init__(self, recipe: AnchoredRecipe, material: Material, folder: Path) -> None:
        self._recipe, self._material, self._codes = recipe, material, np.load(folder / CODES, mmap_mode="r")
        self._bags = [*material.train.bags, *material.train.bags, *([word] for word in material.inherited)]
        self.batch = lru_cache(1)(self._draw)

    def _draw(self, number: int) -> Batch:
        recipe, count = self._recipe, len(self._material.train.paths)
        chance = np.random.default_rng([recipe.schedule.seed, rank(), number])
        shown = chance.integers(2 * count, size=recipe.schedule.batch)
        rows = np.append(shown, chance.integers(len(self._codes), size=recipe.prior_batch * recipe.prior_updates))
        return Batch(
            torch.from_numpy(self._material.train.canvases((shown % count).tolist())),
            torch.from_numpy(shown >= count),
            torch.from_numpy(self._codes[rows].astype(np.float32)),
            mentions([self._bags[row] for row in rows], len(self._material.words)),
        )
