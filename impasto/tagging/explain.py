"""Which parts of a picture a score rests on, found by hiding them in turn."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from PIL import Image, ImageOps, ImageStat

from impasto.graphs import Floats
from impasto.tagging.tags import HeatMap

GRID, WINDOW = 6, 2  # a window of 2 x 2 cells is hidden in each of 25 places


def explain(picture: Image.Image, scores: Callable[[Sequence[Image.Image]], Sequence[Floats]]) -> list[Floats]:
    """For each array of probabilities [n, labels] that `scores` gives, maps [labels, 6, 6] that peak at 1."""
    masks = np.zeros(((GRID - WINDOW + 1) ** 2, GRID, GRID), np.float32)
    for mask, (row, column) in zip(masks, product(range(GRID - WINDOW + 1), repeat=2), strict=True):
        mask[row : row + WINDOW, column : column + WINDOW] = 1
    maps = []
    for probabilities in scores([picture, *(hide(picture, mask) for mask in masks)]):
        odds = np.log(probabilities + 1e-6) - np.log(1 + 1e-6 - probabilities)  # a score near 1 barely moves
        loss = np.einsum("ml,mrc->lrc", odds[0] - odds[1:], masks) / masks.sum(0)
        # A grey patch anywhere moves some scores all one way, so each cell is judged against the others.
        heat = loss - loss.min((1, 2), keepdims=True)
        maps.append(heat / heat.max((1, 2), keepdims=True, initial=1e-6))
    return maps


def hide(picture: Image.Image, cells: Floats) -> Image.Image:
    """The picture, with the cells marked 1 painted over in its mean colour."""
    cover = Image.new("RGB", picture.size, tuple(map(round, ImageStat.Stat(picture).mean)))
    return Image.composite(cover, picture, _stretched(cells, picture, Image.Resampling.NEAREST))


def overlay(picture: Image.Image, heat_map: HeatMap) -> Image.Image:
    """What mattered glows; the rest turns dark and grey."""
    heat = _stretched(heat_map.cells, picture, Image.Resampling.BICUBIC)
    glow = Image.blend(picture, ImageOps.colorize(heat, "darkred", "yellow", mid="red"), 0.35)
    return Image.composite(glow, picture.convert("L").point(lambda value: value * 0.45).convert("RGB"), heat)


def _stretched(cells: Floats, picture: Image.Image, resampling: Image.Resampling) -> Image.Image:
    return Image.fromarray((cells * 255).astype(np.uint8)).resize(picture.size, resampling)
