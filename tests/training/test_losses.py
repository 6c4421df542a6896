import math

import numpy as np
import pytest
import torch
from torch.nn import functional

from impasto_training.devices import device
from impasto_training.evaluation.measures import frechet_distance, match_rate, mean_distance
from impasto_training.painter import losses
from impasto_training.painter.augment import Window, glimpse, random_words
from impasto_training.painter.networks import enlarge, enlarge_picture
from impasto_training.painter.paper_networks import MinibatchDiscrimination, WordRows, paper_chain, paper_critics
from impasto_training.painter.recipe import PAINTER_RECIPE
from impasto_training.recipes import parse_recipe, read_recipe

REAL, PAINTED = torch.tensor([2.0, 0.5]), torch.tensor([-3.0, 1.0])


def test_wording_costs_as_much_as_the_rival_prompts_are_alike_and_nothing_without_words():
    painted, prompts = torch.eye(2), torch.tensor([[3.0, 0.0], [0.0, 0.0], [0.0, 1.0]])
    assert losses.wording_loss(painted, prompts, sharpness=1).item() == pytest.approx(math.log(1 + 2 / math.e) / 2)


def test_hinge():
    assert losses.hinge(REAL, PAINTED).item() == (0 + 0.5) / 2 + (0 + 2) / 2


@pytest.mark.parametrize(("flipped", "expected"), [([False, False], (-5 + 0.5) / 2), ([True, False], (5 + 0.5) / 2)])
def test_wasserstein_with_label_flips(flipped, expected):
    assert losses.wasserstein(REAL, PAINTED, torch.tensor(flipped)).item() == expected


def test_gradient_penalty():
    """D = |x|^2 / 2 has the slope x. Half way from (0, 0) to (6, 8) its norm is 5, and at the end 10."""
    real, painted = torch.zeros(2, 2, 1, 1), torch.tensor([6.0, 8.0]).view(1, 2, 1, 1).repeat(2, 1, 1, 1)
    penalty = losses.gradient_penalty(lambda x: x.square().sum((1, 2, 3)) / 2, real, painted, torch.tensor([0.5, 1]))
    assert penalty.item() == (4**2 + 9**2) / 2


def test_layout_sees_only_thumbnails_and_texture_only_statistics():
    stripes = torch.tensor([1.0, -1.0]).repeat(1, 1, 32, 16)
    assert losses.layout_distance(stripes, torch.full_like(stripes, 0.25)).item() == 0.25
    assert losses.texture_distance(stripes, -stripes).item() == 0
    assert losses.texture_distance(stripes, 3 * stripes + 1).item() == pytest.approx((1 + 2) / 2, abs=1e-3)


def test_a_subject_may_move_a_little_but_not_vanish():
    def scene(column):
        features = torch.tensor([1.0, 0]).view(1, 2, 1, 1).repeat(1, 1, 5, 5)
        features[0, :, 2, column] = torch.tensor([0.0, 1])[:, None]
        return features

    assert losses.subject_distance(scene([1]), scene([1])).item() == 0
    assert losses.subject_distance(scene([2]), scene([1])).item() == pytest.approx(2 * 0.25**2 / 25)
    assert losses.subject_distance(scene([]), scene([1])).item() == pytest.approx((1 + 0.25**2) / 2 / 25)
    assert losses.gist_distance(scene([4]), scene([1])).item() == pytest.approx(0, abs=1e-6)


def test_a_word_said_three_times_is_kept_nine_times_as_often_as_a_stray_tag():
    torch.manual_seed(0)
    words = random_words(torch.tensor([3.0, 0, 1]).repeat(20_000, 1))
    assert words[words.sum(1) == 1].mean(0).tolist() == pytest.approx([0.9, 0, 0.1], abs=0.02)


def test_a_window_and_its_double_show_the_same_part_and_reach_every_edge():
    torch.manual_seed(0)
    places = torch.arange(16.0, device=device()).repeat(200, 3, 16, 1)
    window = Window.random(len(places), 16, 12)
    assert set(window.corners.flatten().tolist()) == {0, 1, 2, 3, 4}
    assert torch.equal(window.of(places)[:, 0, 0, 0].long(), window.corners[:, 1])
    doubled = window.doubled().of(functional.interpolate(places, scale_factor=2))
    assert torch.equal(doubled[..., ::2, ::2], window.of(places))
    assert [each.item() for each in window.inner(16, 20).of(doubled).aminmax()] == [0, 15]


