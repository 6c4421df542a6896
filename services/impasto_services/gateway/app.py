"""The HTTP gateway: the studio's page and a small API. It is only a client of the orchestrator."""

import socket
from collections.abc import Callable
from pathlib import Path
from threading import Timer
from types import FrameType

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from impasto.client import RemoteStudio
from impasto.errors import InputError
from impasto_services.admission import LONGEST_CALL, Admission
from impasto_services.gateway import painting, searching, tagging
from impasto_services.gateway.guard import Guard, error_response
from impasto_services.runtime import GRACE_SECONDS
from impasto_services.settings import Settings

CAPACITY = 32


def create_app(settings: Settings) -> FastAPI:
    studio = RemoteStudio(settings.peer("orchestrator"), None, False, settings.ca, LONGEST_CALL)
    # FastAPI's own documentation pages load scripts from a CDN, so static/docs/ takes their place.
    app = FastAPI(title="Impasto", version="1", docs_url=None, redoc_url=None)
    for router in (painting.routes(studio), tagging.routes(studio), searching.routes(studio, settings.collection)):
        app.include_router(router)
    app.add_middleware(
        Guard, admission=Admission(settings.role, settings.capacity or CAPACITY), paths=set(app.openapi()["paths"])
    )

    @app.exception_handler(RequestValidationError)
    async def refuse_by_name(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        given = f", not {fault['input'][:40]!r}" if isinstance(fault.get("input"), str) else ""
        raise InputError(
            f"{next((part for part in fault['loc'][::-1] if isinstance(part, str)), 'body')}: {fault['msg']}{given}"
        )

    @app.exception_handler(HTTPException)
    async def in_the_same_form(_: Request, error: HTTPException) -> Response:
        return error_response(error.status_code, error.detail)

    @app.get("/healthz", include_in_schema=False)
    async def alive() -> str:
        """Only that the gateway answers: when the orchestrator is down, the page should be there to say so."""
        return "ok"

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def serve_http(settings: Settings, on_ready: Callable[[], None]) -> None:
    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            on_ready()

        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            Timer(settings.drain_seconds, setattr, (self, "should_exit", True)).start()

    config = uvicorn.Config(
        create_app(settings),
        settings.host,
        settings.port,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=GRACE_SECONDS,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
    )
    Server(config).run()
