"""A painting's code: principal components of its colours and frozen features on an 8 x 8 grid, and of its embedding.

The first say what is where, and the others what it is all about. The generators learn to paint from real
paintings' codes, and the prior learns which codes go with which keywords.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from impasto_training.frozen import FrozenFeatures
from impasto_training.vision import CLIP_WIDTH

# Luminance and two opponent colours, scaled to vary about equally across paintings.
COLOURS = ((0.9, 1.7, 0.4), (3.0, 3.0, -6.0), (9.0, -9.0, 0.0))
# Each source's width, and its share of the variance: a 16 px thumbnail, then three feature maps.
SOURCES = ((12, 0.22), *zip(FrozenFeatures.widths[1:], (0.1, 0.3, 0.38), strict=True))


def survey(pictures: Tensor, features: FrozenFeatures) -> Tensor:
    """All that a sketch is distilled from: 128 px pictures -> [n, 484, 8, 8]."""
    colours = functional.conv2d(functional.avg_pool2d(pictures, 8), pictures.new_tensor(COLOURS)[..., None, None])
    _, texture, parts, subject = features(pictures)
    subject = functional.interpolate(subject, scale_factor=2, mode="bilinear")
    return torch.cat([functional.pixel_unshuffle(colours, 2), functional.avg_pool2d(texture, 2), parts, subject], dim=1)


class Sketch(nn.Module):
    """Turns surveys into codes of unit variance, and codes into sketches [n, 64, 8, 8]."""

    channels, side = 64, 8
    mixing: Tensor
    mean: Tensor
    basis: Tensor
    spread: Tensor
    gain: Tensor

    def __init__(self, code: int) -> None:
        super().__init__()
        self.register_buffer("mixing", torch.zeros(sum(width for width, _ in SOURCES), self.channels))
        self.register_buffer("mean", torch.zeros(self.channels * self.side**2))
        self.register_buffer("basis", torch.zeros(code, self.channels * self.side**2))
        self.register_buffer("spread", torch.ones(code))
        self.register_buffer("gain", torch.ones(self.channels, 1, 1))

    def forward(self, code: Tensor) -> Tensor:
        return ((code * self.spread) @ self.basis).view(-1, self.channels, self.side, self.side) * self.gain

    def encode(self, surveys: Tensor) -> Tensor:
        return (self._mix(surveys) - self.mean) @ self.basis.T / self.spread

    def fit(self, surveys: Sequence[Tensor]) -> None:
        """Two principal component analyses: across channels, then across the whole grid."""
        cells = torch.cat([batch[:4] for batch in surveys]).float()
        cells = (cells - cells.mean(0)).permute(0, 2, 3, 1).flatten(0, 2)
        variances = cells.var(0).split([width for width, _ in SOURCES])
        weights = torch.cat(
            [(share / v.sum()).sqrt().expand_as(v) for v, (_, share) in zip(variances, SOURCES, strict=True)]
        )
        self.mixing.copy_(weights[:, None] * _components(cells * weights, self.channels).T)

        grids = torch.cat([self._mix(batch.float()) for batch in surveys])
        self.mean.copy_(grids.mean(0))
        self.basis.copy_(_components(grids - self.mean, len(self.basis)))
        self.spread.copy_(_spread(grids - self.mean, self.basis))
        variance = (self.spread[:, None] * self.basis).square().sum(0).view(self.channels, -1).mean(1)
        # Weak channels are lifted half way: to full strength, they would drown the leading ones.
        gain = variance.clamp(min=1e-8) ** -0.25
        self.gain.copy_((gain / (variance * gain**2).mean().sqrt()).view_as(self.gain))

    def _mix(self, surveys: Tensor) -> Tensor:
        return torch.einsum("nchw,cd->ndhw", surveys, self.mixing).flatten(1)


class Theme(nn.Module):
    """Turns CLIP's embeddings into codes of unit variance."""

    mean: Tensor
    basis: Tensor
    spread: Tensor

    def __init__(self, code: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(CLIP_WIDTH), persistent=code > 0)
        self.register_buffer("basis", torch.zeros(code, CLIP_WIDTH), persistent=code > 0)
        self.register_buffer("spread", torch.ones(code), persistent=code > 0)

    def encode(self, embeddings: Tensor) -> Tensor:
        return (embeddings - self.mean) @ self.basis.T / self.spread

    def fit(self, batches: Sequence[Tensor]) -> None:
        embeddings = torch.cat(list(batches)).float()
        self.mean.copy_(embeddings.mean(0))
        self.basis.copy_(_components(embeddings - self.mean, len(self.basis)))
        self.spread.copy_(_spread(embeddings - self.mean, self.basis))


def _spread(centred: Tensor, basis: Tensor) -> Tensor:
    spread = (centred @ basis.T).std(0)
    return spread.clamp(min=spread[0] / 100)  # few pictures leave some components empty


def _components(centred: Tensor, count: int) -> Tensor:
    """The leading directions [count, width], padded with zeros where the data has fewer."""
    directions = torch.svd_lowrank(centred, q=min(count + 32, *centred.shape), niter=4)[2].T[:count]
    return functional.pad(directions, (0, 0, 0, count - len(directions)))
