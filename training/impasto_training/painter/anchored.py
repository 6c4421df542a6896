"""The default method. Each real painting has a code; the generators learn to paint it from that code.

Being asked to resemble one painting keeps a generator from giving every seed the same layout, while the
critics supply what the code leaves open. The prior learns at the same time which codes suit which words.
"""

import copy
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Adam, AdamW, Optimizer

from impasto_training.devices import device, mixed_precision, to_tensor
from impasto_training.frozen import FrozenFeatures
from impasto_training.optimizers import Muon, descend, find_gradients, follow
from impasto_training.painter.augment import Window, random_words, tint
from impasto_training.painter.chain import Chain, grain
from impasto_training.painter.clip_judge import ClipJudge
from impasto_training.painter.codes import CODES
from impasto_training.painter.critics import contest, stage_critic
from impasto_training.painter.lesson import PainterLesson
from impasto_training.painter.losses import gist_distance, layout_distance, subject_distance, texture_distance
from impasto_training.painter.material import Material
from impasto_training.painter.networks import Drafter, Refiner, hidden_convolutions
from impasto_training.painter.prior import Prior
from impasto_training.painter.recipe import AnchoredNetworks, AnchoredRecipe

WINDOW = 112  # how much of a picture a critic sees
MARGIN = 4  # around the part of a stage 2 picture that stage 3 refines, to spare it false edges
CONTEST = ("critics", "generators")  # every other loss has its weight in the recipe
WARM_UP_STEPS = 50
FULL_PACE_STEPS = 2000  # later, the generators would forget at that pace as much as they learn


def anchored_chain(networks: AnchoredNetworks, vectors: Tensor) -> Chain:
    prior = Prior(
        vectors, networks.code, networks.prior_width, networks.prior_depth, networks.prior_steps, networks.guidance
    )
    drafter = Drafter(networks.code, vectors.shape[1], networks.draft_widths, networks.draft_depths)
    refiners = [Refiner(networks.code, vectors.shape[1], widths) for widths in networks.refiner_widths]
    return Chain(prior, [drafter, *refiners], embedding_noise=networks.code)


