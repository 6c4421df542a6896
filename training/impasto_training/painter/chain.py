"""A painter's four networks, whichever method made them."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

SIDES = (64, 128, 256)


class Chain(nn.Module):
    """embedding(words, noise) -> condition; stage 1 (condition, noise); the others (picture, condition, noise)."""

    def __init__(self, embedding: nn.Module, stages: Sequence[nn.Module], embedding_noise: int) -> None:
        super().__init__()
        self.embedding, self.stages, self.embedding_noise = embedding, nn.ModuleList(stages), embedding_noise
        self.to(memory_format=torch.channels_last)

    def forward(self, words: Tensor) -> list[Tensor]:
        """words [n, vocabulary] of 0 and 1 -> the pictures of all three stages."""
        condition = self.embedding(words, torch.randn(len(words), self.embedding_noise, device=words.device))
        pictures = [self.stages[0](condition, grain(condition, SIDES[0]))]
        for stage, side in zip(self.stages[1:], SIDES[1:], strict=True):
            pictures.append(stage(pictures[-1].clamp(-1, 1), condition, grain(condition, side)))
        return pictures


def grain(condition: Tensor, side: int) -> Tensor:
    """The noise for one stage."""
    return torch.randn(len(condition), 1, side, side, device=condition.device)
