"""Gives each word of a vocabulary a vector, and its neighbours in English."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor
from torch.nn import functional

from impasto.files import cache_folder, write_whole
from impasto.pretrained import MINILM
from impasto.text import FILLERS

WORD2VEC = 64
# The least cosine at which two words mean much the same. A painter's rarer words are largely names and places,
# whose loose neighbours are other names and places, so more is asked of them.
NEAR, NEAR_TO_A_RARE_WORD, COMMON_WORDS = 0.6, 0.78, 700
# Old titles hold words that now offend. They paint if they are typed, but no other word is turned into one.
DATED = frozenset({"gypsy", "homo", "negress", "negro", "savage", "squaw"})


def mentions(bags: Sequence[Sequence[int]], size: int) -> Tensor:
    """How often each word is in each bag: [bags, size]."""
    return torch.from_numpy(np.stack([np.bincount(bag, minlength=size) for bag in bags])).float()


def word2vec(bags: Sequence[Sequence[int]], size: int, inherited: Tensor | None) -> Tensor:
    """Unit vectors [size, 64]. A picture's words are one another's context."""
    if inherited is not None:
        return _extend(inherited[:, :WORD2VEC], bags, size)
    from gensim.models import Word2Vec

    shuffle = np.random.default_rng(0).permutation
    sentences = [[str(word) for word in shuffle(np.unique(bag))] for bag in bags]
    model = Word2Vec(sentences, vector_size=WORD2VEC, window=12, min_count=1, sg=1, epochs=10, workers=1, seed=0)
    return functional.normalize(torch.from_numpy(model.wv[[str(word) for word in range(size)]]))


def _extend(known: Tensor, bags: Sequence[Sequence[int]], size: int) -> Tensor:
    """New words must share the space of the known ones, so each starts from the company it keeps."""
    vectors = functional.pad(known, (0, 0, 0, size - len(known)))
    for bag in map(np.unique, bags):
        vectors[bag[bag >= len(known)]] += known[bag[bag < len(known)]].sum(0)
    return functional.normalize(vectors)


class English:
    """What words mean, according to a small text model."""

    def __init__(self) -> None:
        from tokenizers import Tokenizer
        from transformers import BertModel
        from transformers.utils import logging

        logging.disable_progress_bar()
        self._tokenizer = Tokenizer.from_file(str(MINILM.folder() / "tokenizer.json"))
        self._tokenizer.enable_padding()
        self._model = BertModel.from_pretrained(MINILM.folder()).eval()

    def common_words(self) -> list[str]:
        """The whole words among the model's tokens, commonest first."""
        tokens = self._tokenizer.get_vocab()
        words = (word for word in tokens if word.isascii() and word.isalpha() and len(word) > 2)
        return sorted(set(words) - FILLERS, key=tokens.__getitem__)

    @torch.no_grad()
    def vectors(self, words: Iterable[str]) -> Tensor:
        """Unit vectors [n, 384]."""
        words, parts = list(words), []
        for start in range(0, len(words), 512):
            encoded = self._tokenizer.encode_batch(words[start : start + 512])
            tokens, mask = torch.tensor([[each.ids, each.attention_mask] for each in encoded]).unbind(1)
            parts.append((self._model(tokens, mask).last_hidden_state * mask[..., None]).sum(1))
        return functional.normalize(torch.cat(parts))

    def meanings(self, words: Sequence[str]) -> dict[str, str]:
        """Every common word outside `words`, with the nearest one inside, or "" if none is near."""
        common, known = self.common_words(), set(words)
        least = [NEAR if rank < COMMON_WORDS else NEAR_TO_A_RARE_WORD for rank in range(len(words))]
        cosines = self._common_vectors(common) @ self.vectors(words).T
        cosines[:, [word in DATED for word in words]] = 0
        nearness, nearest = (cosines * (cosines >= torch.tensor(least))).max(1)
        pairs = zip(common, nearness.tolist(), nearest.tolist(), strict=True)
        return {other: words[word] if cosine else "" for other, cosine, word in pairs if other not in known}

    def _common_vectors(self, common: Sequence[str]) -> Tensor:
        path = cache_folder() / f"english-{MINILM.revision[:8]}-{len(common)}.safetensors"
        if not path.exists():
            write_whole(path, save({"vectors": self.vectors(common).half()}))
        return load_file(path)["vectors"].float()
