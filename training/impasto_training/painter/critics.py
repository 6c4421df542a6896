"""The default painter's critics: small patch networks on a picture's pixels and frozen features."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from impasto_training.clip import ClipFeatures
from impasto_training.frozen import FrozenFeatures
from impasto_training.painter.losses import hinge

# The widths and strides of the layers that judge each of the four feature maps.
FEATURE_LAYERS = (((64, 96), (2, 2)), ((96, 128), (2, 1)), ((128, 128), (1, 2)), ((128, 128), (1, 1)))


class PatchCritic(nn.Module):
    """Scores each patch for being real, and for agreeing with the painting's code."""

    def __init__(self, widths: Sequence[int], strides: Sequence[int], code: int, reach: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for (inputs, outputs), stride in zip(pairwise(widths), strides, strict=True):
            self.layers.append(spectral_norm(nn.Conv2d(inputs, outputs, stride + 2 * reach, stride, padding=reach)))
            self.layers.append(nn.LeakyReLU(0.2))
        self.verdict = nn.Linear(code, widths[-1])
        nn.init.zeros_(self.verdict.weight)
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, features: Tensor, code: Tensor) -> Tensor:
        weights = self.verdict(code * 0.02)  # the bias judges realness, the weights agreement
        return (self.layers(features) * weights[..., None, None]).sum(1) + self.bias


class Critic(nn.ModuleList):
    """A head for each of several views of a picture."""

    def forward(self, maps: Sequence[Tensor], code: Tensor) -> list[Tensor]:
        return [head(features, code) for head, features in zip(self, maps, strict=True)]


def stage_critic(code: int, on_features: bool) -> Critic:
    """It is given the picture, followed by its feature maps if it has any."""
    critic = Critic([PatchCritic((3, 24, 48, 64), (2, 2, 2), code)])
    if on_features:
        for width, (widths, strides) in zip(FrozenFeatures.widths, FEATURE_LAYERS, strict=True):
            critic.append(PatchCritic((width, *widths), strides, code))
    return critic


def clip_critic(code: int) -> Critic:
    """Each of CLIP's cells has seen the whole picture already, so it is judged alone."""
    return Critic(PatchCritic((width, 192, 128), (1, 1), code, reach=0) for width in ClipFeatures.widths)


def contest(
    critic: nn.Module, painted: Sequence[Tensor], real: Sequence[Tensor], code: Tensor
) -> tuple[Tensor, Tensor]:
    """The critic's loss and the generators'."""
    with nn.utils.parametrize.cached():
        real_scores, painted_scores = critic(real, code), critic(painted, code)
    exposure = [functional.softplus(-scores.float()).mean() for scores in painted_scores]
    return torch.stack(list(map(hinge, real_scores, painted_scores))).sum(), torch.stack(exposure).sum()
