"""Runs a service's models in its own TorchServe, over gRPC on loopback.

Batches are formed by the service, so TorchServe holds no request back and its queue, which ignores
deadlines, stays empty.
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from impasto.bundle import Bundle
from impasto.errors import UnavailableError
from impasto.rpc.status import error_of
from impasto.v1 import torchserve_pb2 as messages
from impasto_services import metrics
from impasto_services.admission import LONGEST_CALL
from impasto_services.models import ROLES
from impasto_services.settings import LOOPBACK
from impasto_services.torchserve.archive import archive, model_name
from impasto_services.torchserve.server import TorchServe, java

PATHS = {
    "inference": "/org.pytorch.serve.grpc.inference.InferenceAPIsService",
    "management": "/org.pytorch.serve.grpc.management.ManagementAPIsService",
}
OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_reconnect_backoff_ms", 500),
]


class TorchServeBackend:
    def __init__(self, role: str) -> None:
        java()
        self._role, self._home = role, TemporaryDirectory(prefix="torchserve")
        self._server, self._managing = TorchServe(Path(self._home.name)), asyncio.Lock()
        ports = {"inference": self._server.inference_port, "management": self._server.management_port}
        self._channels = {use: grpc.aio.insecure_channel(f"{LOOPBACK}:{port}", OPTIONS) for use, port in ports.items()}
        self._archives: dict[str, Path] = {}
        self._failures = metrics.TORCHSERVE_FAILURES.labels(role)

    async def load(self, bundle: Bundle) -> None:
        async with self._managing:
            await self._keep_running()
            path = await asyncio.to_thread(archive, self._role, bundle, self._server.models)
            await self._register(path)
            self._archives[bundle.id] = path

    async def unload(self, bundle: str) -> None:
        async with self._managing:
            self._archives.pop(bundle).unlink()
            await self._call(
                "management",
                "UnregisterModel",
                messages.UnregisterModelRequest(model_name=model_name(self._role, bundle)),
            )

    async def run(self, bundle: str, method: str, request: Message) -> Any:
        if not self._server.running:
            async with self._managing:
                await self._keep_running()
        call = messages.PredictionsRequest(
            model_name=model_name(self._role, bundle), input={method: request.SerializeToString()}
        )
        outcome = messages.PredictionsResponse.FromString(await self._call("inference", "Predictions", call)).outcome
        if outcome.code != "OK":
            raise error_of(grpc.StatusCode[outcome.code], outcome.message)
        described = ROLES[self._role].descriptor.methods_by_name.get(method)
        return described and GetMessageClass(described.output_type).FromString(outcome.response)

    async def close(self) -> None:
        for channel in self._channels.values():
            await channel.close()
        await self._server.stop()
        self._home.cleanup()

    async def _keep_running(self) -> None:
        """TorchServe restarts a dead worker by itself. If the JVM dies, that falls to us."""
        if not self._server.running:
            await self._server.start()
            for path in self._archives.values():
                await self._register(path)

    async def _register(self, path: Path) -> None:
        request = messages.RegisterModelRequest(
            url=path.name, initial_workers=1, synchronous=True, response_timeout=LONGEST_CALL
        )
        await self._call("management", "RegisterModel", request)

    async def _call(self, use: str, method: str, request: Message) -> bytes:
        """Whatever code TorchServe gives to a failure of its own, the remedy is to try again."""
        call: Any = self._channels[use].unary_unary(f"{PATHS[use]}/{method}")
        metadata = [("authorization", f"Bearer {self._server.tokens[use]}")]
        try:
            reply: bytes = await call(
                request.SerializeToString(), timeout=LONGEST_CALL, metadata=metadata, wait_for_ready=use == "management"
            )
        except grpc.aio.AioRpcError as error:
            self._failures.inc()
            raise UnavailableError(f"TorchServe failed ({error.code().name}): {error.details()}") from None
        return reply
