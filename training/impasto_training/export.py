"""Writes networks in the form that a bundle stores: one file of weights, and ONNX graphs that point into it."""

import io
import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
import torch
from onnx import TensorProto, helper
from safetensors.torch import save
from torch import Tensor, nn
from torch.onnx.utils import register_custom_op_symbolic

from impasto.bundle import WEIGHTS


@dataclass(frozen=True)
class Port:
    """One way into a network, and so one graph."""

    call: Callable[..., Tensor | Sequence[Tensor]]
    inputs: dict[str, Tensor]  # examples, in the order that `call` takes them
    outputs: Sequence[str]


def export(network: nn.Module, ports: Mapping[str, Port], folder: Path) -> None:
    # Matrices are nearly all of the size. Vectors stay whole, since a variance can overflow half precision.
    tensors = {
        name: (tensor.half() if tensor.ndim > 1 and tensor.is_floating_point() else tensor).contiguous()
        for name, tensor in network.state_dict().items()
    }
    weights = save(tensors)
    (folder / WEIGHTS).write_bytes(weights)
    for name, port in ports.items():
        model = _trace(network.eval(), port)
        _point_at_weights(model.graph, weights)
        (folder / name).write_bytes(model.SerializeToString())


# Spectral normalisation uses this, and the exporter lacks it.
register_custom_op_symbolic("aten::vdot", lambda graph, left, right: graph.op("MatMul", left, right), 20)


class _Traced(nn.Module):
    def __init__(self, network: nn.Module, port: Port) -> None:
        super().__init__()
        self.network, self.port = network, port

    def forward(self, *inputs: Tensor) -> Tensor | Sequence[Tensor]:
        return self.port.call(*inputs)


def _trace(network: nn.Module, port: Port) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Traced(network, port).eval(),
            tuple(port.inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(port.inputs),
            output_names=port.outputs,
            dynamic_axes={name: {0: "n"} for name in (*port.inputs, *port.outputs)},
            do_constant_folding=False,  # the runtime folds on loading, and weights keep their names
            opset_version=20,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def _point_at_weights(graph: onnx.GraphProto, weights: bytes) -> None:
    start = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:start])
    for tensor in graph.initializer:
        name = tensor.name.removeprefix("network.")
        if name not in header or header[name]["dtype"] not in ("F16", "I8"):
            continue
        first, last = header[name]["data_offsets"]
        onnx.external_data_helper.set_external_data(tensor, WEIGHTS, start + first, last - first)
        tensor.ClearField("raw_data")
        if header[name]["dtype"] == "F16":
            graph.node.insert(0, helper.make_node("Cast", [name], [tensor.name], to=TensorProto.FLOAT))
            tensor.name, tensor.data_type = name, TensorProto.FLOAT16
