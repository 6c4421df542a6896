"""The frozen SigLIP backbone, which puts pictures and text in one space."""

from collections.abc import Callable, Sequence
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
from impasto.pretrained import SIGLIP
from impasto.tagging import towers

# Names what `see` returns. Caches and bundles are keyed by it, so it changes when the towers do.
FEATURES = "siglip-base-1"


class Siglip:
    """Each tower is built on first use, and kept on disk."""

    def see(self, pictures: Sequence[Image.Image]) -> Floats:
        """Unit-length features [n, views, 768]. View 0 is the embedding that text can be compared with."""
        return self._run(self._pictures, np.stack([squash(picture, towers.SIDE) for picture in pictures]))

    def read(self, texts: Sequence[str]) -> Floats:
        """Unit-length embeddings [n, 768]."""
        return self._run(self._texts, np.array([self._tokenizer.encode(text).ids for text in texts], np.int64))

    @cached_property
    def _pictures(self) -> Graph:
        return _load(towers.picture_tower)

    @cached_property
    def _texts(self) -> Graph:
        return _load(towers.text_tower)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(SIGLIP.folder() / "tokenizer.json"))
        tokenizer.enable_truncation(towers.TOKENS)
        tokenizer.enable_padding(length=towers.TOKENS, pad_id=1, pad_token="</s>")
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


def _load(build: Callable[[Path, bool], bytes]) -> Graph:
    int8 = not has_gpu()
    path = cache_folder() / "graphs" / f"{FEATURES}-{build.__name__}-{'int8' if int8 else 'float'}.onnx"
    if not path.exists():
        write_whole(path, build(SIGLIP.folder() / "model.safetensors", int8))
    return Graph(path)
