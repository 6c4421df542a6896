"""The default method. Each real painting has a code; the generators learn to paint it from that code.

Being asked to resemble one painting keeps a generator from giving every seed the same layout, while the
critics supply what the code leaves open. The prior learns at the same time which codes suit which words.
"""

import copy
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.optim import Adam, AdamW, Optimizer

from impasto_training.devices import device, from_bytes, mixed_precision
from impasto_training.optimizers import Muon, descend, find_gradients, follow
from impasto_training.painter.augment import random_words
from impasto_training.painter.chain import Chain
from impasto_training.painter.feed import Batch, Feed
from impasto_training.painter.jury import Jury
from impasto_training.painter.lesson import PainterLesson
from impasto_training.painter.material import Material
from impasto_training.painter.networks import Drafter, Refiner, hidden_convolutions
from impasto_training.painter.prior import Prior
from impasto_training.painter.recipe import AnchoredNetworks, AnchoredRecipe
from impasto_training.replay import Replay

CONTEST = ("critics", "generators")  # every other loss has its weight in the recipe
RIVAL_PROMPTS = 256
WARM_UP_STEPS = 50
FULL_PACE_STEPS = 2000  # later, the generators would forget at that pace as much as they learn


def anchored_chain(networks: AnchoredNetworks, vectors: Tensor) -> Chain:
    code, gist = networks.code, vectors.shape[1]
    prior = Prior(vectors, code, networks.prior_width, networks.prior_depth, networks.prior_steps, networks.guidance)
    drafter = Drafter(networks, gist)
    refiners = [Refiner(networks, gist, widths) for widths in networks.refiner_widths]
    return Chain(prior, [drafter, *refiners], embedding_noise=code)


class AnchoredLesson(PainterLesson):
    def __init__(self, recipe: AnchoredRecipe, chain: Chain, material: Material, folder: Path) -> None:
        super().__init__(copy.deepcopy(chain).eval(), material)
        prior, drafter = chain.embedding, chain.stages[0]
        assert isinstance(prior, Prior) and isinstance(drafter, Drafter)
        self.recipe, self.chain, self.prior, self.importance = recipe, chain.train(), prior, drafter.importance()
        self.feed = Feed(recipe, material, folder)
        self.jury = Jury(recipe, material, condition=recipe.networks.code + prior.vectors.shape[1])
        for part in (*chain.stages, *self.jury.frozen_parts()) if recipe.compiled else ():
            part.forward = torch.compile(part.forward, dynamic=False)
        weights = [*chain.stages.parameters(), *self.jury.critics.parameters()]
        self.replays = {stages: Replay(partial(self._find_gradients, stages), weights) for stages in (2, 3)}

        kernels = [layer.weight for layer in hidden_convolutions(chain.stages)]
        others = [weight for weight in chain.stages.parameters() if not any(weight is kernel for kernel in kernels)]
        self.for_stages: list[Optimizer] = [
            Muon(kernels, recipe.kernel_rate, momentum=0.5),
            Adam(others, recipe.generator_rate, betas=(0.0, 0.99), fused=True),
        ]
        self.for_critics = Adam(self.jury.critics.parameters(), recipe.critic_rate, betas=(0.0, 0.99), fused=True)
        self.for_prior = AdamW(prior.parameters(), recipe.prior_rate, weight_decay=0.1, fused=True)
        self.parts = {
            "chain": chain, "average": self.result, "critics": self.jury.critics, "for_kernels": self.for_stages[0],
            "for_stages": self.for_stages[1], "for_critics": self.for_critics, "for_prior": self.for_prior,
        }  # fmt: skip

    def step(self, number: int, progress: float) -> dict[str, float]:
        batch = Batch(*(each.to(device()) for each in self.feed.batch(number)))
        count, words = len(batch.canvases), random_words(batch.mentions)
        real = from_bytes(torch.where(batch.mirrored.view(-1, 1, 1, 1), batch.canvases.flip(2), batch.canvases))
        find = self.replays[3 if progress >= self.recipe.stage_3_from else 2]
        losses = find(real, batch.codes[:count], words[: count + RIVAL_PROMPTS])

        pace = min(1, (number + 1) / WARM_UP_STEPS, 0.08 + 1.25 * (1 - progress))
        descend([self.for_critics], pace)
        descend(self.for_stages, pace * min(1, FULL_PACE_STEPS / (number + 1)) ** 0.5)
        lessons = zip(*(each[count:].split(self.recipe.prior_batch) for each in (words, batch.codes)), strict=True)
        losses["prior"] = torch.stack([self._teach_prior(words, codes, pace) for words, codes in lessons]).mean()
        follow(self.result, self.chain, 1 - 0.5 ** (1 / (0.02 * number + 1)))  # a half-life of 2% of the run
        self.feed.batch(number + 1)  # while a GPU is still at work on this one
        return {name: loss.item() for name, loss in losses.items()}

    def _find_gradients(self, stages: int, real: Tensor, code: Tensor, words: Tensor) -> dict[str, Tensor]:
        with mixed_precision():
            condition = self._condition(code, words[: len(code)])
            losses = self.jury.losses(list(self.chain.stages)[:stages], real, condition, words)
        weighted = [getattr(self.recipe, f"{name}_weight") * losses[name] for name in losses if name not in CONTEST]
        find_gradients(losses["critics"], [self.for_critics], keep_graph=True)
        find_gradients(losses["generators"] + sum(weighted), self.for_stages)
        for network in (self.chain.stages, self.jury.critics):
            nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
        return {name: loss.detach() for name, loss in losses.items()}

    @torch.no_grad()
    def _condition(self, code: Tensor, words: Tensor) -> Tensor:
        """Near each painting's own code. For the unanchored, the prior's, which are what users will paint from."""
        condition = torch.cat([0.95 * code + 0.31 * torch.randn_like(code), self.prior.gist(words)], dim=1)
        if self.jury.anchored < len(code):
            condition[self.jury.anchored :] = self.result.condition(words[self.jury.anchored :])
        return condition

    def _teach_prior(self, words: Tensor, codes: Tensor, pace: float) -> Tensor:
        with mixed_precision():
            loss = self.prior.loss(words, codes, self.importance)
        find_gradients(loss, [self.for_prior])
        descend([self.for_prior], pace)
        return loss.detach()
