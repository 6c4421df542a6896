"""Where training runs: the device, its precision, and the other workers."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed


def device() -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


@cache
def has_fast_bfloat16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def constant(values: tuple[Any, ...], where: torch.device) -> Tensor:
    """Made once, since a copy to a GPU waits for all of its work and cannot be part of a `Replay`."""
    return torch.tensor(values, device=where)


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=has_fast_bfloat16())


def to_tensor(pixels: NDArray[np.uint8]) -> Tensor:
    return from_bytes(torch.from_numpy(pixels).to(device()))


def from_bytes(pixels: Tensor) -> Tensor:
    """Bytes [n, side, side, 3] -> [n, 3, side, side] from -1 to 1."""
    return pixels.permute(0, 3, 1, 2).float() / 127.5 - 1


def as_bytes(pictures: Tensor) -> Tensor:
    return (pictures.float() * 127.5 + 128).clamp(0, 255).byte().permute(0, 2, 3, 1)


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def worker_count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def average_across_workers(tensors: Iterable[Tensor]) -> None:
    """In place, as one message."""
    if worker_count() > 1 and (tensors := list(tensors)):
        joined = torch.cat([tensor.flatten() for tensor in tensors])
        distributed.all_reduce(joined)
        for tensor, total in zip(tensors, joined.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(total.view(tensor.shape) / worker_count())
