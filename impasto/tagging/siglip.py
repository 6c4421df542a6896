"""The frozen SigLIP backbone, which puts pictures and text in one space."""

from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from impasto.files import cache_folder, write_whole
from impasto.graphs import Floats, Graph, RuntimeGraph, has_gpu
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
        return self._pictures(pixels=np.stack([squash(picture, SIDE) for picture in pictures]))[0]

    def read(self, texts: Sequence[str]) -> Floats:
        """Unit-length embeddings [n, 768]."""
        return self._texts(tokens=np.array([self._tokenizer.encode(text).ids for text in texts], np.int64))[0]

    @cached_property
    def _pictures(self) -> Graph:
        return RuntimeGraph(tower_file(TOWERS[0]), singly=True)

    @cached_property
    def _texts(self) -> Graph:
        return RuntimeGraph(tower_file(TOWERS[1]), singly=True)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(SIGLIP.file("tokenizer.json")))
        tokenizer.enable_truncation(TOKENS)
        tokenizer.enable_padding(length=TOKENS, pad_id=1, pad_token="</s>")
        return tokenizer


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
