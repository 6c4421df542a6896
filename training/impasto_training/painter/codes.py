"""Gives every training picture, and its mirror image, the code that anchors it."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from impasto_training.cache import CANVASES, batches
from impasto_training.devices import mixed_precision, to_tensor
from impasto_training.frozen import FrozenFeatures
from impasto_training.painter.chain import Chain
from impasto_training.painter.material import Material
from impasto_training.painter.sketch import Sketch, survey

CODES = "codes.npy"
FITTED_ON = 3000  # pictures at most, which bounds the memory


@torch.no_grad()
def write_codes(chain: Chain, material: Material, folder: Path, fit: bool) -> None:
    """Rows: the pictures, their mirror images, then what the parent paints for each inherited word."""
    paths, sketch = material.train.paths, chain.stages[0].sketch
    assert isinstance(sketch, Sketch)
    features = FrozenFeatures().to(sketch.basis.device)

    def surveys(batch: Sequence[Path]) -> Tensor:
        pictures = functional.avg_pool2d(to_tensor(CANVASES.load(batch)), 2)
        with mixed_precision():
            return survey(torch.cat([pictures, pictures.flip(3)]), features).half()

    if fit:
        sketch.fit([surveys(batch) for batch in batches(paths[:FITTED_ON], "sketches")])
    shape = (2 * len(paths) + len(material.inherited), len(sketch.basis))
    codes, start = np.lib.format.open_memmap(folder / CODES, "w+", np.float16, shape), 0
    for batch in batches(paths, "codes"):
        for half, encoded in enumerate(sketch.encode(surveys(batch).float()).chunk(2)):
            codes[half * len(paths) + start :][: len(batch)] = encoded.cpu().numpy()
        start += len(batch)
    for start in range(0, len(material.inherited), 256):
        words = material.worded([[word] for word in material.inherited[start : start + 256]])
        remembered = chain.eval().condition(words)[:, : len(sketch.basis)]
        codes[2 * len(paths) + start :][: len(words)] = remembered.cpu().numpy()
    codes.flush()
