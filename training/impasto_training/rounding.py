"""Turns a trained network's convolutions into 8-bit integers, which its bundle then stores and computes in."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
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
        low, high = map(float, torch.stack(seen).aminmax())
        steps = layer.weight.flatten(1).abs().amax(1).clamp(min=1e-8) / WEIGHT_LEVELS
        layer.weight = nn.Parameter((layer.weight / steps.view(-1, 1, 1, 1)).round().char(), requires_grad=False)
        layer.register_buffer("weight_steps", steps)
        layer.forward = partial(_convolve, layer, min(low, 0), max(high, 1e-6))  # type: ignore[method-assign]


def load_unrounded(path: Path) -> dict[str, Tensor]:
    """A bundle's weights, as a network that is to learn has them."""
    stored = load_file(path)
    for name in [name for name, tensor in stored.items() if tensor.dtype == torch.int8]:
        stored[name] = _Unround.forward(None, stored[name], stored.pop(f"{name}_steps"))
    return {name: tensor.float() for name, tensor in stored.items()}


def _convolve(layer: nn.Conv2d, low: float, high: float, features: Tensor) -> Tensor:
    step = (high - low) / 255
    features = torch.fake_quantize_per_tensor_affine(features, step, round(-low / step), 0, 255)
    weight = _Unround.apply(layer.weight, layer.weight_steps)
    return functional.conv2d(features, weight, layer.bias, layer.stride, layer.padding)


class _Unround(torch.autograd.Function):
    """Exported as the one operator from which runtimes can tell that a convolution is in integers."""

    @staticmethod
    def forward(_: Any, weight: Tensor, steps: Tensor) -> Tensor:
        return weight * steps.view(-1, 1, 1, 1)

    @staticmethod
    def symbolic(graph: Any, weight: Any, steps: Any) -> Any:
        zeros = graph.op("Constant", value_t=torch.zeros(steps.type().sizes(), dtype=torch.int8))
        return graph.op("DequantizeLinear", weight, steps, zeros, axis_i=0).setType(
            weight.type().with_dtype(torch.float)
        )
