"""Frozen vision transformers. Unlike a network trained on ImageNet's labels, they know faces and whole scenes."""

from collections.abc import Sequence
from typing import Any

import timm
from safetensors.torch import load_file
from timm.models.vision_transformer import checkpoint_filter_fn
from torch import Tensor, nn
from torch.nn import functional

from impasto.pretrained import CLIP, DINO
from impasto_training.devices import device, has_fast_bfloat16
from impasto_training.frozen import IMAGENET, Scale, scaled, timm_network

SIDE = 224
CLIP_SCALE: Scale = ((0.481, 0.458, 0.408), (0.269, 0.261, 0.276))
CLIP_WIDTH = 512


class Vision(nn.Module):
    """The feature maps after the blocks in `taps`, then the embedding as a 1 x 1 map. It runs in `mixed_precision`."""

    def __init__(self, network: Any, scale: Scale, taps: Sequence[int]) -> None:
        super().__init__()
        self.network, self.scale, self.taps = network.eval().requires_grad_(False).to(device()), scale, taps
        for layer in network.modules():
            if isinstance(layer, nn.Linear) and has_fast_bfloat16():
                layer.bfloat16()  # or autocast would convert the frozen weights on every call

    def forward(self, pictures: Tensor) -> list[Tensor]:
        network, (patch, _) = self.network, self.network.patch_embed.patch_size
        patches = functional.pixel_unshuffle(scaled(pictures, self.scale), patch).flatten(2).mT
        embed = network.patch_embed.proj
        tokens = network.norm_pre(network._pos_embed(functional.linear(patches, embed.weight.flatten(1), embed.bias)))
        maps = []
        for number, block in enumerate(network.blocks):
            tokens = block(tokens)
            if number in self.taps:
                cells = functional.layer_norm(tokens[:, 1:], tokens.shape[2:])
                maps.append(cells.mT.unflatten(2, (SIDE // patch, -1)))
        return [*maps, network.head(network.norm(tokens[:, 0]))[..., None, None]]


def clip_vision() -> Vision:
    network: Any = timm.create_model("vit_base_patch32_clip_quickgelu_224", num_classes=CLIP_WIDTH)
    network.load_state_dict(checkpoint_filter_fn(load_file(CLIP.file("open_clip_model.safetensors")), network))
    return Vision(network, CLIP_SCALE, taps=(3, 7, 10))


def dino_vision() -> Vision:
    return Vision(timm_network(DINO), IMAGENET, taps=(2, 5, 8, 11))
