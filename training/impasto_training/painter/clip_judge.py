"""CLIP's verdict on stage 2: is it a painting, is it like the real one, and does it show its keywords?"""

import torch
from torch import Tensor
from torch.nn import functional

from impasto_training.clip import ClipFeatures, read_words
from impasto_training.devices import device, mixed_precision, to_tensor
from impasto_training.painter.augment import Window, random_words, tint
from impasto_training.painter.critics import clip_critic, contest
from impasto_training.painter.losses import gist_distance, subject_distance, wording_loss
from impasto_training.painter.material import Material

WINDOWS = (80, 125)  # it sees a part of any size between these, so that no fixed pattern can fool it
SUBJECT_WEIGHT, GIST_WEIGHT = 24, 16
USUAL_PICTURES = 64
RIVAL_PROMPTS = 256


class ClipJudge:
    """Embeddings count by how they differ from the usual one. Taken whole, the dullest is the nearest to all."""

    def __init__(self, material: Material, code: int) -> None:
        self.material, self.features, self.critic = material, ClipFeatures().to(device()), clip_critic(code)
        self.words = read_words(material.words).to(device())
        rows = range(0, len(material.train.paths), max(1, len(material.train.paths) // USUAL_PICTURES))
        pictures = functional.avg_pool2d(to_tensor(material.train.canvases(rows)), 2)
        with mixed_precision():
            self.usual = self.features(pictures)[-1].float().mean(0)

    def __call__(self, painted: Tensor, real: Tensor, code: Tensor, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The critic's loss, then the generators' for the picture and for the words."""
        window = Window.random(len(code), 128, int(torch.randint(*WINDOWS, ())))
        painted_maps, real_maps = map(self.features, tint(window.of(painted).float().clamp(-1.1, 1.1), window.of(real)))
        for_critic, for_generators = contest(self.critic, painted_maps, real_maps, code)
        *cells, embeddings = zip(painted_maps, real_maps, strict=True)
        painted, real = (embedding - self.usual for embedding in embeddings)
        subject = sum(subject_distance(*pair) for pair in cells) / len(cells)
        for_picture = for_generators + SUBJECT_WEIGHT * subject + GIST_WEIGHT * gist_distance(painted, real)
        prompts = torch.cat([words, self._rivals()]) @ self.words
        return for_critic, for_picture, wording_loss(painted.flatten(1), prompts)

    def _rivals(self) -> Tensor:
        bags = self.material.train.bags
        return random_words(self.material.mentions([bags[row] for row in torch.randint(len(bags), (RIVAL_PROMPTS,))]))
