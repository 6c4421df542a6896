"""The painter's losses. Critics score real pictures high."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def hinge(real: Tensor, painted: Tensor) -> Tensor:
    return functional.relu(1 - real.float()).mean() + functional.relu(1 + painted.float()).mean()


def wasserstein(real: Tensor, painted: Tensor, flipped: Tensor) -> Tensor:
    """The critic's loss, with the labels of the pairs marked in `flipped` exchanged."""
    return torch.where(flipped, real - painted, painted - real).mean()


def gradient_penalty(critic: Callable[[Tensor], Tensor], real: Tensor, painted: Tensor, blend: Tensor) -> Tensor:
    """How far the critic's slope is from 1, at a point between each real and painted picture."""
    between = torch.lerp(real, painted, blend.view(-1, 1, 1, 1)).detach().requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (slope.flatten(1).norm(dim=1) - 1).square().mean()


def layout_distance(painted: Tensor, real: Tensor) -> Tensor:
    """L1 between 16 px thumbnails."""
    one, other = (functional.avg_pool2d(each.float(), each.shape[-1] // 16) for each in (painted, real))
    return functional.l1_loss(one, other)


def texture_distance(painted: Tensor, real: Tensor) -> Tensor:
    """L1 between the means and spreads of two feature maps, which forget where things are."""
    moments = []
    for features in (painted.float(), real.float()):
        mean = features.mean((2, 3), keepdim=True)
        moments.append(torch.cat([mean, ((features - mean).square().mean((2, 3), keepdim=True) + 1e-4).sqrt()]))
    return functional.l1_loss(moments[0], moments[1])


def subject_distance(painted: Tensor, real: Tensor) -> Tensor:
    """How far each cell of one feature map is from the most alike cell near it in the other, both ways round.

    A code does not say exactly where a boat or an eye is. Cell against cell, the safest answer is to paint neither.
    """
    one, other = (functional.normalize(features.float().flatten(2)) for features in (painted, real))
    along = torch.linspace(0, 1, painted.shape[-1], device=painted.device)
    places = torch.cartesian_prod(along, along)
    distances = 1 - one.mT @ other + (places[:, None] - places).square().sum(2)
    return (distances.amin(1).mean() + distances.amin(2).mean()) / 2


def gist_distance(painted: Tensor, real: Tensor) -> Tensor:
    """The cosine distance between the means of two feature maps."""
    return 1 - functional.cosine_similarity(painted.float().mean((2, 3)), real.float().mean((2, 3))).mean()


def wording_loss(painted: Tensor, prompts: Tensor, sharpness: float = 20) -> Tensor:
    """How hard it is to pick each picture's own prompt, by their embeddings. The first prompts are the pictures'."""
    likeness = functional.normalize(painted.float()) @ functional.normalize(prompts.float()).T
    worded = prompts[: len(painted)].any(1)
    return -((sharpness * likeness.float()).log_softmax(1).diagonal() * worded).mean()
