"""The default painter's embedding: draws a painting's code, given a bag of keywords.

It is a flow along x(t) = cos(t) code + sin(t) noise. Codes have unit variance, so a network that
answers zero already draws from their best Gaussian, and all that it learns is an improvement on that.
"""

import math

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
        """words [n, vocabulary] of 0 and 1, noise [n, code] -> code."""
        meanings = self._meaning(torch.cat([words, torch.zeros_like(words)]))
        code, stride = noise, math.pi / 2 / self.steps
        for step in reversed(range(self.steps)):
            time = noise.new_full((1, 1), (step + 0.5) * stride)
            velocities = self._velocity(torch.cat([code, code]), time, meanings)
            worded, wordless = velocities.view(2, -1, self.leave.out_features).unbind()
            code = code - stride * (wordless + self.guidance * (worded - wordless))
        return code

    def loss(self, words: Tensor, code: Tensor, importance: Tensor) -> Tensor:
        """`importance` [code] spends the network on the components that show most in a picture."""
        time, noise = torch.rand_like(code[:, :1]) * math.pi / 2, torch.randn_like(code)
        blend = time.cos() * code + time.sin() * noise
        velocity = time.cos() * noise - time.sin() * code
        errors = (self._velocity(blend, time, self._meaning(words)) - velocity).square()
        return (errors * importance).mean() / importance.mean()

    def _meaning(self, words: Tensor) -> Tensor:
        # At unit length, and all leaning one way, the vectors would be too faint for the first layer to learn from.
        vectors = (self.vectors - self.vectors.mean(0)) * self.vectors.shape[1] ** 0.5
        return self.words(words @ vectors / words.sum(1, keepdim=True).clamp(min=1).sqrt())

    def _velocity(self, code: Tensor, time: Tensor, meaning: Tensor) -> Tensor:
        context = functional.silu(meaning + self.time(torch.cos(2 * time * torch.arange(8, device=code.device))))
        hidden = self.enter(code)
        for block in self.blocks:
            hidden = block(hidden, context)
        return self.leave(hidden)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        self.steer = nn.Linear(width // 2, 2 * width)

    def forward(self, hidden: Tensor, context: Tensor) -> Tensor:
        steering, width = self.steer(context), self.first.in_features
        inner = self.first(functional.layer_norm(hidden, (width,))) * (1 + steering[:, :width]) + steering[:, width:]
        return hidden + self.second(functional.dropout(functional.silu(inner), 0.1, self.training))
