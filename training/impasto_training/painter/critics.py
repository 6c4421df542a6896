"""The default painter's critics: small patch networks on a picture's pixels and frozen features."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from impasto_training.frozen import FrozenFeatures

# The widths and strides of the layers that judge each of the four feature maps.
FEATURE_LAYERS = (((64, 96), (2, 2)), ((96, 128), (2, 1)), ((128, 128), (1, 2)), ((128, 128), (1, 1)))


class PatchCritic(nn.Module):
    """Scores each patch for being real, and for agreeing with the painting's code."""

    def __init__(self, widths: Sequence[int], strides: Sequence[int], code: int) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for (inputs, outputs), stride in zip(pairwise(widths), strides, strict=True):
            self.layers.append(spectral_norm(nn.Conv2d(inputs, outputs, stride + 2, stride, padding=1)))
            self.layers.append(nn.LeakyReLU(0.2))
        self.verdict = nn.Linear(code, widths[-1])
        nn.init.zeros_(self.verdict.weight)
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, features: Tensor, code: Tensor) -> Tensor:
        weights = self.verdict(code * 0.02)  # the bias judges realness, the weights agreement
        return (self.layers(features) * weights[..., None, None]).sum(1) + self.bias


class Critic(nn.Module):
    """One stage's critics. It is given the picture, followed by its feature maps if it has any."""

    def __init__(self, code: int, on_features: bool) -> None:
        super().__init__()
        self.heads = nn.ModuleList([PatchCritic((3, 24, 48, 64), (2, 2, 2), code)])
        if on_features:
            for width, (widths, strides) in zip(FrozenFeatures.widths, FEATURE_LAYERS, strict=True):
                self.heads.append(PatchCritic((width, *widths), strides, code))

    def forward(self, maps: Sequence[Tensor], code: Tensor) -> list[Tensor]:
        return [head(features, code) for head, features in zip(self.heads, maps, strict=True)]
