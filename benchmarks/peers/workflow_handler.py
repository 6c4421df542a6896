"""One node of the TorchServe workflow. The first takes a PaintRequest, and the last answers with a PNG."""

from functools import cache
from typing import Any

import torch

from benchmarks.peers.eager import EagerEmbedder, EagerStage, starter_chain
from impasto import png
from impasto.painting import Brief
from impasto.pipeline import at_once
from impasto.v1.models_pb2 import Canvas
from impasto.v1.orchestrator_pb2 import PaintRequest
from impasto_services.hops import read_canvas, write_canvas


@cache
def _model(number: int) -> EagerEmbedder | EagerStage:
    torch.set_num_threads(1)  # as TorchServe's guide advises when workers share the cores
    return EagerStage(starter_chain(), number) if number else EagerEmbedder(starter_chain())


def handle(batch: list[dict[str, bytearray]] | None, context: Any) -> list[bytes] | None:
    model = _model(number := int(context.manifest["model"]["modelName"][-1]))
    if not batch:
        return None
    bodies = [bytes(request["body"]) for request in batch]
    if isinstance(model, EagerEmbedder):
        briefs = [Brief(tuple(each.keywords), each.seed) for each in map(PaintRequest.FromString, bodies)]
        canvases = at_once(model.embed(briefs))
    else:
        canvases = at_once(model.paint([read_canvas(Canvas.FromString(body)) for body in bodies]))
    return [png.encode(each.pixels, "") if number == 3 else write_canvas(each).SerializeToString() for each in canvases]
