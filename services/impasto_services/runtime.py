"""The gRPC server that all six services run in."""

import asyncio
import math
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from impasto import limits
from impasto.errors import AccessError, ImpastoError, InputError
from impasto.rpc.channels import OPEN
from impasto.rpc.status import code_of
from impasto_services import metrics
from impasto_services.admission import Admission
from impasto_services.logs import log, request_id
from impasto_services.settings import LOOPBACK, Settings

PROBE_SECONDS, RETRY_SECONDS, UPLOAD_SECONDS, GRACE_SECONDS = 5, 0.25, 60, 25
SERVER_OPTIONS = [
    ("grpc.max_receive_message_length", limits.MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # a second server on the port must fail, not take half of the calls
    ("grpc.max_connection_age_ms", 10_000),  # callers look the name up again, and so find new replicas
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
]

Context = grpc.aio.ServicerContext[Any, Any]


class Service(ABC):
    descriptor: ServiceDescriptor
    capacity: int
    proved = -math.inf  # when a caller's inference last succeeded; a busy service is not made busier with probes

    @abstractmethod
    def answer(self, method: str, request: Any) -> Any:
        """An awaitable reply, or for a streaming method an asynchronous iterator of them."""

    @abstractmethod
    async def probe(self) -> None:
        """A real inference. The service is ready while this succeeds."""

    @abstractmethod
    async def close(self) -> None: ...


async def serve(service: Service, settings: Settings, on_ready: Callable[[], None]) -> None:
    """Until SIGTERM. Then: fail readiness, give callers time to notice, finish what is in progress."""
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    admission = Admission(settings.role, settings.capacity or service.capacity)
    server, checks = (
        grpc.aio.server(interceptors=[_Gate(service, admission)], options=SERVER_OPTIONS),
        health.aio.HealthServicer(),
    )
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection(
        [service.descriptor.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    _listen(server, settings)

    async def announce(ready: bool) -> None:
        metrics.READY.labels(settings.role).set(ready)
        status = health_pb2.HealthCheckResponse.SERVING if ready else health_pb2.HealthCheckResponse.NOT_SERVING
        for entry in ("", service.descriptor.full_name):
            await checks.set(entry, status)
        if ready:
            on_ready()

    await announce(False)
    await checks.set(OPEN, health_pb2.HealthCheckResponse.SERVING)
    await server.start()
    watching = asyncio.create_task(_watch(service, announce))
    try:
        await stopping.wait()
        log.info("draining")
        watching.cancel()
        await announce(False)
        await checks.enter_graceful_shutdown()
        await asyncio.sleep(settings.drain_seconds)
        give_up = time.monotonic() + GRACE_SECONDS
        while admission.in_progress and time.monotonic() < give_up:
            await asyncio.sleep(0.02)
    finally:
        await server.stop(grace=0.5)  # callers' health watches never end by themselves


def _listen(server: grpc.aio.Server, settings: Settings) -> None:
    try:
        if settings.tls_cert and settings.tls_key:
            pair = settings.tls_key.read_bytes(), settings.tls_cert.read_bytes()
            server.add_secure_port(settings.address, grpc.ssl_server_credentials([pair]))
        else:
            server.add_insecure_port(settings.address)
        if settings.local_port:
            server.add_insecure_port(f"{LOOPBACK}:{settings.local_port}")
    except RuntimeError:
        cause = (
            "the port is in use, or the certificate and key are unusable"
            if settings.tls_cert
            else "is the port in use?"
        )
        raise InputError(f"cannot listen on {settings.address}: {cause}") from None


async def _watch(service: Service, announce: Callable[[bool], Awaitable[None]]) -> None:
    before = None
    while True:
        try:
            if time.monotonic() - service.proved > PROBE_SECONDS:
                await service.probe()
            fault = ""
        except Exception as error:
            fault = str(error) or repr(error)
        if fault != before:
            log.info(f"not ready: {fault}" if fault else "ready")
            await announce(not fault)
        before = fault
        await asyncio.sleep(RETRY_SECONDS if fault else PROBE_SECONDS)


class _Gate(grpc.aio.ServerInterceptor):
    """Routes the service's own methods. Of the others, health is open to all and reflection needs the key."""

    def __init__(self, service: Service, admission: Admission) -> None:
        self._service, self._admission = service, admission
        methods = service.descriptor.methods
        self._methods = {f"/{service.descriptor.full_name}/{method.name}": method for method in methods}

    async def intercept_service(self, continuation: Callable[[Any], Awaitable[Any]], details: Any) -> Any:
        if method := self._methods.get(details.method):
            # As a stream, a request is read only once it has been admitted.
            return grpc.stream_stream_rpc_method_handler(self._handler(method), response_serializer=_serialized)
        refusal = self._admission.refusal(dict(details.invocation_metadata).get("authorization", ""))
        if isinstance(refusal, AccessError) and not details.method.startswith(f"/{health.SERVICE_NAME}/"):

            async def refuse(_: object, context: Context) -> None:
                await context.abort(code_of(refusal), str(refusal))

            return grpc.stream_stream_rpc_method_handler(refuse)
        return await continuation(details)

    def _handler(self, method: MethodDescriptor) -> Callable[[Any, Context], Awaitable[None]]:
        async def handle(_: object, context: Context) -> None:
            sent = dict(context.invocation_metadata() or ())
            refusal = self._admission.refusal(str(sent.get("authorization", "")))
            try:
                with self._admission.call(
                    method.name, str(sent.get("x-request-id", "")), context.time_remaining(), refusal
                ):
                    context.set_trailing_metadata([("x-request-id", request_id.get())])
                    answer = self._service.answer(method.name, await _read(method, context))
                    if method.server_streaming:
                        async for reply in answer:
                            await context.write(reply)
                    else:
                        await context.write(await answer)
            except ImpastoError as error:
                context.set_code(code_of(error))
                # Clients refuse over 8 kB of metadata, and a character can take 12 bytes there.
                context.set_details(str(error)[:600])

        return handle


async def _read(method: MethodDescriptor, context: Context) -> Message:
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            body = await context.read()
        return GetMessageClass(method.input_type).FromString(body)
    except TimeoutError:
        raise InputError(f"the request did not arrive within {UPLOAD_SECONDS} seconds") from None
    except (DecodeError, TypeError):
        raise InputError(
            f"the request is not a {method.input_type.name} of at most {limits.MESSAGE_BYTES:,} bytes"
        ) from None


def _serialized(reply: Message) -> bytes:
    return reply.SerializeToString()
