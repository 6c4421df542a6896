import torch
from torch import nn
from torch.nn import functional

from impasto_training.byte_linear import ByteLinear
from impasto_training.clip import ClipFeatures, read_words
from impasto_training.devices import mixed_precision


def test_a_linear_layer_in_bytes_gives_nearly_the_same_results_and_gradients():
    torch.manual_seed(0)
    layer, features = nn.Linear(64, 96).requires_grad_(False), torch.randn(2, 17, 64, requires_grad=True)
    slope = torch.randn(2, 17, 96) * 1e-5
    exact, rounded = (
        (result, *torch.autograd.grad(result, features, slope))
        for result in (layer(features), ByteLinear(layer)(features))
    )
    for one, other in zip(exact, rounded, strict=True):
        assert 0 < (one - other).norm() < 0.02 * one.norm()


def test_clip_matches_pictures_to_words_of_any_length():
    colours = (2 * torch.eye(3) - 1)[..., None, None].expand(3, 3, 128, 128)
    with mixed_precision():
        seen = ClipFeatures()(colours)[-1].flatten(1).float()
    read = read_words(["red", "green", "blue", "llanfairpwllgwyngyllgogerych"])
    assert ((seen - seen.mean(0)) @ functional.normalize(read).T).argmax(1).tolist() == [0, 1, 2]
