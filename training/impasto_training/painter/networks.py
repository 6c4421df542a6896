"""The default painter's three generators. Pictures are [n, 3, side, side], from -1 to 1."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from impasto_training.painter.recipe import AnchoredNetworks
from impasto_training.painter.sketch import Sketch, Theme


def activate(features: Tensor) -> Tensor:
    return functional.leaky_relu(features, 0.2)


def enlarge(features: Tensor) -> Tensor:
    """On a GPU as two matrix products, since resizing there works in float32 and has a slow gradient."""
    if not features.is_cuda:
        return functional.interpolate(features, scale_factor=2, mode="bilinear")
    count, width, side, _ = features.shape
    kind = torch.get_autocast_dtype("cuda") if torch.is_autocast_enabled("cuda") else features.dtype
    stretch = _stretch(features).T.to(kind)  # before it is expanded, or autocast would convert every copy
    wider = stretch.expand(count * side, -1, -1).bmm(features.permute(0, 2, 3, 1).flatten(0, 1))
    taller = stretch.expand(count, -1, -1).bmm(wider.view(count, side, -1))
    return taller.view(count, 2 * side, 2 * side, width).permute(0, 3, 1, 2)


def enlarge_picture(picture: Tensor) -> Tensor:
    """Always as products, since three channels are too few to fill the vectors that resizing works with."""
    stretch = _stretch(picture)
    with torch.autocast(picture.device.type, enabled=False):
        return stretch.T @ (picture.float() @ stretch)


def _stretch(picture: Tensor) -> Tensor:
    """The matrix [side, 2 * side] that doubles a row."""
    identity = torch.eye(int(picture.shape[-1]), device=picture.device)
    return functional.interpolate(identity[None], scale_factor=2, mode="linear")[0]


def hidden_convolutions(network: nn.Module) -> list[nn.Conv2d]:
    """Those that neither read nor write pixels."""
    return [layer for layer in network.modules() if isinstance(layer, nn.Conv2d) and min(layer.weight.shape[:2]) > 3]


def convolution(inputs: int, outputs: int, size: int = 3, gain: float = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2)
    nn.init.normal_(layer.weight, std=gain / size / inputs**0.5)
    layer.bias = nn.Parameter(torch.zeros(outputs))
    return layer


def styling(code: int, gist: int, style: int) -> nn.Linear:
    """Reads a condition. At first it is deaf to the gist of the words, which would drown the code."""
    layer = nn.Linear(code + gist, style)
    nn.init.uniform_(layer.weight[:, :code], -(code**-0.5), code**-0.5)
    nn.init.zeros_(layer.weight[:, code:])
    return layer


class Block(nn.Module):
    """A residual block, steered by the painting's style and roughened by noise."""

    def __init__(self, width: int, style: int) -> None:
        super().__init__()
        self.first, self.second = convolution(width, width, gain=1.4), convolution(width, width, gain=0.5)
        self.gain = nn.Linear(style, width)
        self.grain = nn.Parameter(0.1 * torch.randn(1, width))

    def forward(self, features: Tensor, style: Tensor, noise: Tensor) -> Tensor:
        side = int(features.shape[-1])
        steered = self.first(features) * (1 + self.gain(style))[..., None, None]
        hidden = steered.addcmul(noise[..., :side, :side], self.grain[..., None, None])
        return activate(features + self.second(activate(hidden)))


class Level(nn.Module):
    """The blocks at one resolution, then a narrowing to the width of the next."""

    def __init__(self, width: int, depth: int, outputs: int, style: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(width, style) for _ in range(depth))
        self.narrow = convolution(width, outputs, 1, gain=0.3 if outputs == 3 else 1.2)

    def forward(self, features: Tensor, style: Tensor, noise: Tensor) -> Tensor:
        for block in self.blocks:
            features = block(features, style, noise)
        return self.narrow(features)


def levels(widths: Sequence[int], depths: Sequence[int], style: int) -> nn.ModuleList:
    return nn.ModuleList(map(partial(Level, style=style), widths, depths, (*widths[1:], 3)))


class Drafter(nn.Module):
    """Stage 1: from the 8 x 8 sketch of a code, its theme and the gist of its words, to 64 px."""

    def __init__(self, networks: AnchoredNetworks, gist: int) -> None:
        super().__init__()
        code, theme, widths = networks.code, networks.theme, networks.draft_widths
        self.sketch, self.theme = Sketch(code - theme), Theme(theme)
        self.style = styling(code, gist, networks.style)
        self.stem = convolution(Sketch.channels + 16, widths[0])
        self.place = nn.Parameter(torch.zeros(widths[0], Sketch.side, Sketch.side))
        self.levels = levels(widths, networks.draft_depths, networks.style)
        self.subject = nn.Linear(theme + gist, widths[0], bias=False)
        nn.init.zeros_(self.subject.weight)

    def forward(self, condition: Tensor, noise: Tensor) -> Tensor:
        style = activate(self.style(condition))
        chance = functional.pixel_unshuffle(noise[..., -32:, -32:], 4)  # [n, 16, 8, 8]
        layout, subject = condition.split([len(self.sketch.basis), self.subject.in_features], dim=1)
        features = self.stem(torch.cat([self.sketch(layout), chance], dim=1))
        features = features + self.place + self.subject(subject)[..., None, None]
        features = self.levels[0](features, style, noise)
        for level in self.levels[1:]:
            features = features * (features.square().mean(1, keepdim=True) + 1e-4).rsqrt()
            features = level(enlarge(features), style, noise)
        return features

    def importance(self) -> Tensor:
        """How much each number of a code shows in a picture."""
        return torch.cat([part.spread / part.spread.mean() for part in (self.sketch, self.theme)])


class Refiner(nn.Module):
    """Stages 2 and 3: double a picture, or a crop of one, and add the brushwork."""

    def __init__(self, networks: AnchoredNetworks, gist: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.style = styling(networks.code, gist, networks.style)
        self.coarse = nn.Conv2d(3, widths[0], 6, stride=2, padding=2)
        self.fine = convolution(3, widths[1], gain=2)
        self.levels = levels(widths, (1, 1, 1), networks.style)
        nn.init.normal_(self.coarse.weight, std=0.2)

    def forward(self, picture: Tensor, condition: Tensor, noise: Tensor) -> Tensor:
        style = activate(self.style(condition))
        features = self.levels[0](activate(self.coarse(picture)), style, noise)
        features = self.levels[1](enlarge(features) + self.fine(picture), style, noise)
        detail = self.levels[2](enlarge(features), style, noise)
        # Without its low frequencies, the detail cannot shift the colours that the draft chose.
        return detail + enlarge_picture(picture - enlarge_picture(functional.avg_pool2d(detail, 4)))
