import torch
from torch.nn import functional

from impasto_training.clip_text import read_words
from impasto_training.devices import device, mixed_precision
from impasto_training.vision import SIDE, clip_vision


def test_clip_matches_pictures_to_words_of_any_length():
    colours = (2 * torch.eye(3, device=device()) - 1)[..., None, None].expand(3, 3, SIDE, SIDE)
    with mixed_precision():
        seen = clip_vision()(colours)[-1].flatten(1).float().cpu()
    read = read_words(["red", "green", "blue", "llanfairpwllgwyngyllgogerych"])
    assert ((seen - seen.mean(0)) @ functional.normalize(read).T).argmax(1).tolist() == [0, 1, 2]
