"""The frozen SigLIP backbone, which puts pictures and text in one space."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tokenizers import Tokenizer

from impasto.cores import core_count
from impasto.files import cache_folder, write_whole
from impasto.graphs import Floats, Graph, has_gpu
from impasto.images import squash
from impasto.pretrained import SIGLIP, supplied

# Names what `see` returns. Caches and bundles are keyed by it, so it changes when the towers do.
FEATURES = "siglip-base-1"
SIDE, TOKENS, WIDTH = 224, 64, 768
TAPPED_LAYERS = (3, 6, 9, 12)
TOWERS = ("picture_tower", "text_tower")


class Siglip:
    """Each tower is built on first use, and kept on disk."""

    def see(self, pictures: Sequence[Image.Image]) -> Floats:
        """Unit-length features [n, views, 768]. View 0 is the embedding that text can be compared with."""
        return self._run(self._pictures, np.stack([squash(picture, SIDE) for picture in pictures]))

    def read(self, texts: Sequence[str]) -> Floats:
        """Unit-length embeddings [n, 768]."""
        return self._run(self._texts, np.array([self._tokenizer.encode(text).ids for text in texts], np.int64))

    @cached_property
    def _pictures(self) -> Graph:
        return Graph(tower_file(TOWERS[0]))

    @cached_property
    def _texts(self) -> Graph:
        return Graph(tower_file(TOWERS[1]))

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(SIGLIP.file("tokenizer.json")))
        tokenizer.enable_truncation(TOKENS)
        tokenizer.enable_padding(length=TOKENS, pad_id=1, pad_token="</s>")
        return tokenizer

    @staticmethod
    def _run(graph: Graph, batch: NDArray[Any]) -> Floats:
        # In int8, a batch would share its quantisation steps and neighbours would change a result.
        (port,) = graph.inputs
        parts = [batch] if has_gpu() else np.split(batch, len(batch))
        with ThreadPoolExecutor(core_count()) as pool:
            return np.concatenate(list(pool.map(lambda part: graph(**{port: part})[0], parts)))


@cache
def siglip() -> Siglip:
    return Siglip()


def tower_file(tower: str) -> Path:
    int8 = not has_gpu()
    name = f"{FEATURES}-{tower}-{'int8' if int8 else 'float'}.onnx"
    path = supplied(name) or cache_folder() / "graphs" / name
    if not path.exists():
        from impasto.tagging import towers  # onnx is slow to import, and needed only this once

        write_whole(path, getattr(towers, tower)(SIGLIP.file("model.safetensors"), int8))
    return path
