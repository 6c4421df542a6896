"""A painter's four networks, whichever method made them."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from impasto.painter import GRAPHS
from impasto.painting import SIDES
from impasto_training.devices import as_bytes, from_bytes
from impasto_training.export import Port


class Chain(nn.Module):
    """embedding(words, noise) -> condition; stage 1 (condition, noise); the others (picture, condition, noise)."""

    def __init__(self, embedding: nn.Module, stages: Sequence[nn.Module], embedding_noise: int) -> None:
        super().__init__()
        self.embedding, self.stages, self.embedding_noise = embedding, nn.ModuleList(stages), embedding_noise
        self.to(memory_format=torch.channels_last)

    def forward(self, words: Tensor) -> list[Tensor]:
        """words [n, vocabulary] of 0 and 1 -> each stage's pictures, as bytes [n, side, side, 3]."""
        condition, pictures = self.condition(words), list[Tensor]()
        for number, side in enumerate(SIDES):
            pictures.append(self._stage(number, condition, grain(condition, side), *pictures[-1:]))
        return pictures

    def condition(self, words: Tensor) -> Tensor:
        return self.embedding(words, torch.randn(len(words), self.embedding_noise, device=words.device))

    def ports(self, vocabulary: int) -> dict[str, Port]:
        """The graphs that `impasto.painter` runs."""
        words = torch.ones(2, vocabulary)
        condition = self.eval().condition(words).detach()
        ports = [Port(self.embedding, {"words": words, "noise": torch.randn(2, self.embedding_noise)}, ["condition"])]
        for number, side in enumerate(SIDES):
            earlier = {"pixels": torch.zeros(2, side // 2, side // 2, 3, dtype=torch.uint8)} if number else {}
            inputs = {"condition": condition, "noise": grain(condition, side)} | earlier
            ports.append(Port(partial(self._stage, number), inputs, ["painted"]))
        return dict(zip(GRAPHS, ports, strict=True))

    def _stage(self, number: int, condition: Tensor, noise: Tensor, *earlier: Tensor) -> Tensor:
        return as_bytes(self.stages[number](*map(from_bytes, earlier), condition, noise))


def grain(condition: Tensor, side: int) -> Tensor:
    """The noise for one stage."""
    return torch.randn(len(condition), 1, side, side, device=condition.device)
