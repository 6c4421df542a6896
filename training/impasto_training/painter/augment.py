"""Random changes to what the networks are shown."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

from impasto_training.devices import constant, device


@dataclass(frozen=True)
class Window:
    """A square in each picture of a batch."""

    corners: Tensor  # [n, 2]: top, left
    side: int

    @classmethod
    def random(cls, count: int, within: int, side: int) -> Self:
        """Often flush with an edge, which a uniform choice would hardly ever show."""
        room = within - side
        return cls(torch.randint(-room // 3, room + room // 3 + 1, (count, 2), device=device()).clamp(0, room), side)

    def of(self, pictures: Tensor) -> Tensor:
        rows, columns = self.corners.T[..., None] + torch.arange(self.side, device=pictures.device)
        places = (rows[:, :, None] * pictures.shape[-1] + columns[:, None]).flatten(1)
        pixels = pictures.permute(0, 2, 3, 1).flatten(1, 2).gather(1, places[..., None].expand(-1, -1, 3))
        return pixels.unflatten(1, (self.side, self.side)).permute(0, 3, 1, 2)

    def doubled(self) -> "Window":
        return Window(2 * self.corners, 2 * self.side)

    def inner(self, within: int, side: int) -> "Window":
        """The middle of this window once doubled, moved up to any edge that is the picture's own."""
        slack = 2 * self.side - side
        middle = torch.where(self.corners == within - self.side, slack, slack // 2)
        return Window(torch.where(self.corners == 0, 0, middle), side)


def glimpse(*batches: Tensor, side: int, least: float = 0.7) -> list[Tensor]:
    """A part of any size, alike for the pictures at one place in each batch, so no fixed pattern can fool a judge."""
    chance = torch.rand(3, len(batches[0]), 1, device=batches[0].device)
    size = least + (1 - least) * chance[0]
    along = torch.linspace(1 / side - 1, 1 - 1 / side, side, device=chance.device)
    across, down = along * size + (1 - size) * (2 * chance[1:] - 1)
    grid = torch.stack(torch.broadcast_tensors(across[:, None], down[:, :, None]), dim=3)
    return [functional.grid_sample(each.float(), grid, padding_mode="border", align_corners=False) for each in batches]


def tint(*batches: Tensor, strength: float = 0.15) -> list[Tensor]:
    """Change brightness, saturation and contrast, alike for the pictures at one place in each batch."""
    chance = torch.rand(3, len(batches[0]), 1, 1, 1, device=batches[0].device)
    brightness, saturation, contrast = strength * (2 * chance - 1)
    tinted = []
    for pictures in batches:
        grey = pictures.mean(1, keepdim=True)
        tinted.append(
            pictures * ((1 + saturation) * (1 + contrast)) + (brightness - grey * saturation * (1 + contrast))
        )
    return tinted


def random_words(mentions: Tensor) -> Tensor:
    """Users type two words where a painting has twenty: keep none, a few, or most of each bag.

    A word that the title, a tag and a label agree on is the subject, and is kept far more often than a stray tag.
    """
    counts = constant((0, 1, 1, 2, 2, 3, 4, 6, 10, 16, 32, 32), mentions.device)
    kept = counts[torch.randint(len(counts), (len(mentions), 1), device=mentions.device)]
    weights, present = mentions.square().topk(min(32, mentions.shape[1]))
    drawn = present.gather(1, (weights / (1e-9 - torch.rand_like(weights).log())).argsort(descending=True))
    keeping = torch.arange(drawn.shape[1], device=mentions.device) < kept
    return mentions.sign() * torch.zeros_like(mentions).scatter(1, drawn, keeping.to(mentions))
