"""The default tagger. Training pictures vote on a new one by kernel ridge regression; heads calibrate the votes.

The regression has a closed form, which also gives each picture the votes that it would get if it were left
out. The heads learn from those, so they are never shown a picture's vote for itself.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import AdamW

from impasto.tagging import phrases
from impasto.tagging.siglip import TAPPED_LAYERS, WIDTH, siglip
from impasto_training.cache import SIGLIP, batches
from impasto_training.devices import device
from impasto_training.export import Port
from impasto_training.loop import Lesson
from impasto_training.optimizers import descend, find_gradients
from impasto_training.tagger.recipe import VotesRecipe
from impasto_training.tagger.syllabus import Labels, Syllabus, draw

EVIDENCE = "evidence.npy"
VIEWS = 1 + len(TAPPED_LAYERS)


class Head(nn.Module):
    """evidence [n, labels, 2] (the vote, and the likeness of the label's name) -> logits [n, labels]."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.link = nn.Sequential(nn.Linear(3, 16), nn.Tanh(), nn.Linear(16, 1))  # one curve for all labels
        self.direct = nn.Parameter(torch.tensor([5.0, 0.3]))
        self.bias = nn.Parameter(torch.zeros(labels))

    def forward(self, evidence: Tensor) -> Tensor:
        votes = 4 * evidence[..., :1]
        seen = torch.cat([votes, votes - votes.amax(1, keepdim=True), evidence[..., 1:]], dim=2)
        return self.link(seen)[..., 0] + (evidence * self.direct).sum(2) + self.bias


class VotingTagger(nn.Module):
    mean: Tensor
    projection: Tensor
    voters: Tensor
    ballots: Tensor
    shares: Tensor
    names: Tensor

    def __init__(self, recipe: VotesRecipe, syllabus: Syllabus) -> None:
        super().__init__()
        self.recipe, self.sizes = recipe, [len(labels.names) for labels in syllabus.kinds]
        voters, labels = min(recipe.most_voters, syllabus.learned), sum(self.sizes)
        dimensions = min(recipe.dimensions, voters)
        self.register_buffer("mean", torch.zeros(VIEWS * WIDTH))
        self.register_buffer("projection", torch.zeros(VIEWS * WIDTH, dimensions))
        self.register_buffer("voters", torch.zeros(voters, dimensions))
        self.register_buffer("ballots", torch.zeros(voters, labels))
        self.register_buffer("shares", torch.zeros(labels))
        self.register_buffer("names", torch.zeros(labels, WIDTH))
        self.heads = nn.ModuleList(map(Head, self.sizes))

    def forward(self, features: Tensor) -> list[Tensor]:
        return self.scores(self.evidence(features))

    def port(self) -> Port:
        return Port(self, {"features": torch.randn(2, VIEWS, WIDTH)}, ["themes", "emotions"])

    def evidence(self, features: Tensor) -> Tensor:
        centred = features.flatten(1) - self.mean
        votes = self._likeness(functional.normalize(centred @ self.projection)) @ self.ballots + self.shares
        return torch.stack([votes, phrases.SLOPE * centred[:, :WIDTH] @ self.names.T], dim=2)

    def scores(self, evidence: Tensor) -> list[Tensor]:
        themes, emotions = evidence[:, : self.sizes[0]], evidence[:, self.sizes[0] :]
        advantage = self.recipe.balance * (self.shares[self.sizes[0] :] + 0.02).log()
        return [
            self.heads[0](themes).sigmoid() if self.sizes[0] else themes[..., 0],
            (self.heads[1](emotions) - advantage).softmax(1) if self.sizes[1] else emotions[..., 0],
        ]

    @torch.no_grad()
    def prepare(self, syllabus: Syllabus, folder: Path) -> None:
        """Solve the regression, and write every picture's evidence for the heads to learn from."""
        rows = _rarest_first(syllabus)[: len(self.voters)]
        self._place(torch.from_numpy(SIGLIP.load([syllabus.paths[row] for row in rows])))
        emotions = [f"a painting that conveys a feeling of {name}." for name in syllabus.emotions.names]
        read = torch.from_numpy(siglip().read([*phrases.sentences(syllabus.themes.names), *emotions]))
        self.names.copy_(read[1:] - read[0])
        parts = zip(syllabus.kinds, self.ballots.split(self.sizes, 1), self.shares.split(self.sizes), strict=True)
        left_out = torch.cat([self._solve(labels, rows, ballots, shares) for labels, ballots, shares in parts], dim=1)
        evidence = torch.cat(
            [self.evidence(torch.from_numpy(SIGLIP.load(batch))) for batch in batches(syllabus.paths, "votes")]
        )
        evidence[rows, :, 0] = left_out
        np.save(folder / EVIDENCE, evidence.numpy())

    def _place(self, features: Tensor) -> None:
        self.mean.copy_(features.flatten(1).mean(0))
        centred = features - self.mean.view(VIEWS, WIDTH)
        weights = (torch.tensor(self.recipe.view_weights) / (centred.square().sum(2).mean(0) + 1e-6)).sqrt()
        weights = weights.repeat_interleave(WIDTH)
        directions = torch.svd_lowrank(centred.flatten(1) * weights, q=self.voters.shape[1], niter=4)[2]
        self.projection.copy_(weights[:, None] * directions)
        self.voters.copy_(functional.normalize(centred.flatten(1) @ self.projection))

    def _solve(self, labels: Labels, rows: Sequence[int], ballots: Tensor, shares: Tensor) -> Tensor:
        """Fills `ballots` and `shares`. Returns the votes that each labelled voter gets from the others."""
        left_out = torch.zeros_like(ballots)
        if own := [place for place, row in enumerate(rows) if labels.given[row]]:
            targets, kernel = labels.shares([rows[place] for place in own]), self._likeness(self.voters[own])[:, own]
            kernel.diagonal().add_(self.recipe.ridge)
            inverse = torch.cholesky_inverse(torch.linalg.cholesky(kernel))
            shares.copy_(targets.mean(0))
            ballots[own] = inverse @ (targets - shares)
            left_out[own] = targets - ballots[own] / inverse.diagonal()[:, None]
        return left_out

    def _likeness(self, points: Tensor) -> Tensor:
        return torch.exp(self.recipe.sharpness * (points @ self.voters.T - 1))


class VotesLesson(Lesson):
    result: VotingTagger

    def __init__(self, tagger: VotingTagger, syllabus: Syllabus, folder: Path) -> None:
        self.result, self.syllabus = tagger, syllabus
        self.evidence = torch.from_numpy(np.load(folder / EVIDENCE)).to(device())
        self.rows = [labels.rows(range(syllabus.learned)) for labels in syllabus.kinds]
        self.optimizer = AdamW(tagger.parameters(), tagger.recipe.rate, weight_decay=0.05)
        self.parts = {"heads": tagger.heads, "optimizer": self.optimizer}

    def step(self, number: int, progress: float) -> dict[str, float]:
        losses, split = {}, self.result.sizes[0]
        if rows := self.rows[0] and draw(self.rows[0], self.result.recipe.schedule.batch):
            logits = self.result.heads[0](self.evidence[rows, :split])
            losses["themes"] = split * functional.binary_cross_entropy_with_logits(
                logits, self.syllabus.themes.targets(rows).to(logits)
            )
        if rows := self.rows[1] and draw(self.rows[1], self.result.recipe.schedule.batch):
            logits = self.result.heads[1](self.evidence[rows, split:])
            main = torch.tensor([self.syllabus.emotions.given[row][0] for row in rows], device=logits.device)
            losses["emotions"] = functional.cross_entropy(logits, main)
        find_gradients(torch.stack(list(losses.values())).sum(), [self.optimizer])
        descend([self.optimizer], 1 - progress)
        return {name: loss.item() for name, loss in losses.items()}

    @torch.no_grad()
    def validate(self) -> float:
        return self.syllabus.error(self.result.scores(self.evidence[self.syllabus.learned :]))


def _rarest_first(syllabus: Syllabus) -> list[int]:
    """Training rows in an order that gives every label its first voter before any its second."""
    seen, turns = Counter[tuple[int, int]](), []
    for row in range(syllabus.learned):
        own = [(kind, label) for kind, labels in enumerate(syllabus.kinds) for label in labels.given[row]]
        seen.update(own)
        turns.append(min(seen[label] for label in own))
    return sorted(range(syllabus.learned), key=turns.__getitem__)
