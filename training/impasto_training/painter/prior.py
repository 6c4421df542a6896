"""The default painter's embedding: draws a painting's code, given a bag of keywords.

It is a flow along x(t) = cos(t) code + sin(t) noise. Codes have unit variance, so a network that
answers zero already draws from their best Gaussian, and all that it learns is an improvement on that.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class Prior(nn.Module):
    vectors: Tensor

    def __init__(self, vectors: Tensor, code: int, width: int, depth: int, steps: int, guidance: float) -> None:
        super().__init__()
        self.steps, self.guidance = steps, guidance
        self.register_buffer("vectors", vectors)
        self.words = nn.Sequential(nn.Linear(vectors.shape[1], width), nn.SiLU(), nn.Linear(width, width // 2))
        self.time = nn.Linear(8, width // 2)
        self.enter, self.leave = nn.Linear(code, width), nn.Linear(width, code)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(depth))
        nn.init.zeros_(self.leave.weight)

    def forward(self, words: Tensor, noise: Tensor) -> Tensor:
        """words [n, vocabulary] of 0 and 1, noise [n, code] -> a condition: a code, then the gist of the words."""
        code, gist, stride = noise, self.gist(words), math.pi / 2 / self.steps
        times = (torch.arange(self.steps, device=noise.device).view(-1, 1, 1) + 0.5) * stride
        # Steering does not depend on the code, so its weights are read once and not at every step.
        steerings = self._steerings(times, torch.cat([gist, torch.zeros_like(gist)]))
        for step in reversed(range(self.steps)):
            velocities = self._velocity(torch.cat([code, code]), [steering[step] for steering in steerings])
            worded, wordless = velocities.view(2, -1, self.leave.out_features).unbind()
            code = code - stride * (wordless + self.guidance * (worded - wordless))
        return torch.cat([code, gist], dim=1)

    def loss(self, words: Tensor, code: Tensor, importance: Tensor) -> Tensor:
        """`importance` [code] spends the network on the components that show most in a picture."""
        time, noise = torch.rand_like(code[:, :1]) * math.pi / 2, torch.randn_like(code)
        blend = time.cos() * code + time.sin() * noise
        velocity = time.cos() * noise - time.sin() * code
        errors = (self._velocity(blend, self._steerings(time, self.gist(words))) - velocity).square()
        return (errors * importance).mean() / importance.mean()

    def gist(self, words: Tensor) -> Tensor:
        # At unit length, and all leaning one way, the vectors would be too faint for the first layer to learn from.
        vectors = (self.vectors - self.vectors.mean(0)) * self.vectors.shape[1] ** 0.5
        return words @ vectors / words.sum(1, keepdim=True).clamp(min=1).sqrt()

    def _steerings(self, time: Tensor, gist: Tensor) -> list[Tensor]:
        meaning = self.words(gist)
        context = functional.silu(meaning + self.time(torch.cos(2 * time * torch.arange(8, device=time.device))))
        return [block.get_submodule("steer")(context) for block in self.blocks]

    def _velocity(self, code: Tensor, steerings: Sequence[Tensor]) -> Tensor:
        hidden = self.enter(code)
        for block, steering in zip(self.blocks, steerings, strict=True):
            hidden = block(hidden, steering)
        return self.leave(hidden)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        self.steer = nn.Linear(width // 2, 2 * width)

    def forward(self, hidden: Tensor, steering: Tensor) -> Tensor:
        width = self.first.in_features
        inner = self.first(functional.layer_norm(hidden, (width,))) * (1 + steering[:, :width]) + steering[:, width:]
        return hidden + self.second(functional.dropout(functional.silu(inner), 0.1, self.training))
