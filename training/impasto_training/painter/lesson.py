"""What the painter's methods share: how a chain is scored and shown while it learns."""

from collections.abc import Sequence

import numpy as np
import torch
from PIL import Image

from impasto.images import Pixels
from impasto_training.cache import BATCH
from impasto_training.evaluation.judges import INCEPTION
from impasto_training.evaluation.measures import frechet_distance
from impasto_training.evaluation.sheets import sheet_of
from impasto_training.loop import Lesson
from impasto_training.painter.chain import Chain
from impasto_training.painter.material import Material


class PainterLesson(Lesson):
    result: Chain

    def __init__(self, result: Chain, material: Material) -> None:
        self.result, self.material = result, material

    def validate(self) -> float:
        """FID against the held-out pictures. It is higher than FID-2k, since they are fewer."""
        bags, painted = self.material.validation.bags, []
        torch.manual_seed(0)
        for start in range(0, len(bags), BATCH):
            paintings = self._paint(bags[start : start + BATCH])[-1]
            painted.append(INCEPTION.compute([Image.fromarray(painting) for painting in paintings]))
        return frechet_distance(np.concatenate(painted), INCEPTION.load(self.material.validation.paths))

    def sample_sheet(self) -> Image.Image:
        """A row for each stage, a column for each of a few held-out keyword lists."""
        torch.manual_seed(0)
        return sheet_of(self._paint(self.material.validation.bags[:6]))

    @torch.no_grad()
    def _paint(self, bags: Sequence[Sequence[int]]) -> list[Pixels]:
        return [pictures.cpu().numpy() for pictures in self.result.eval()(self.material.worded(bags))]
