"""Runs a painter's stages on a CPU. OpenVINO fuses their 8-bit convolutions with the steps in between."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.cores import core_count
from impasto.files import cache_folder
from impasto.graphs import Graph

import openvino  # isort: skip  # after impasto.graphs, which turns its usage reports off


class CompiledGraph(Graph):
    """Takes one item at a time: a core each if there are enough items, and otherwise all cores to an item."""

    def __init__(self, model: Path) -> None:
        self._model = openvino.Core().read_model(model)
        self.inputs = {port.any_name: port.partial_shape.get_max_shape()[1:] for port in self._model.inputs}
        self._model.reshape({name: [1, *shape] for name, shape in self.inputs.items()})
        self._compiled = cache(self._compile)

    def _run(self, items: dict[str, NDArray[Any]], count: int) -> list[NDArray[Any]]:
        compiled = self._compiled(core_count() if count >= core_count() else 1, os.getpid())
        requests = [compiled.create_infer_request() for _ in range(count)]
        for row, request in enumerate(requests):
            request.start_async({name: array[row : row + 1] for name, array in items.items()})
        for request in requests:
            request.wait()
        return [np.concatenate([each.get_tensor(port).data for each in requests]) for port in compiled.outputs]

    def _compile(self, side_by_side: int, _process: int) -> openvino.CompiledModel:
        """Once for each process, since a compiled model's threads do not survive a fork."""
        settings = {
            "NUM_STREAMS": side_by_side,
            "INFERENCE_NUM_THREADS": core_count(),
            "ENABLE_HYPER_THREADING": True,
            "ENABLE_CPU_PINNING": False,  # every service would pick the same cores
            "INFERENCE_PRECISION_HINT": "f32",  # so that replicas with and without bfloat16 agree
        }
        with suppress(OSError):  # the cache only shortens a start
            (folder := cache_folder() / "compiled").mkdir(parents=True, exist_ok=True)
            settings["CACHE_DIR"] = os.fspath(folder)
        return openvino.Core().compile_model(self._model, "CPU", settings)
