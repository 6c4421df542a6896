"""The networks of "Words as Art Materials". The comments give channels at the published widths."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from impasto_training.painter.chain import Chain
from impasto_training.painter.recipe import PaperNetworks
from impasto_training.painter.vectors import WORD2VEC


def paper_chain(networks: PaperNetworks, vectors: Tensor) -> Chain:
    width, dropout = networks.generator_width, networks.generator_dropout
    stages = [
        Generator((networks.words + 1) * WORD2VEC, width, networks.residual_blocks, dropout),
        UNet([width * times for times in (1, 2, 4, 4)], dropout),
        UNet([width * times for times in (1, 2, 4, 4, 4)], dropout),
    ]
    return Chain(WordRows(vectors, networks.words), stages, embedding_noise=len(vectors) + WORD2VEC)


def paper_critics(networks: PaperNetworks) -> nn.ModuleList:
    shapes = ((1, 2, 2, 4), (1, 2, 4, 4, 8), (1, 2, 4, 4, 8, 8))
    conditions = ((networks.words + 1) * WORD2VEC, 0, 0)
    return nn.ModuleList(
        Critic([width * times for times in shape], condition, networks.critic_dropout)
        for width, shape, condition in zip(networks.critic_widths, shapes, conditions, strict=True)
    )


class WordRows(nn.Module):
    """Six word vectors and a row of noise. A long list is sampled down; a short one is padded with near words."""

    vectors: Tensor

    def __init__(self, vectors: Tensor, rows: int) -> None:
        super().__init__()
        self.rows, self.size = rows, len(vectors)
        self.register_buffer("vectors", vectors)

    def forward(self, words: Tensor, noise: Tensor) -> Tensor:
        chance, last_row = noise[:, : self.size], noise[:, self.size :]
        nearness = words @ self.vectors @ self.vectors.T / words.sum(1, keepdim=True)
        chosen = torch.where(words > 0, 100 + chance, nearness + 0.02 * chance).topk(min(self.rows, self.size)).indices
        rows = self.vectors[chosen[:, [row % self.size for row in range(self.rows)]]]
        scaled = (rows - self.vectors.min()) / (self.vectors.max() - self.vectors.min())
        return torch.cat([scaled.flatten(1), last_row], dim=1)


def _layer(convolution: nn.Conv2d | nn.ConvTranspose2d, dropout: float, normalised: bool = True) -> nn.Sequential:
    norm = nn.BatchNorm2d(convolution.out_channels) if normalised else nn.Identity()
    return nn.Sequential(spectral_norm(convolution), norm, nn.LeakyReLU(0.2), nn.Dropout(dropout))


def _level(width: int, dropout: float) -> nn.Sequential:
    return _layer(nn.Conv2d(width, width, 3, padding=1), dropout)


def _up(inputs: int, outputs: int, dropout: float) -> nn.Sequential:
    return _layer(nn.ConvTranspose2d(inputs, outputs, 4, 2, 1), dropout)


def _downs(inputs: int, widths: Sequence[int], dropout: float) -> nn.Sequential:
    pairs = enumerate(pairwise([inputs, *widths]))
    return nn.Sequential(*(_layer(nn.Conv2d(*pair, 4, 2, 1), dropout, normalised=depth > 0) for depth, pair in pairs))


class Generator(nn.Module):
    """512@4, 256@8, 256@16, 128@32, 128@64, residual blocks, RGB."""

    def __init__(self, condition: int, width: int, blocks: int, dropout: float) -> None:
        super().__init__()
        widths = [width * times for times in (4, 2, 2, 1, 1)]
        self.grow = nn.Sequential(nn.Linear(condition, widths[0] * 16), nn.LeakyReLU(0.2), nn.Dropout(dropout))
        self.grow.extend([nn.Unflatten(1, (widths[0], 4, 4)), _level(widths[0], dropout)])
        self.grow.extend(_up(*pair, dropout) for pair in pairwise(widths))
        self.blocks = nn.ModuleList(
            nn.Sequential(_level(width, dropout), _level(width, dropout)[:2]) for _ in range(blocks)
        )
        self.colour = spectral_norm(nn.Conv2d(width, 3, 3, padding=1))

    def forward(self, condition: Tensor, noise: Tensor) -> Tensor:
        features = self.grow(condition)
        for block in self.blocks:
            features = features + block(features)
        return torch.tanh(self.colour(features))


class UNet(nn.Module):
    """A refiner: down to 4 px, up again with stacked skips, then once more to twice the size. It sees no words."""

    def __init__(self, widths: Sequence[int], dropout: float) -> None:
        super().__init__()
        self.downs = _downs(3, widths, dropout)
        outputs = [*widths[-2::-1], widths[0] // 2]
        self.ups = nn.ModuleList(
            _up(*pair, dropout) for pair in zip([widths[-1], *(2 * w for w in outputs)], outputs, strict=False)
        )
        self.colour = spectral_norm(nn.ConvTranspose2d(outputs[-1], 3, 4, 2, 1))

    def forward(self, picture: Tensor, condition: Tensor, noise: Tensor) -> Tensor:
        skips = [picture]
        for down in self.downs:
            skips.append(down(skips[-1]))
        features = self.ups[0](skips.pop())
        for up in self.ups[1:]:
            features = up(torch.cat([features, skips.pop()], dim=1))
        return torch.tanh(self.colour(features))


class MinibatchDiscrimination(nn.Module):
    """Equations 3 and 4: appends to each picture's features how like the rest of the batch it is."""

    def __init__(self, features: int, kernels: int, depth: int) -> None:
        super().__init__()
        self.projection = nn.Parameter(torch.randn(features, kernels, depth) / features**0.5 / depth)

    def forward(self, features: Tensor) -> Tensor:
        rows = torch.einsum("na,abc->nbc", features, self.projection)
        likeness = torch.exp(-(rows[:, None] - rows[None]).abs().sum(3)).sum(1)
        return torch.cat([features, likeness], dim=1)


class Critic(nn.Module):
    """Down to 4 px, then two heads. Stage 1's also sees the words, as a fourth plane of the picture."""

    def __init__(self, widths: Sequence[int], condition: int, dropout: float) -> None:
        super().__init__()
        self.plane = nn.Sequential(nn.Linear(condition, 64 * 64), nn.Dropout(dropout)) if condition else None
        self.downs = _downs(4 if condition else 3, widths, dropout)
        self.alone = spectral_norm(nn.Conv2d(widths[-1], 1, 4))
        features, kernels = widths[-1] * 16, 32
        self.in_company = nn.Sequential(MinibatchDiscrimination(features, kernels, 8), nn.Linear(features + kernels, 1))

    def forward(self, picture: Tensor, condition: Tensor) -> Tensor:
        if self.plane:
            picture = torch.cat([picture, self.plane(condition).view(-1, 1, 64, 64)], dim=1)
        features = self.downs(picture)
        return (self.alone(features).flatten() + self.in_company(features.flatten(1)).flatten()).float()
