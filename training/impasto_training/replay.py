"""Finds gradients as one CUDA graph. A GPU runs a step's thousands of small kernels faster than Python starts them."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from impasto_training.devices import device, worker_count

REHEARSALS = 2  # kernels are chosen and compiled during these, which cannot happen while they are recorded


class Replay:
    """`work` leaves gradients on `weights`, and returns its losses. It may not read or send a value from Python."""

    def __init__(self, work: Callable[..., dict[str, Tensor]], weights: Sequence[Tensor]) -> None:
        self._work, self._weights, self._inputs = work, weights, list[Tensor]()

    def __call__(self, *inputs: Tensor) -> dict[str, Tensor]:
        if device().type != "cuda" or worker_count() > 1:
            return self._work(*inputs)
        if not self._inputs:
            self._record(inputs)
        for recorded, given in zip(self._inputs, inputs, strict=True):
            recorded.copy_(given)
        self._graph.replay()
        for weight, gradient in zip(self._weights, self._gradients, strict=True):
            weight.grad = gradient
        return dict(self._losses)

    def _record(self, inputs: Sequence[Tensor]) -> None:
        self._inputs, self._graph = [each.clone() for each in inputs], torch.cuda.CUDAGraph()
        torch.backends.cudnn.benchmark = True
        (stream := torch.cuda.Stream()).wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(REHEARSALS):
                self._work(*self._inputs)
                for weight in self._weights:
                    weight.grad = None
        with torch.cuda.graph(self._graph, stream=stream):
            self._losses = self._work(*self._inputs)
        self._gradients = [weight.grad for weight in self._weights]
