"""A run's state in one safetensors file, which is replaced whole."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypeAlias

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.optim import Optimizer

from impasto.errors import InputError
from impasto.files import write_whole

FORMAT = 1

Parts: TypeAlias = Mapping[str, nn.Module | Optimizer]


@dataclass
class Position:
    step: int = 0
    seconds: float = 0
    images: int = 0
    score: float | None = None  # the best validation score so far; lower is better


def save_checkpoint(path: Path, parts: Parts, position: Position) -> None:
    tensors = {
        f"{name}/{key}": tensor.detach().cpu().contiguous().clone()
        for name, part in parts.items()
        for key, tensor in _state(part).items()
    }
    write_whole(path, save(tensors, {"format": str(FORMAT), "position": json.dumps(asdict(position))}))


def load_checkpoint(path: Path, parts: Parts) -> Position:
    try:
        with safe_open(path, "pt") as stored:
            if int(stored.metadata()["format"]) > FORMAT:
                raise InputError(f"the checkpoint {path} was written by a newer Impasto: upgrade to resume it")
            for name, part in parts.items():
                keys = [key for key in stored.keys() if key.startswith(f"{name}/")]  # noqa: SIM118
                _restore(part, {key.removeprefix(f"{name}/"): stored.get_tensor(key) for key in keys})
            return Position(**json.loads(stored.metadata()["position"]))
    except SafetensorError as error:
        raise InputError(f"the checkpoint {path} is damaged ({error})") from None


def _state(part: nn.Module | Optimizer) -> dict[str, Tensor]:
    if isinstance(part, nn.Module):
        return part.state_dict()
    moments = part.state_dict()["state"]
    return {f"{weight}/{name}": tensor for weight in moments for name, tensor in moments[weight].items()}


def _restore(part: nn.Module | Optimizer, tensors: dict[str, Tensor]) -> None:
    if isinstance(part, nn.Module):
        part.load_state_dict(tensors)
        return
    weights = [weight for group in part.param_groups for weight in group["params"]]
    moments: dict[int, dict[str, Tensor]] = {}
    for key, tensor in tensors.items():
        number, name = key.split("/")
        weight = weights[int(number)]
        # Fused optimizers walk raw memory, so a moment must be laid out as its weight is.
        laid_out = weight.detach().clone().copy_(tensor) if tensor.shape == weight.shape else tensor.clone()
        moments.setdefault(int(number), {})[name] = laid_out
    part.load_state_dict(part.state_dict() | {"state": moments})
