"""The method of "Words as Art Materials": three WGAN-GPs, all updated at the end of each batch."""

from functools import partial

import numpy as np
import torch
from PIL import Image, ImageFilter
from torch import Tensor
from torch.nn import functional
from torch.optim import Adam
from torchvision.transforms import ColorJitter

from impasto.painting import SIDES
from impasto_training.devices import device, mixed_precision, to_tensor, worker_count
from impasto_training.optimizers import descend, find_gradients
from impasto_training.painter.chain import Chain
from impasto_training.painter.lesson import PainterLesson
from impasto_training.painter.losses import gradient_penalty, wasserstein
from impasto_training.painter.material import Material
from impasto_training.painter.paper_networks import paper_critics
from impasto_training.painter.recipe import PaperRecipe

JITTER = ColorJitter(brightness=(0.6, 1.6), contrast=(0.6, 1.6), saturation=(0.6, 1.6), hue=0.2)
BLUR_RADIUS = 3


class PaperLesson(PainterLesson):
    def __init__(self, recipe: PaperRecipe, chain: Chain, material: Material) -> None:
        super().__init__(chain, material)
        self.recipe = recipe
        self.critics = paper_critics(recipe.networks).to(device()).to(memory_format=torch.channels_last)
        self.for_stages = Adam(chain.parameters(), recipe.generator_rate, betas=(recipe.beta, 0.999), fused=True)
        self.for_critics = Adam(self.critics.parameters(), recipe.critic_rate, betas=(recipe.beta, 0.999), fused=True)
        self.parts = {
            "chain": chain,
            "critics": self.critics,
            "for_stages": self.for_stages,
            "for_critics": self.for_critics,
        }

    def step(self, number: int, progress: float) -> dict[str, float]:
        with mixed_precision():
            losses = self._losses(*self._batch())
        find_gradients(
            losses["critics"] + self.recipe.penalty_weight * losses["penalty"], [self.for_critics], keep_graph=True
        )
        find_gradients(losses["generators"] + self.recipe.l1_weight * losses["l1"], [self.for_stages])
        epoch = number * self.recipe.schedule.batch * worker_count() / len(self.material.train.paths)
        for optimizer in (self.for_stages, self.for_critics):
            descend(
                [optimizer],
                max(0.5 ** (epoch // self.recipe.halving_epochs), self.recipe.least_rate / optimizer.defaults["lr"]),
            )
        return {name: loss.item() for name, loss in losses.items()}

    def _losses(self, words: Tensor, canvases: Tensor) -> dict[str, Tensor]:
        condition, pictures = self.result.train().condition(words), list[Tensor]()
        losses = dict.fromkeys(("critics", "penalty", "generators", "l1"), canvases.new_zeros(()))
        for stage, critic, side in zip(self.result.stages, self.critics, SIDES, strict=True):
            painted, real = (
                stage(*pictures, condition, None).float(),
                functional.avg_pool2d(canvases, SIDES[-1] // side),
            )
            judge, pictures = partial(critic, condition=condition), [painted.detach()]
            chance, blend = torch.rand(2, len(real), device=real.device)
            scores = judge(painted)
            terms = {
                "critics": wasserstein(judge(real), scores, flipped=chance < self.recipe.label_flips),
                "penalty": gradient_penalty(judge, real, painted, blend),
                "generators": -scores.mean(),
                "l1": functional.l1_loss(painted, real),
            }
            losses = {name: losses[name] + terms[name] for name in losses}
        return losses

    def _batch(self) -> tuple[Tensor, Tensor]:
        train = self.material.train
        rows = torch.randint(len(train.paths), (self.recipe.schedule.batch,)).tolist()
        blurs = [ImageFilter.GaussianBlur(BLUR_RADIUS * torch.rand(()).item()) for _ in rows]
        pictures = [
            JITTER(Image.fromarray(canvas).filter(blur))
            for canvas, blur in zip(train.canvases(rows), blurs, strict=True)
        ]
        return self.material.worded([train.bags[row] for row in rows]), to_tensor(np.stack(pictures))
