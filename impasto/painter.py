"""A painter's networks, run in this process."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from impasto.bundle import MEANINGS, Bundle
from impasto.graphs import Floats, Graph, RuntimeGraph, has_gpu
from impasto.keywords import Vocabulary
from impasto.painting import Brief, Canvas

GRAPHS = ("embedding.onnx", "stage-1.onnx", "stage-2.onnx", "stage-3.onnx")
NORMAL_QUANTILES = np.array([NormalDist().inv_cdf((byte + 0.5) / 256) for byte in range(256)], np.float32)


def vocabulary_of(bundle: Bundle) -> Vocabulary:
    meanings = json.loads((bundle.folder / MEANINGS).read_bytes())
    return Vocabulary(bundle.manifest.vocabulary, meanings, bundle.manifest.emotions)


class LocalEmbedder:
    def __init__(self, bundle: Bundle) -> None:
        self._vocabulary, self._graph = vocabulary_of(bundle), RuntimeGraph(bundle.folder / GRAPHS[0])

    async def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    async def embed(self, briefs: Sequence[Brief]) -> list[Canvas]:
        words = np.zeros((len(briefs), len(self._vocabulary.words)), np.float32)
        for row, brief in zip(words, briefs, strict=True):
            row[[self._vocabulary.index[word] for word in brief.words]] = 1
        variety = np.array([[brief.variety] for brief in briefs], np.float32)
        (conditions,) = self._graph(
            words=words, noise=variety * _noise(self._graph, 0, [brief.seed for brief in briefs])
        )
        return [Canvas(brief.seed, condition) for brief, condition in zip(briefs, conditions, strict=True)]


class LocalStage:
    def __init__(self, bundle: Bundle, number: int) -> None:
        from impasto.compiled import CompiledGraph  # only a process that holds a stage needs OpenVINO

        self._number = number
        self._graph = (RuntimeGraph if has_gpu() else CompiledGraph)(bundle.folder / GRAPHS[number])

    async def paint(self, canvases: Sequence[Canvas]) -> list[Canvas]:
        (pictures,) = self._graph(
            pixels=np.array([canvas.pixels for canvas in canvases if canvas.pixels is not None], np.uint8),
            condition=np.stack([canvas.condition for canvas in canvases]),
            noise=_noise(self._graph, self._number, [canvas.seed for canvas in canvases]),
        )
        return [replace(canvas, pixels=pixels) for canvas, pixels in zip(canvases, pictures, strict=True)]

    def rehearse(self) -> None:
        """Run on blank inputs, to show that the network works."""
        self._graph(
            **{
                name: np.zeros([1, *shape], np.uint8 if name == "pixels" else np.float32)
                for name, shape in self._graph.inputs.items()
            }
        )


def _noise(graph: Graph, hop: int, seeds: Sequence[int]) -> Floats:
    """Each painting draws its own, so its neighbours in a batch do not matter.

    It is made from raw bits, which is quicker than NumPy's normal numbers and the same in every version of NumPy.
    """
    size = math.prod(shape := graph.inputs.get("noise", [0]))
    bits = np.stack([np.random.PCG64([hop, seed]).random_raw(size // 8 + 1) for seed in seeds])
    return NORMAL_QUANTILES.take(bits.view(np.uint8)[:, :size]).reshape(len(seeds), *shape)
