"""The default painter's critics: small patch networks on a picture's pixels and frozen features."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.parametrizations import spectral_norm

from impasto_training.frozen import FrozenFeatures
from impasto_training.painter.losses import hinge

# The widths and strides of the layers that judge the pixels, and each of the four feature maps.
LAYERS = (
    ((24, 48, 64), (2, 2, 2)),
    ((64, 96), (2, 2)),
    ((96, 128), (2, 1)),
    ((128, 128), (1, 2)),
    ((128, 128), (1, 1)),
)


class PatchCritic(nn.Module):
    """Scores each patch for being real, and for agreeing with the painting's condition."""

    def __init__(self, widths: Sequence[int], strides: Sequence[int], condition: int, reach: int = 1) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for (inputs, outputs), stride in zip(pairwise(widths), strides, strict=True):
            self.layers.append(spectral_norm(nn.Conv2d(inputs, outputs, stride + 2 * reach, stride, padding=reach)))
            self.layers.append(nn.LeakyReLU(0.2))
        self.verdict = nn.Linear(condition, widths[-1])
        nn.init.zeros_(self.verdict.weight)
        self.bias = nn.Parameter(torch.zeros(()))

    def forward(self, features: Tensor, condition: Tensor) -> Tensor:
        weights = self.verdict(condition * 0.02)  # the bias judges realness, the weights agreement
        return (self.layers(features) * weights[..., None, None]).sum(1) + self.bias


class Critic(nn.ModuleList):
    """A head for each of several views of a picture."""

    def forward(self, maps: Sequence[Tensor], condition: Tensor) -> list[Tensor]:
        return [head(features, condition) for head, features in zip(self, maps, strict=True)]


def stage_critic(condition: int, breadth: int, on_features: bool) -> Critic:
    """It is given the picture, followed by its feature maps if it has any."""
    heads = zip((3, *FrozenFeatures.widths), LAYERS, strict=True) if on_features else [(3, LAYERS[0])]
    return Critic(
        PatchCritic((inputs, *(breadth * width for width in widths)), strides, condition)
        for inputs, (widths, strides) in heads
    )


def cell_critic(condition: int, widths: Sequence[int]) -> Critic:
    """For a transformer. Each of its cells has seen the whole picture already, so it is judged alone."""
    return Critic(PatchCritic((width, 384, 256), (1, 1), condition, reach=0) for width in widths)


def contest(
    critic: nn.Module, painted: Sequence[Tensor], real: Sequence[Tensor], condition: Tensor
) -> dict[str, Tensor]:
    """Each side's loss."""
    with nn.utils.parametrize.cached():
        real_scores, painted_scores = critic(real, condition), critic(painted, condition)
    return {
        "critics": torch.stack(list(map(hinge, real_scores, painted_scores))).sum(),
        "generators": torch.stack([functional.softplus(-scores.float()).mean() for scores in painted_scores]).sum(),
    }
