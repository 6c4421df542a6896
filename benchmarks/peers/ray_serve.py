"""The pipeline as a Ray Serve deployment graph, behind Ray's gRPC proxy. Arguments: a port, and eager or ours."""

import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.peers.eager import STARTER, EagerEmbedder, EagerStage, starter_chain
from impasto.cores import core_count
from impasto.keywords import Vocabulary
from impasto.painter import LocalEmbedder, LocalStage, vocabulary_of
from impasto.painting import Brief, Canvas
from impasto.pipeline import BATCH, Pipeline
from impasto.rpc import wire
from impasto.tagging.tagger import LocalTagger
from impasto.v1.orchestrator_pb2 import PaintRequest, PaintResponse
from impasto_services.settings import free_ports
from impasto_training.launch import keep_private

SERVICER = "impasto.v1.orchestrator_pb2_grpc.add_OrchestratorServiceServicer_to_server"


class Remote:
    """An embedder or a stage, by way of its deployment's handle."""

    def __init__(self, handle: Any) -> None:
        self._handle, self._vocabulary = handle, vocabulary_of(STARTER)

    async def vocabulary(self) -> Vocabulary:
        return self._vocabulary

    async def embed(self, items: Sequence[Brief | Canvas]) -> list[Canvas]:
        return [await reply for reply in list(map(self._handle.remote, items))]

    paint = embed


def application(eager: bool) -> Any:
    from ray import serve

    deployment = serve.deployment(
        max_ongoing_requests=64, ray_actor_options={"num_cpus": 0}, logging_config={"enable_access_log": False}
    )

    class Model:
        def __init__(self, number: int) -> None:
            if number:
                self._run: Any = (EagerStage(starter_chain(), number) if eager else LocalStage(STARTER, number)).paint
            else:
                self._run = (EagerEmbedder(starter_chain()) if eager else LocalEmbedder(STARTER)).embed

        @serve.batch(max_batch_size=BATCH, batch_wait_timeout_s=0)
        async def __call__(self, items: list[Any]) -> Any:
            return await self._run(items)

    class Ingress:
        def __init__(self, *handles: Any) -> None:
            embedder, *stages = map(Remote, handles)
            self._pipeline = Pipeline(STARTER.id, embedder, stages, LocalTagger(STARTER))

        async def Paint(self, request: PaintRequest) -> PaintResponse:  # noqa: N802
            paintings = await self._pipeline.paint(wire.read_order(request, stages=False))
            return PaintResponse(paintings=map(wire.write_painting, paintings), bundle=STARTER.id)

    models = [deployment(Model).options(name=f"model-{number}").bind(number) for number in range(4)]
    return deployment(Ingress).bind(*models)


def main(port: str, stages: str) -> None:
    with TemporaryDirectory(prefix="ray") as home:
        keep_private(Path(home))
        import ray
        from ray import serve

        ray.init("local", num_cpus=core_count(), include_dashboard=False, log_to_driver=False, _temp_dir=home)
        serve.start(
            http_options={"port": free_ports(1)[0]},
            grpc_options={"port": int(port), "grpc_servicer_functions": [SERVICER]},
        )
        serve.run(application(eager=stages == "eager"))
        print("ready", flush=True)
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
