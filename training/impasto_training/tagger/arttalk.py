"""The two networks of "ArtTalk", with its resizing and augmentation."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageEnhance, ImageFilter
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Adam

from impasto.graphs import Floats
from impasto.images import Pixels, by_width
from impasto.pretrained import RESNET, VGG
from impasto_training.cache import PictureCache, batches
from impasto_training.devices import device, from_bytes, mixed_precision, to_tensor
from impasto_training.export import Port
from impasto_training.frozen import scaled, timm_network
from impasto_training.loop import Lesson
from impasto_training.optimizers import descend, find_gradients
from impasto_training.tagger.recipe import ArtTalkRecipe
from impasto_training.tagger.syllabus import Syllabus, draw

SIDE, CORNER = 224, 168
BACKBONES = {"resnet": (RESNET, 2048), "vgg": (VGG, 512)}
VGG_BLOCKS = ((1, 2), (2, 2), (4, 3), (8, 3), (8, 3))  # width as a multiple of the first, and depth

RESIZED = PictureCache("by-width", lambda pictures: np.stack([by_width(picture, SIDE) for picture in pictures]))


class ArtTalkTagger(nn.Module):
    def __init__(self, recipe: ArtTalkRecipe, syllabus: Syllabus) -> None:
        super().__init__()
        self.recipe, self.sizes = recipe, [len(labels.names) for labels in syllabus.kinds]
        model, width = BACKBONES[recipe.backbone]
        parts = dict(timm_network(model).named_children())
        self.backbone = parts.get("features") or nn.Sequential(*list(parts.values())[:-2])
        self.maps = PictureCache(f"arttalk-{recipe.backbone}", self._see)

        widths = [width] + [recipe.added_width] * (recipe.added_layers - 1)
        self.themes = nn.Sequential(*(_layer(*pair) for pair in pairwise(widths)), _output(widths[-1], self.sizes[0]))
        self.emotions, width = nn.Sequential(), 3
        for times, depth in VGG_BLOCKS:
            widths = [width] + [recipe.emotion_width * times] * depth
            self.emotions.extend([*(_layer(*pair) for pair in pairwise(widths)), nn.MaxPool2d(2)])
            width = widths[-1]
        self.emotions.append(_output(width, self.sizes[1]))
        self.to(memory_format=torch.channels_last)

    def forward(self, pixels: Tensor) -> list[Tensor]:
        pictures = from_bytes(pixels)
        logits = self.themes(self.backbone(scaled(pictures))), self.emotions(pictures)
        return [each.softmax(1)[:, :size] for each, size in zip(logits, self.sizes, strict=True)]

    def port(self) -> Port:
        return Port(self, {"pixels": torch.zeros(2, SIDE, SIDE, 3, dtype=torch.uint8)}, ["themes", "emotions"])

    def prepare(self, syllabus: Syllabus, folder: Path) -> None:
        """Theme pictures are not augmented and the backbone is not trained, so it need see each only once."""
        self.to(device()).maps.fill([syllabus.paths[row] for row in syllabus.themes.rows(range(syllabus.learned))])

    @torch.no_grad()
    def _see(self, pictures: Sequence[Image.Image]) -> Floats:
        with mixed_precision():
            return self.backbone.eval()(scaled(to_tensor(RESIZED.compute(pictures)))).half().cpu().numpy()


def _layer(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


def _output(inputs: int, labels: int) -> nn.Sequential:
    """A convolution and average pooling, in place of a fully connected layer."""
    return nn.Sequential(nn.Conv2d(inputs, max(1, labels), 1), nn.AdaptiveAvgPool2d(1), nn.Flatten())


def variant(pixels: Pixels, number: int) -> Pixels:
    """One of 17: the picture itself, or one of four corners, blurs, sharpenings or rotations."""
    picture, (kind, step) = Image.fromarray(pixels), divmod(number, 4)
    left, top = (SIDE - CORNER) * (step % 2), (SIDE - CORNER) * (step // 2)
    match kind:
        case 0:
            picture = picture.resize((SIDE, SIDE), box=(left, top, left + CORNER, top + CORNER))
        case 1:
            picture = picture.filter(ImageFilter.GaussianBlur(0.5 * (step + 1)))
        case 2:
            picture = ImageEnhance.Sharpness(picture).enhance(1 + 0.5 * (step + 1))
        case 3:
            picture = picture.rotate((45, 90, 180, 270)[step], Image.Resampling.BILINEAR)
    return np.asarray(picture)


class ArtTalkLesson(Lesson):
    result: ArtTalkTagger

    def __init__(self, tagger: ArtTalkTagger, syllabus: Syllabus) -> None:
        self.result, self.syllabus = tagger, syllabus
        self.rows = [labels.rows(range(syllabus.learned)) for labels in syllabus.kinds]
        self.optimizer = Adam([*tagger.themes.parameters(), *tagger.emotions.parameters()], tagger.recipe.rate)
        self.parts = {"themes": tagger.themes, "emotions": tagger.emotions, "optimizer": self.optimizer}

    def step(self, number: int, progress: float) -> dict[str, float]:
        tagger, paths, losses = self.result, self.syllabus.paths, {}
        with mixed_precision():
            if rows := self.rows[0] and draw(self.rows[0], tagger.recipe.theme_batch):
                maps = torch.from_numpy(tagger.maps.load([paths[row] for row in rows])).to(device(), torch.float32)
                losses["themes"] = functional.cross_entropy(
                    tagger.themes.train()(maps), self.syllabus.themes.shares(rows).to(maps)
                )
            if rows := self.rows[1] and draw(self.rows[1], tagger.recipe.schedule.batch):
                variants = map(variant, RESIZED.load([paths[row] for row in rows]), draw(range(17), len(rows)))
                logits = tagger.emotions.train()(to_tensor(np.stack(list(variants))))
                losses["emotions"] = functional.cross_entropy(logits, self.syllabus.emotions.shares(rows).to(device()))
        find_gradients(torch.stack(list(losses.values())).sum(), [self.optimizer])
        descend([self.optimizer], 1 - progress)
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def validate(self) -> float:
        held_out = batches(self.syllabus.paths[self.syllabus.learned :], "validation")
        with mixed_precision():
            scores = [self.result.eval()(torch.from_numpy(RESIZED.load(batch)).to(device())) for batch in held_out]
        return self.syllabus.error([torch.cat(kind) for kind in zip(*scores, strict=True)])
