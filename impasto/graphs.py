"""Runs exported networks. This is the only module that talks to ONNX Runtime."""

import os
from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from impasto.cores import core_count
from impasto.errors import InputError

# ONNX Runtime and OpenVINO report usage to their makers unless these are set before they load.
os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")

import onnxruntime

Floats: TypeAlias = NDArray[np.float32]

CUDA = "CUDAExecutionProvider"
WEIGHT_LEVELS = 63  # 7 bits in int8, since 8 can overflow the 16-bit sums of processors without VNNI


def has_gpu() -> bool:
    return CUDA in onnxruntime.get_available_providers()


class Graph(ABC):
    """A network from an ONNX file. Safe to call from threads."""

    inputs: dict[str, list[int]]  # the shape of one item

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """Run on a batch. Inputs that this graph has no use for are left out."""
        for name, shape in self.inputs.items():
            if list(inputs[name].shape[1:]) != shape:
                raise InputError(f"the network takes a {name} of shape {shape}, not {list(inputs[name].shape[1:])}")
        return self._run({name: inputs[name] for name in self.inputs}, len(inputs[next(iter(self.inputs))]))

    @abstractmethod
    def _run(self, items: dict[str, NDArray[Any]], count: int) -> list[NDArray[Any]]: ...


class RuntimeGraph(Graph):
    """On the GPU, if the installed ONNX Runtime has one.

    With `singly`, a CPU runs the items of a batch side by side and not as one. An item's features then stay in
    a core's cache, and in int8 no item shares its quantisation steps with its neighbours.
    """

    def __init__(self, model: Path, singly: bool = False) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = core_count()
        self._singly = singly and not has_gpu()
        if self._singly:
            options.add_free_dimension_override_by_name("n", 1)
        options.log_severity_level = 3
        # Each graph has its own threads, and waiting ones must not take the cores from the other graphs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if has_gpu():
            onnxruntime.preload_dlls()  # CUDA's libraries from PyPI, without which it would settle for the CPU
        providers = [CUDA] * has_gpu() + ["CPUExecutionProvider"]
        self._session = onnxruntime.InferenceSession(model, options, providers)
        self.inputs = {port.name: port.shape[1:] for port in self._session.get_inputs()}

    def _run(self, items: dict[str, NDArray[Any]], count: int) -> list[NDArray[Any]]:
        def run(rows: slice) -> list[NDArray[Any]]:
            return list(self._session.run(None, {name: array[rows] for name, array in items.items()}))

        if not self._singly or count == 1:
            return run(slice(None))
        with ThreadPoolExecutor(core_count()) as pool:  # a lasting one would have no threads after a fork
            answers = list(pool.map(run, (slice(row, row + 1) for row in range(count))))
        return list(map(np.concatenate, zip(*answers, strict=True)))
