"""Random changes to what the networks are shown."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Window:
    """A square in each picture of a batch."""

    corners: Tensor  # [n, 2]: top, left
    side: int

    @classmethod
    def random(cls, count: int, within: int, side: int) -> Self:
        """Often flush with an edge, which a uniform choice would hardly ever show."""
        room = within - side
        return cls(torch.randint(-room // 3, room + room // 3 + 1, (count, 2)).clamp(0, room), side)

    def of(self, pictures: Tensor) -> Tensor:
        corners = zip(pictures.permute(0, 2, 3, 1), self.corners.tolist(), strict=True)
        squares = [picture[top : top + self.side, left : left + self.side] for picture, (top, left) in corners]
        return torch.stack(squares).permute(0, 3, 1, 2)

    def doubled(self) -> "Window":
        return Window(2 * self.corners, 2 * self.side)

    def inner(self, within: int, side: int) -> "Window":
        """The middle of this window once doubled, moved up to any edge that is the picture's own."""
        slack = 2 * self.side - side
        middle = torch.where(self.corners == within - self.side, slack, slack // 2)
        return Window(torch.where(self.corners == 0, 0, middle), side)


def tint(*batches: Tensor, strength: float = 0.15) -> list[Tensor]:
    """Change brightness, saturation and contrast, alike for the pictures at one place in each batch."""
    brightness, saturation, contrast = strength * (2 * torch.rand(3, len(batches[0]), 1, 1, 1).to(batches[0]) - 1)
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
    counts = torch.tensor([0, 1, 1, 2, 2, 3, 4, 6, 10, 16, 32, 32]).to(mentions.device)
    kept = counts[torch.randint(len(counts), (len(mentions), 1))]
    weights, present = mentions.square().topk(min(32, mentions.shape[1]))
    drawn = present.gather(1, (weights / (1e-9 - torch.rand_like(weights).log())).argsort(descending=True))
    keeping = torch.arange(drawn.shape[1]).to(kept) < kept
    return mentions.sign() * torch.zeros_like(mentions).scatter(1, drawn, keeping.to(mentions))
