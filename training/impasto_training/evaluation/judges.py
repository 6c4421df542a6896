"""The networks that paintings are measured with. No training loss may use them."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from impasto import pretrained
from impasto.graphs import Floats
from impasto.images import crop, squash
from impasto_training.cache import PictureCache
from impasto_training.devices import device, mixed_precision, to_tensor
from impasto_training.frozen import scaled, timm_network


@cache
def _inception() -> nn.Module:
    network = timm_network(pretrained.INCEPTION)
    network.fc = nn.Identity()
    return network.to(device()).to(memory_format=torch.channels_last)


@cache
def _dinov2() -> nn.Module:
    from transformers import Dinov2Model

    network: nn.Module = Dinov2Model.from_pretrained(pretrained.DINOV2.folder())
    return network.eval().to(device())


def _judge(name: str, side: int, features: Callable[[Tensor], Tensor]) -> PictureCache:
    def compute(pictures: Sequence[Image.Image]) -> Floats:
        squares = [
            picture if picture.width == picture.height else Image.fromarray(crop(picture, 256)) for picture in pictures
        ]
        with torch.no_grad(), mixed_precision():
            return features(to_tensor(np.stack([squash(square, side) for square in squares]))).float().cpu().numpy()

    return PictureCache(name, compute)


INCEPTION = _judge("inception", 299, lambda pictures: _inception()(scaled(pictures)))
DINOV2 = _judge("dinov2", 224, lambda pictures: _dinov2()(scaled(pictures)).pooler_output)
