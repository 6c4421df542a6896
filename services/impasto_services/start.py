"""Starts one service in this process."""

import asyncio
from collections.abc import Callable
from functools import partial

from impasto_services import metrics, runtime
from impasto_services.logs import log_as
from impasto_services.model_service import ModelService
from impasto_services.orchestrator import Orchestrator
from impasto_services.settings import Settings


def start(settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Returns once the service has drained. `on_ready` gets a line for the user, whenever it becomes ready."""
    settings.check()
    log_as(settings.role)
    ready = partial(on_ready, f"{settings.role} on {settings.address}, metrics on port {metrics.expose(settings)}")
    if settings.role == "gateway":
        from impasto_services.gateway.app import serve_http

        serve_http(settings, ready)
    else:
        asyncio.run(_serve_grpc(settings, ready))


async def _serve_grpc(settings: Settings, on_ready: Callable[[], None]) -> None:
    service = Orchestrator(settings) if settings.role == "orchestrator" else ModelService(settings)
    try:
        await runtime.serve(service, settings, on_ready)
    finally:
        await service.close()
