"""Painters in eager fp32 PyTorch, behind the pipeline's own protocols."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from impasto.bundle import WEIGHTS, Bundle
from impasto.keywords import Vocabulary
from impasto.painter import GRAPHS, vocabulary_of
from impasto.painting import SIDES, Brief, Canvas
from impasto_training.painter.anchored import anchored_chain
from impasto_training.painter.chain import Chain, grain
from impasto_training.painter.course import VECTORS
from impasto_training.painter.paper_networks import paper_chain
from impasto_training.painter.recipe import AnchoredNetworks, PaperNetworks
from impasto_training.painter.vectors import mentions
from impasto_training.recipes import read_recipe
from impasto_training.rounding import load_unrounded

STARTER = Bundle.open("painter")


def starter_chain() -> Chain:
    weights = load_unrounded(STARTER.folder / WEIGHTS)
    chain = anchored_chain(AnchoredNetworks(**STARTER.manifest.recipe["networks"]), weights[VECTORS])
    chain.load_state_dict(weights)
    return chain.eval().requires_grad_(False)


def untrained_paper_chain() -> Chain:
    networks = PaperNetworks(**read_recipe("painter", "paper")["networks"])
    return paper_chain(networks, torch.randn(len(STARTER.manifest.vocabulary), 64)).eval().requires_grad_(False)


class EagerEmbedder:
    def __init__(self, chain: Chain) -> None:
        self._chain, self._vocabulary = chain, vocabulary_of(STARTER)

    async def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    async def embed(self, briefs: Sequence[Brief]) -> list[Canvas]:
        index = self._vocabulary.index
        with torch.inference_mode():
            words = mentions([[index[word] for word in brief.words] for brief in briefs], len(index))
            conditions = self._chain.condition(words).numpy()
        return [Canvas(brief.seed, condition) for brief, condition in zip(briefs, conditions, strict=True)]


class EagerStage:
    def __init__(self, chain: Chain, number: int) -> None:
        self._side, self._call = SIDES[number - 1], chain.ports(len(STARTER.manifest.vocabulary))[GRAPHS[number]].call

    async def paint(self, canvases: Sequence[Canvas]) -> list[Canvas]:
        condition = torch.from_numpy(np.stack([canvas.condition for canvas in canvases]))
        earlier = [np.asarray(canvas.pixels) for canvas in canvases if canvas.pixels is not None]
        pixels = [torch.from_numpy(np.stack(earlier))] if earlier else []
        with torch.inference_mode():
            pictures = np.asarray(self._call(condition, grain(condition, self._side), *pixels))
        return [replace(canvas, pixels=picture) for canvas, picture in zip(canvases, pictures, strict=True)]
