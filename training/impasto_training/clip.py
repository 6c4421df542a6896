"""CLIP's view of pictures and words. Unlike a network trained on ImageNet, it knows faces and scenes."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from safetensors.torch import load_file
from timm.models.vision_transformer import checkpoint_filter_fn
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from impasto.pretrained import CLIP
from impasto_training.byte_linear import ByteLinear
from impasto_training.devices import has_fast_bfloat16, has_fast_int8
from impasto_training.frozen import scaled

SIDE, PATCH = 160, 32  # half the cost of the 224 px that it was trained at
SCALE = ((0.481, 0.458, 0.408), (0.269, 0.261, 0.276))
TAPS = {4: 1.2, 8: 2.6}  # blocks, with the spread of their normalised output
EMBEDDING_SPREAD = 0.26
MOST_TOKENS = 9  # which leaves four for a word
TEXT_LAYER = {"self_attn": "attn", "linear1": "mlp.c_fc", "linear2": "mlp.c_proj", "norm1": "ln_1", "norm2": "ln_2"}


def _weights() -> dict[str, Tensor]:
    return load_file(CLIP.folder() / "open_clip_model.safetensors")


class ClipFeatures(nn.Module):
    """Two 5 x 5 feature maps and the embedding as a 1 x 1 one, at about unit variance. It runs in `mixed_precision`."""

    widths = (768, 768, 512)

    def __init__(self) -> None:
        super().__init__()
        network: Any = timm.create_model("vit_base_patch32_clip_quickgelu_224", img_size=SIDE, num_classes=512)
        network.load_state_dict(checkpoint_filter_fn(_weights(), network))
        self.network = network.eval().requires_grad_(False)
        for block in network.blocks:
            block.attn.fused_attn = False  # with so few cells, the fused kernel's gradient is the slower
        for name, layer in list(network.blocks.named_modules()):
            if isinstance(layer, nn.Linear) and has_fast_bfloat16():
                layer.bfloat16()  # or autocast would convert the frozen weights on every call
            elif isinstance(layer, nn.Linear) and has_fast_int8():
                network.blocks.set_submodule(name, ByteLinear(layer))

    def forward(self, pictures: Tensor) -> list[Tensor]:
        network = self.network
        pictures = functional.interpolate(scaled(pictures, SCALE), SIDE, mode="bilinear")
        patches = functional.pixel_unshuffle(pictures, PATCH).flatten(2).mT
        tokens = network.norm_pre(network._pos_embed(patches @ network.patch_embed.proj.weight.flatten(1).T))
        maps = []
        for number, block in enumerate(network.blocks):
            tokens = block(tokens)
            if number in TAPS:
                maps.append(block.norm2(tokens[:, 1:]).mT.unflatten(2, (SIDE // PATCH, -1)) / TAPS[number])
        return [*maps, network.head(network.norm(tokens[:, 0]))[..., None, None] / EMBEDDING_SPREAD]


@torch.no_grad()
def read_words(words: Sequence[str]) -> Tensor:
    """How the embedding of "a painting of" each word differs from the mean of them all: [words, 512]."""
    weights, tokenizer = _weights(), Tokenizer.from_file(str(CLIP.folder() / "tokenizer.json"))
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
