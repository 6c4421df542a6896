"""A frozen linear layer that multiplies in int8, both forwards and backwards."""

from typing import Any

import torch
from torch import Tensor, nn


class ByteLinear(nn.Module):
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
