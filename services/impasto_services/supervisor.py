"""`impasto serve`: every service as a child process, restarted if it dies."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from tempfile import TemporaryDirectory

from impasto.errors import ImpastoError
from impasto_services.logs import log, log_as
from impasto_services.settings import LOOPBACK, MODEL_ROLES, Settings, free_ports

RESTART_SECONDS, STOP_SECONDS = 0.5, 30


def plan(public: Settings, http_port: int | None) -> list[list[Settings]]:
    """The services in the order that they stop: callers before those that they call."""
    public.check()
    ports = iter(free_ports(2 * len(MODEL_ROLES) + 3))
    metrics_ports = count(public.metrics_port) if public.metrics_port else ports

    def derive(**changes: object) -> Settings:
        return public.model_copy(update=changes | {"metrics_port": next(metrics_ports)})

    orchestrator = derive(local_port=next(ports) if http_port else None)
    private = {"host": LOOPBACK, "tls_cert": None, "tls_key": None, "capacity": None, "drain_seconds": 0}
    models = [derive(role=role, port=next(ports), **private) for role in MODEL_ROLES]
    orchestrator.peers = {model.role: model.address for model in models}
    peers = {"orchestrator": f"{LOOPBACK}:{orchestrator.local_port}"}
    return [[derive(role="gateway", port=http_port, peers=peers)] if http_port else [], [orchestrator], models]


async def supervise(tiers: Sequence[Sequence[Settings]], on_ready: Callable[[list[str]], None]) -> None:
    log_as("supervisor")
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    families = [[_Child(settings) for settings in tier] for tier in tiers]
    children = [child for family in families for child in family]

    async def announce() -> None:
        on_ready([await child.ready for child in children])
        await stopping.wait()

    tasks = [
        asyncio.create_task(work) for work in (stopping.wait(), announce(), *(child.keep_alive() for child in children))
    ]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for family in families:
            await asyncio.gather(*(child.stop() for child in family))
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


class _Child:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._stopping = settings, False
        self._process: asyncio.subprocess.Process | None = None
        self.ready: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    async def keep_alive(self) -> None:
        while not self._stopping:
            with TemporaryDirectory(prefix="impasto") as scratch:
                status = await self._run(scratch)
            if not self._stopping:
                if not self.ready.done():
                    raise ImpastoError(f"the {self._settings.role} could not start")
                log.warning("restarting", extra={"fields": {"role": self._settings.role, "status": status}})
                await asyncio.sleep(RESTART_SECONDS)

    async def stop(self) -> None:
        self._stopping = True
        if self._process and self._process.returncode is None:
            self._process.terminate()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), STOP_SECONDS)

    async def _run(self, scratch: str) -> int:
        pipe = asyncio.subprocess.PIPE
        self._process = process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "impasto_services", self._settings.role),
            stdin=pipe,
            stdout=pipe,
            env=os.environ | {"TMPDIR": scratch},
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        try:
            process.stdin.write(self._settings.model_dump_json().encode() + b"\n")
            async for line in process.stdout:
                if not self.ready.done():
                    self.ready.set_result(line.decode().strip())
            return await process.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # a killed service leaves its TorchServe behind
