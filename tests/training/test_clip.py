import torch
from torch import nn

from impasto_training.clip import ByteLinear


def test_a_linear_layer_in_bytes_gives_nearly_the_same_results_and_gradients():
    torch.manual_seed(0)
    layer, features = nn.Linear(64, 96).requires_grad_(False), torch.randn(2, 17, 64, requires_grad=True)
    slope = torch.randn(2, 17, 96) * 1e-5
    exact, rounded = (
        (result, *torch.autograd.grad(result, features, slope))
        for result in (layer(features), ByteLinear(layer)(features))
    )
    for one, other in zip(exact, rounded, strict=True):
        assert 0 < (one - other).norm() < 0.02 * one.norm()
