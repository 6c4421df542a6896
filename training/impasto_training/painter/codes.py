"""Gives every training picture, and its mirror image, the code that anchors it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from impasto_training.cache import CANVASES, batches
from impasto_training.devices import device, mixed_precision, to_tensor
from impasto_training.frozen import FrozenFeatures
from impasto_training.painter.chain import Chain
from impasto_training.painter.material import Material
from impasto_training.painter.networks import Drafter
from impasto_training.painter.sketch import Sketch, Theme, survey
from impasto_training.vision import SIDE, Vision, clip_vision

View: TypeAlias = Callable[[Tensor], Tensor]

CODES = "codes.npy"
FITTED_ON = 3000  # pictures at most, which bounds the memory


@torch.no_grad()
def write_codes(chain: Chain, material: Material, folder: Path, fit: bool) -> None:
    """Rows: the pictures, their mirror images, then what the parent paints for each inherited word."""
    paths, drafter = material.train.paths, chain.stages[0]
    assert isinstance(drafter, Drafter)
    parts: dict[Sketch | Theme, View] = {drafter.sketch: partial(_survey, FrozenFeatures().to(device()))}
    if len(drafter.theme.basis):
        parts[drafter.theme] = partial(_embed, clip_vision())

    for part, view in parts.items() if fit else ():
        part.fit([_see(view, _with_mirrors(batch)) for batch in batches(paths[:FITTED_ON], "components")])
    shape = (2 * len(paths) + len(material.inherited), chain.embedding_noise)
    codes, start = np.lib.format.open_memmap(folder / CODES, "w+", np.float16, shape), 0
    for batch in batches(paths, "codes"):
        pictures = _with_mirrors(batch)
        both = torch.cat([part.encode(_see(view, pictures).float()) for part, view in parts.items()], dim=1)
        for half, encoded in enumerate(both.chunk(2)):
            codes[half * len(paths) + start :][: len(batch)] = encoded.cpu().numpy()
        start += len(batch)
    for start in range(0, len(material.inherited), 256):
        words = material.worded([[word] for word in material.inherited[start : start + 256]])
        remembered = chain.eval().condition(words)[:, : chain.embedding_noise]
        codes[2 * len(paths) + start :][: len(words)] = remembered.cpu().numpy()
    codes.flush()


def _with_mirrors(paths: Sequence[Path]) -> Tensor:
    pictures = to_tensor(CANVASES.load(paths))
    return torch.cat([pictures, pictures.flip(3)])


def _see(view: View, pictures: Tensor) -> Tensor:
    with mixed_precision():
        return view(pictures).half()


def _survey(features: FrozenFeatures, pictures: Tensor) -> Tensor:
    return survey(functional.avg_pool2d(pictures, 2), features)


def _embed(clip: Vision, pictures: Tensor) -> Tensor:
    return functional.normalize(clip(functional.interpolate(pictures, SIDE, mode="bilinear"))[-1].flatten(1))
