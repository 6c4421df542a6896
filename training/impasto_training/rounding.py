"""Makes a trained network's convolutions compute in 8-bit integers, which its exported graph then does too."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from impasto.graphs import WEIGHT_LEVELS

REHEARSALS = 8


@torch.no_grad()
def round_to_bytes(layers: Iterable[nn.Conv2d], rehearse: Callable[[], object]) -> None:
    """`rehearse` runs the network on a typical batch, a new one each time, to show the range of each layer's input."""
    extremes: defaultdict[nn.Conv2d, list[Tensor]] = defaultdict(list)
    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs: extremes[layer].append(torch.stack(inputs[0].aminmax())))
        for layer in layers
    ]
    for _ in range(REHEARSALS):
        rehearse()
    for hook in hooks:
        hook.remove()
    for layer, seen in extremes.items():
        low, high = torch.stack(seen).mean(0).tolist()
        weight_steps = layer.weight.flatten(1).abs().amax(1).clamp(min=1e-8) / WEIGHT_LEVELS
        layer.forward = partial(_convolve, layer, min(low, 0), max(high, 1e-6), weight_steps)  # type: ignore[method-assign]


def _convolve(layer: nn.Conv2d, low: float, high: float, weight_steps: Tensor, features: Tensor) -> Tensor:
    step, zeros = (high - low) / 255, torch.zeros(len(weight_steps.tolist()), dtype=torch.int32)
    features = torch.fake_quantize_per_tensor_affine(features, step, round(-low / step), 0, 255)
    weight = torch.fake_quantize_per_channel_affine(layer.weight, weight_steps, zeros, 0, -128, 127)
    return functional.conv2d(features, weight, layer.bias, layer.stride, layer.padding)
