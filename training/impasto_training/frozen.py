"""Pretrained networks, loaded for PyTorch and never trained."""

from typing import TypeAlias

import timm
import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from impasto.pretrained import EFFICIENTNET, Pretrained
from impasto_training.devices import constant

Scale: TypeAlias = tuple[tuple[float, ...], tuple[float, ...]]  # the mean and the spread of each colour

IMAGENET: Scale = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def timm_network(model: Pretrained) -> nn.Module:
    network: nn.Module = timm.create_model(model.name.removeprefix("timm/"))
    weights = load_file(model.folder() / "model.safetensors")
    network.load_state_dict({name: weights[name] for name in network.state_dict()})
    return network.eval().requires_grad_(False)


def scaled(pictures: Tensor, scale: Scale = IMAGENET) -> Tensor:
    """From our range of -1 to 1, to what a network was trained on."""
    mean, spread = constant(scale, pictures.device).view(2, 3, 1, 1)
    return ((pictures + 1) / 2 - mean) / spread


class FrozenFeatures(nn.Module):
    """EfficientNet-B0's feature maps at 1/4, 1/8, 1/16 and 1/32 of a picture's size."""

    widths = (24, 40, 112, 320)
    spreads = (8.0, 6.4, 5.6, 2.1)

    def __init__(self) -> None:
        super().__init__()
        network = timm_network(EFFICIENTNET)
        for module in list(network.modules()):
            _fold_norms(module)
        parts = dict(network.named_children())
        blocks = list(parts["blocks"].children())
        groups = ([parts["conv_stem"], parts["bn1"], *blocks[:2]], blocks[2:3], blocks[3:5], blocks[5:])
        self.levels = nn.ModuleList(nn.Sequential(*group) for group in groups)
        self.requires_grad_(False).to(memory_format=torch.channels_last)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        maps = [scaled(pictures).contiguous(memory_format=torch.channels_last)]
        for level in self.levels:
            maps.append(level(maps[-1]))
        return maps[1:]

    def standardised(self, pictures: Tensor) -> list[Tensor]:
        """The same maps, at about unit variance. Some unnatural pictures would send them into the thousands."""
        return [(features / spread).clamp(-8, 8) for features, spread in zip(self(pictures), self.spreads, strict=True)]


class _FullPrecision(nn.Module):
    """On a CPU, the gradient of a strided depthwise convolution takes 15 times as long in bfloat16."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return self.layer(features.float()).to(features.dtype)


def _fold_norms(module: nn.Module) -> None:
    """timm follows each convolution with a batch norm that also holds the activation."""
    previous = None
    for name, child in list(module.named_children()):
        if isinstance(child, nn.Conv2d):
            previous = name, child
        elif isinstance(child, nn.BatchNorm2d) and previous:
            folded = fuse_conv_bn_eval(previous[1], child)
            setattr(module, previous[0], _FullPrecision(folded) if folded.groups > 1 < folded.stride[0] else folded)
            setattr(module, name, child.act)
