"""Runs exported networks. This is the only module that talks to ONNX Runtime."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from impasto.cores import core_count
from impasto.errors import InputError

# ONNX Runtime reports usage to its makers unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

Floats: TypeAlias = NDArray[np.float32]

CUDA = "CUDAExecutionProvider"


def has_gpu() -> bool:
    return CUDA in onnxruntime.get_available_providers()


class Graph:
    """An ONNX network, on the GPU if the installed runtime has one. Safe to call from threads."""

    def __init__(self, model: bytes | Path, threads: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or core_count()
        options.log_severity_level = 3
        # Each graph has its own threads, and idle ones must not take the cores from the next graph.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = [CUDA] * has_gpu() + ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(model, options, providers)
        self.inputs: dict[str, list[int]] = {port.name: port.shape[1:] for port in self._session.get_inputs()}

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Run on a batch. Inputs that this graph has no use for are left out."""
        for name, shape in self.inputs.items():
            if list(inputs[name].shape[1:]) != shape:
                raise InputError(f"the network takes a {name} of shape {shape}, not {list(inputs[name].shape[1:])}")
        outputs: list[NDArray[Any]] = self._session.run(None, {name: inputs[name] for name in self.inputs})
        return outputs