class AnchoredLesson(PainterLesson):
    def __init__(self, recipe: AnchoredRecipe, chain: Chain, material: Material, folder: Path) -> None:
        super().__init__(copy.deepcopy(chain).eval(), material)
        self.recipe, self.chain, self.codes = recipe, chain.train(), np.load(folder / CODES, mmap_mode="r")
        assert isinstance(chain.embedding, Prior)
        self.prior, self.features = chain.embedding, FrozenFeatures().to(device())
        self.critics = nn.ModuleList(stage_critic(recipe.networks.code, on_features=stage > 0) for stage in range(3))
        if recipe.clip_weight:
            self.clip = ClipJudge(material, recipe.networks.code)
            self.critics.append(self.clip.critic)
        self.critics.to(device()).to(memory_format=torch.channels_last)
        self.bags = [*material.train.bags, *material.train.bags, *([word] for word in material.inherited)]

        kernels = [layer.weight for layer in hidden_convolutions(chain.stages)]
        others = [weight for weight in chain.stages.parameters() if not any(weight is kernel for kernel in kernels)]
        self.for_stages: list[Optimizer] = [
            Muon(kernels, recipe.kernel_rate, momentum=0.5),
            Adam(others, recipe.generator_rate, betas=(0.0, 0.99), fused=True),
        ]
        self.for_critics = Adam(self.critics.parameters(), recipe.critic_rate, betas=(0.0, 0.99), fused=True)
        self.for_prior = AdamW(chain.embedding.parameters(), recipe.prior_rate, weight_decay=0.1, fused=True)
        self.parts = {
            "chain": chain, "average": self.result, "critics": self.critics, "for_kernels": self.for_stages[0],
            "for_stages": self.for_stages[1], "for_critics": self.for_critics, "for_prior": self.for_prior,
        }  # fmt: skip

    def step(self, number: int, progress: float) -> dict[str, float]:
        with mixed_precision():
            losses = self._losses(progress >= self.recipe.stage_3_from and number % self.recipe.stage_3_every == 0)
        weighted = [getattr(self.recipe, f"{name}_weight") * losses[name] for name in losses if name not in CONTEST]
        find_gradients(losses["critics"], [self.for_critics], keep_graph=True)
        find_gradients(losses["generators"] + sum(weighted), self.for_stages)
        for network in (self.chain.stages, self.critics):
            nn.utils.clip_grad_norm_(network.parameters(), 1, foreach=True)
        pace = min(1, (number + 1) / WARM_UP_STEPS, 0.08 + 1.25 * (1 - progress))
        descend([self.for_critics], pace)
        descend(self.for_stages, pace * min(1, FULL_PACE_STEPS / (number + 1)) ** 0.5)
        losses["prior"] = torch.stack([self._teach_prior(pace) for _ in range(self.recipe.prior_updates)]).mean()
        follow(self.result, self.chain, 1 - 0.5 ** (1 / (0.02 * number + 1)))  # a half-life of 2% of the run
        return {name: loss.item() for name, loss in losses.items()}

    def _losses(self, with_stage_3: bool) -> dict[str, Tensor]:
        real, code, words = self._batch()
        halved = functional.interpolate(real, scale_factor=0.5, mode="bilinear")
        condition = self.prior.condition(words, 0.95 * code + 0.31 * torch.randn_like(code))
        losses: dict[str, Tensor] = defaultdict(lambda: code.new_zeros(()))

        draft = self.chain.stages[0](condition, grain(code, 64))
        self._judge(0, draft, functional.avg_pool2d(halved, 2), code, losses)
        refined = self.chain.stages[1](draft, condition, grain(code, 128))
        window = Window.random(len(code), 128, WINDOW)
        self._judge(1, window.of(refined), window.of(halved), code, losses)
        # Left alone, stage 1 would pass notes to stage 2 in the form of noise, rather than paint a picture.
        sharper = functional.avg_pool2d(refined.detach(), 2)
        losses["layout"] = layout_distance(draft, halved) + functional.l1_loss(draft, sharper)
        # Later stages get the picture as bytes, so nothing may be kept outside their range.
        losses["generators"] += sum(10 * functional.relu(each.float().abs() - 1).mean() for each in (draft, refined))

        if self.recipe.clip_weight:
            for_critic, losses["clip"], losses["words"] = self.clip(refined, halved, code, words)
            losses["critics"] += for_critic
        if with_stage_3:
            window = Window.random(len(code), 128, WINDOW // 2 + 2 * MARGIN)
            finished = self.chain.stages[2](window.of(refined), condition, grain(code, 2 * window.side))
            inner = window.inner(128, WINDOW)
            self._judge(2, inner.of(finished), inner.of(window.doubled().of(real)), code, losses)
        return losses

    def _judge(self, stage: int, painted: Tensor, real: Tensor, code: Tensor, losses: dict[str, Tensor]) -> None:
        painted, real = tint(painted.float().clamp(-1.1, 1.1), real)
        painted_maps, real_maps = [painted], [real]
        if stage > 0:
            painted_maps += self.features.standardised(painted)
            real_maps += self.features.standardised(real)
            pairs = list(zip(painted_maps, real_maps, strict=True))
            losses["texture"] += sum(texture_distance(*pair) for pair in pairs[1:4]) / 3
            losses["subject"] += sum(subject_distance(*pair) for pair in pairs[2:]) / 3 + gist_distance(*pairs[4]) / 2
        for_critic, for_generators = contest(self.critics[stage], painted_maps, real_maps, code)
        losses["critics"] += for_critic
        losses["generators"] += for_generators

    def _batch(self) -> tuple[Tensor, Tensor, Tensor]:
        """Pictures with their codes and some of their words. The second half of the codes is for the mirror images."""
        count = len(self.material.train.paths)
        rows = torch.randint(2 * count, (self.recipe.schedule.batch,))
        canvases, mirrored = self.material.train.canvases((rows % count).tolist()), (rows >= count).numpy()
        canvases[mirrored] = canvases[mirrored, :, ::-1]
        return to_tensor(canvases), self._codes(rows), self._words(rows)

    def _teach_prior(self, pace: float) -> Tensor:
        rows = torch.randint(len(self.codes), (self.recipe.prior_batch,))
        importance = self.chain.stages[0].get_buffer("sketch.spread")
        with mixed_precision():
            loss = self.prior.loss(self._words(rows), self._codes(rows), importance)
        find_gradients(loss, [self.for_prior])
        descend([self.for_prior], pace)
        return loss.detach()

    def _words(self, rows: Tensor) -> Tensor:
        return random_words(self.material.mentions([self.bags[row] for row in rows.tolist()]))

    def _codes(self, rows: Tensor) -> Tensor:
        return torch.from_numpy(self.codes[rows.numpy()]).to(device(), torch.float32)
