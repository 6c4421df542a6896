"""Runs exported networks. This is the only module that talks to ONNX Runtime."""

import os
from concurrent.futures import ThreadPoolExecutor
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
    """An ONNX network, on the GPU if the installed runtime has one. Safe to call from threads.

    With `singly`, a CPU runs the items of a batch side by side and not as one. A large picture's features then
    stay in a core's cache, and in int8 no item shares its quantisation steps with its neighbours.
    """

    def __init__(self, model: Path, singly: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = core_count()
        self._pool = ThreadPoolExecutor(core_count()) if singly and not has_gpu() else None
        if self._pool:
            options.add_free_dimension_override_by_name("n", 1)
        options.log_severity_level = 3
        # Each graph has its own threads, and waiting ones must not take the cores from the other graphs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = [CUDA] * has_gpu() + ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(model, options, providers)
        self.inputs: dict[str, list[int]] = {port.name: port.shape[1:] for port in self._session.get_inputs()}

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Run on a batch. Inputs that this graph has no use for are left out."""
        for name, shape in self.inputs.items():
            if list(inputs[name].shape[1:]) != shape:
                raise InputError(f"the network takes a {name} of shape {shape}, not {list(inputs[name].shape[1:])}")

        def run(rows: slice) -> list[NDArray[Any]]:
            return list(self._session.run(None, {name: inputs[name][rows] for name in self.inputs}))

        count = len(inputs[next(iter(self.inputs))])
        if not self._pool or count == 1:
            return run(slice(None))
        items = self._pool.map(run, (slice(row, row + 1) for row in range(count)))
        return list(map(np.concatenate, zip(*items, strict=True)))
