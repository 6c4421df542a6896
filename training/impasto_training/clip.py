"""CLIP's view of a picture. Unlike a network trained on ImageNet, it knows faces and scenes."""

from typing import Any

import timm
import torch
from safetensors.torch import load_file
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn import functional

from impasto.pretrained import CLIP
from impasto_training.devices import int8_is_fastest

SIDE, PATCH = 160, 32  # half the cost of the 224 px that it was trained at
MEAN, SPREAD = (0.481, 0.458, 0.408), (0.269, 0.261, 0.276)
TAPS = {4: 1.2, 8: 2.6}  # blocks, with the spread of their normalised output
EMBEDDING_SPREAD = 0.26


class ClipFeatures(nn.Module):
    """Two 5 x 5 feature maps and the embedding as a 1 x 1 one, at about unit variance."""

    widths = (768, 768, 512)

    def __init__(self) -> None:
        super().__init__()
        network: Any = timm.create_model("vit_base_patch32_clip_quickgelu_224", img_size=SIDE, num_classes=512)
        network.load_state_dict(checkpoint_filter_fn(load_file(CLIP.file(CLIP.files[0])), network))
        self.network = network.eval().requires_grad_(False)
        if int8_is_fastest():
            for name, layer in list(network.blocks.named_modules()):
                if isinstance(layer, nn.Linear):
                    network.blocks.set_submodule(name, ByteLinear(layer))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        network = self.network
        mean, spread = (pictures.new_tensor(values).view(3, 1, 1) for values in (MEAN, SPREAD))
        pictures = functional.interpolate(((pictures + 1) / 2 - mean) / spread, SIDE, mode="bilinear")
        # As a convolution, this layer's gradient is slow.
        patches = functional.pixel_unshuffle(pictures, PATCH).flatten(2).mT
        tokens = network.norm_pre(network._pos_embed(patches @ network.patch_embed.proj.weight.flatten(1).T))
        maps = []
        for number, block in enumerate(network.blocks):
            tokens = block(tokens)
            if number in TAPS:
                maps.append(block.norm2(tokens[:, 1:]).mT.unflatten(2, (SIDE // PATCH, -1)) / TAPS[number])
        return [*maps, network.head(network.norm(tokens[:, 0]))[..., None, None] / EMBEDDING_SPREAD]


class ByteLinear(nn.Module):
    """A frozen linear layer that multiplies in int8, both forwards and backwards."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.forwards, self.backwards, self.bias = _rounded(layer.weight), _rounded(layer.weight.T), layer.bias

    def forward(self, features: Tensor) -> Tensor:
        return _ByteProduct.apply(features, self)


class _ByteProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, layer: ByteLinear) -> Tensor:
        context.layer = layer
        return _product(features, *layer.forwards).add_(layer.bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _product(gradient, *context.layer.backwards), None


def _rounded(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Bytes, and a scale for each row."""
    scales = matrix.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
    return (matrix / scales).round_().to(torch.int8).contiguous(), scales


def _product(features: Tensor, weights: Tensor, weight_scales: Tensor) -> Tensor:
    rows, scales = _rounded(features.flatten(0, -2))
    return torch._int_mm(rows, weights.T).float().mul_(weight_scales.T).mul_(scales).view(*features.shape[:-1], -1)