def test_a_glimpse_is_alike_for_both_batches_and_differs_between_pictures():
    torch.manual_seed(0)
    ramps = torch.linspace(0, 1, 64).repeat(50, 3, 64, 1)
    one, other = glimpse(ramps, 1 - ramps, side=32)
    assert torch.allclose(one, 1 - other, atol=1e-5)
    spans = one[:, 0, 0, -1] - one[:, 0, 0, 0]
    assert 0.65 < spans.min() < 0.75 < 0.9 < spans.max() <= 1


@pytest.mark.parametrize("doubling", [enlarge, enlarge_picture])
def test_doubling_is_bilinear_on_any_device(doubling):
    features = torch.randn(2, 3, 6, 6, device=device())
    assert torch.allclose(doubling(features), functional.interpolate(features, 12, mode="bilinear"), atol=1e-5)


def test_minibatch_discrimination():
    """With one kernel that copies the features, the L1 distances are 1 (rows 0, 1), 3 (0, 2) and 2 (1, 2)."""
    layer, features = MinibatchDiscrimination(2, kernels=1, depth=2), torch.tensor([[0.0, 0], [1, 0], [1, 2]])
    layer.projection.data = torch.eye(2)[:, None]
    likeness = [1 + math.exp(-1) + math.exp(-3), 1 + math.exp(-1) + math.exp(-2), 1 + math.exp(-3) + math.exp(-2)]
    assert torch.allclose(layer(features), torch.cat([features, torch.tensor(likeness)[:, None]], dim=1))


def test_the_paper_pads_a_short_list_with_near_words_and_samples_a_long_one():
    vectors = torch.nn.functional.normalize(torch.tensor([[1.0, 0], [1, 0.1], [0, 1], [0.1, 1]]))
    rows = WordRows(vectors, rows=2)
    assert torch.equal(rows(torch.tensor([[0.0, 0, 1, 0]]), torch.zeros(1, 6))[0, :4], vectors[[2, 3]].flatten())
    chance = torch.tensor([[0.0, 2, 3, 1, 7, 8]])
    assert rows(torch.tensor([[1.0, 1, 0, 1]]), chance)[0].tolist() == [*vectors[[1, 3]].flatten().tolist(), 7, 8]


def test_the_paper_recipe_has_the_published_widths():
    def widths(network):
        layers = [each for each in network.modules() if isinstance(each, torch.nn.Conv2d | torch.nn.ConvTranspose2d)]
        assert all(hasattr(layer, "parametrizations") for layer in layers)  # spectral norm
        return [layer.out_channels for layer in layers]

    networks = parse_recipe(PAINTER_RECIPE, read_recipe("painter", "paper")).networks
    with torch.device("meta"):
        stages, critics = paper_chain(networks, torch.ones(9, 64)).stages, paper_critics(networks)
    assert widths(stages[0]) == [512, 256, 256, 128, 128, *[128] * 18, 3]
    assert widths(stages[1]) == [128, 256, 512, 512, 512, 256, 128, 64, 3]
    assert [widths(critic) for critic in critics[:2]] == [[64, 128, 128, 256, 1], [48, 96, 192, 192, 384, 1]]


def test_frechet_distance():
    """The means are 5 apart. The covariances are I and 4 I in two dimensions: 2 * (1 + 4 - 2 * 2) = 2."""
    cloud = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]) * 1.5**0.5
    assert frechet_distance(cloud, 2 * cloud + [3, 4]) == pytest.approx(25 + 2)


def test_variety_and_match_rate():
    assert mean_distance(np.array([[1.0, 0], [0, 2], [3, 0]])) == pytest.approx(2 / 3)
    assert match_rate(np.eye(3)[[0, 1, 1]], np.eye(3)) == pytest.approx(2 / 3)
