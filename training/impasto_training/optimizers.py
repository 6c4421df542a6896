"""Updating weights, in the same way on every worker."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from impasto_training.devices import average_across_workers, mixed_precision


def find_gradients(loss: Tensor, optimizers: Iterable[Optimizer], keep_graph: bool = False) -> None:
    """For these optimizers' weights alone, so that rival networks can share one forward pass."""
    weights = [weight for optimizer in optimizers for group in optimizer.param_groups for weight in group["params"]]
    torch.autograd.backward(loss, inputs=weights, retain_graph=keep_graph)
    average_across_workers(weight.grad for weight in weights if weight.grad is not None)


def descend(optimizers: Iterable[Optimizer], pace: float = 1) -> None:
    """Step each optimizer at `pace` times its full learning rate."""
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = optimizer.defaults["lr"] * pace
        optimizer.step()
        optimizer.zero_grad()


@torch.no_grad()
def follow(average: nn.Module, network: nn.Module, share: float) -> None:
    torch._foreach_lerp_(list(average.parameters()), list(network.parameters()), share)


class Muon(Optimizer):
    """Momentum with its singular values evened out. PyTorch's own does not take convolutions.

    Each weight keeps its size, so a network with little normalisation cannot run away.
    """

    def __init__(self, weights: Sequence[Tensor], lr: float, momentum: float) -> None:
        super().__init__(weights, {"lr": lr, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - group["momentum"])
                direction = _orthogonal(weight.grad.lerp(velocity, group["momentum"]).flatten(1))
                size = weight.norm()
                weight.sub_(direction.view(weight.shape), alpha=group["lr"] * max(direction.shape) ** 0.5)
                weight.mul_(size / weight.norm())


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations towards the nearest semi-orthogonal matrix."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    with mixed_precision():
        for _ in range(4):
            gram = matrix @ matrix.T
            matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix.float()
