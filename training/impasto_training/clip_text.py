"""What words mean to CLIP."""

from collections.abc import Sequence

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from impasto.pretrained import CLIP

MOST_TOKENS = 9  # which leaves four for a word
TEXT_LAYER = {"self_attn": "attn", "linear1": "mlp.c_fc", "linear2": "mlp.c_proj", "norm1": "ln_1", "norm2": "ln_2"}


@torch.no_grad()
def read_words(words: Sequence[str]) -> Tensor:
    """How the embedding of "a painting of" each word differs from the mean of them all: [words, 512]."""
    weights = load_file(CLIP.file("open_clip_model.safetensors"))
    tokenizer = Tokenizer.from_file(str(CLIP.file("tokenizer.json")))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    tokens = torch.tensor([each.ids for each in tokenizer.encode_batch([f"a painting of {word}" for word in words])])
    hidden = weights["token_embedding.weight"][tokens] + weights["positional_embedding"][: tokens.shape[1]]
    mask = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1])
    layer = nn.TransformerEncoderLayer(
        512, 8, 2048, dropout=0, activation=lambda x: x * (1.702 * x).sigmoid(), batch_first=True, norm_first=True
    )
    for number in range(12):
        for ours, theirs in TEXT_LAYER.items():
            part = layer.get_submodule(ours)
            part.load_state_dict(
                {name: weights[f"transformer.resblocks.{number}.{theirs}.{name}"] for name in part.state_dict()}
            )
        hidden = layer(hidden, mask, is_causal=True)
    ends = hidden[range(len(words)), tokens.argmax(1)]  # the closing token has the highest number
    ends = functional.layer_norm(ends, (512,), weights["ln_final.weight"], weights["ln_final.bias"])
    embeddings = functional.normalize(ends @ weights["text_projection"])
    return embeddings - embeddings.mean(0)
