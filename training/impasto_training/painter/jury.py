"""Has the generators paint a batch, and turns what the critics and frozen networks make of it into losses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from impasto_training.clip_text import read_words
from impasto_training.devices import device, mixed_precision, to_tensor
from impasto_training.frozen import FrozenFeatures
from impasto_training.painter.augment import Window, glimpse, tint
from impasto_training.painter.chain import grain
from impasto_training.painter.critics import cell_critic, contest, stage_critic
from impasto_training.painter.losses import (
    gist_distance,
    layout_distance,
    subject_distance,
    texture_distance,
    wording_loss,
)
from impasto_training.painter.material import Material
from impasto_training.painter.recipe import AnchoredRecipe
from impasto_training.vision import SIDE, Vision, clip_vision, dino_vision

WINDOW = 112  # how much of a stage 2 picture its critic sees
MARGIN = 4  # around the part of a stage 2 picture that stage 3 refines, to spare it false edges
USUAL_PICTURES = 128


class Standardised:
    """Features count by how they differ from the usual ones. Taken whole, the dullest are the nearest to all."""

    def __init__(self, vision: Vision, usual: Tensor) -> None:
        self.vision = vision
        with mixed_precision():
            self.moments = [torch.std_mean(each.float(), (0, 2, 3), keepdim=True) for each in vision(usual)]
        self.widths = [mean.shape[1] for _, mean in self.moments]

    def __call__(self, pictures: Tensor) -> list[Tensor]:
        maps = zip(self.vision(pictures), self.moments, strict=True)
        return [(features - mean) / (spread + 1e-3) for features, (spread, mean) in maps]


class Jury:
    """The first `anchored` pictures of a batch must resemble the real ones beside them. All must pass for real."""

    def __init__(self, recipe: AnchoredRecipe, material: Material, condition: int) -> None:
        self.recipe, self.anchored = recipe, recipe.schedule.batch - int(recipe.schedule.batch * recipe.unanchored)
        self.features, self.transformers = FrozenFeatures().to(device()), list[Standardised]()
        if recipe.transformers:
            rows = range(0, len(material.train.paths), max(1, len(material.train.paths) // USUAL_PICTURES))
            (usual,) = glimpse(to_tensor(material.train.canvases(rows)), side=SIDE)
            self.transformers = [Standardised(vision(), usual) for vision in (clip_vision, dino_vision)]
            self.words = read_words(material.words).to(device())
        self.critics = nn.ModuleList(stage_critic(condition, recipe.critic_breadth, stage > 0) for stage in range(3))
        self.critics.extend(cell_critic(condition, each.widths) for each in self.transformers)
        self.critics.to(device()).to(memory_format=torch.channels_last)

    def frozen_parts(self) -> list[nn.Module]:
        """A transformer's blocks are all alike, so they share one compilation."""
        return [self.features, *(block for each in self.transformers for block in each.vision.network.blocks)]

    def losses(self, stages: Sequence[nn.Module], real: Tensor, condition: Tensor, words: Tensor) -> dict[str, Tensor]:
        """`stages` are the first two, or all. `words` are the pictures' own, followed by rivals."""
        halved = functional.interpolate(real, scale_factor=0.5, mode="bilinear")
        told = condition.clone()
        told[self.anchored :, : self.recipe.networks.code].zero_()  # those codes are not the real pictures'

        draft = stages[0](condition, grain(condition, 64))
        refined = stages[1](draft, condition, grain(condition, 128))
        window = Window.random(len(real), 128, WINDOW)
        # Left alone, stage 1 would pass notes to stage 2 in the form of noise, rather than paint a picture.
        terms = [
            ("layout", functional.l1_loss(draft, functional.avg_pool2d(refined.detach(), 2))),
            ("layout", layout_distance(draft[: self.anchored], halved[: self.anchored])),
            # Later stages get the picture as bytes, so nothing may be kept outside their range.
            *(("generators", 10 * functional.relu(each.float().abs() - 1).mean()) for each in (draft, refined)),
            *self._on_stage(0, draft, functional.avg_pool2d(halved, 2), told),
            *self._on_stage(1, window.of(refined), window.of(halved), told),
        ]
        for finisher in stages[2:]:
            window = Window.random(len(real), 128, self.recipe.stage_3_window // 2 + 2 * MARGIN)
            finished = finisher(window.of(refined), condition, grain(condition, 2 * window.side))
            inner, real = window.inner(128, self.recipe.stage_3_window), window.doubled().of(real)
            terms += self._on_stage(2, inner.of(finished), inner.of(real), told)
            terms += self._by_transformers(finished, real, told, words)
        totals: dict[str, Tensor] = defaultdict(lambda: real.new_zeros(()))
        for name, term in terms:
            totals[name] = totals[name] + term
        return totals

    def _on_stage(self, stage: int, painted: Tensor, real: Tensor, told: Tensor) -> Iterator[tuple[str, Tensor]]:
        painted, real = tint(painted.float().clamp(-1.1, 1.1), real)
        painted_maps, real_maps = [painted], [real]
        if stage > 0:
            painted_maps += self.features.standardised(painted)
            real_maps += self.features.standardised(real)
        if stage > 0 and real.shape[-1] == WINDOW:  # a code says too little to match a larger picture by
            pairs = self._anchored_pairs(painted_maps, real_maps)
            yield from (("texture", texture_distance(*pair) / 3) for pair in pairs[1:4])
            yield from (("subject", subject_distance(*pair) / 3) for pair in pairs[2:])
            yield "subject", gist_distance(*pairs[4]) / 2
        yield from contest(self.critics[stage], painted_maps, real_maps, told).items()

    def _by_transformers(
        self, painted: Tensor, real: Tensor, told: Tensor, words: Tensor
    ) -> Iterator[tuple[str, Tensor]]:
        for number, transformer in enumerate(self.transformers):
            painted_maps, real_maps = map(transformer, tint(*glimpse(painted.clamp(-1.1, 1.1), real, side=SIDE)))
            *cells, embeddings = self._anchored_pairs(painted_maps, real_maps)
            yield from (("likeness", subject_distance(*pair) / len(cells)) for pair in cells)
            yield "theme", gist_distance(*embeddings)
            yield from contest(self.critics[3 + number], painted_maps, real_maps, told).items()
            if number == 0:
                yield "words", wording_loss(painted_maps[-1].flatten(1), words @ self.words)

    def _anchored_pairs(self, painted: Sequence[Tensor], real: Sequence[Tensor]) -> list[tuple[Tensor, Tensor]]:
        return [(one[: self.anchored], other[: self.anchored]) for one, other in zip(painted, real, strict=True)]
