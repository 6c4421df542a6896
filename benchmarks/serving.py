"""Paintings without tags through each serving stack, from one load generator that shares their cores."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

import aiohttp
import grpc
import numpy as np

from benchmarks.inputs import new_order
from benchmarks.servers import megabytes, running
from benchmarks.timing import IMPASTO, duration, print_table
from impasto.rpc.wire import order_fields
from impasto.v1.orchestrator_pb2 import PaintRequest
from impasto.v1.orchestrator_pb2_grpc import OrchestratorServiceStub
from impasto_services.settings import LOOPBACK

CLIENTS, LONE_CALLS, WINDOWS, WINDOW_SECONDS = 16, 200, 3, 5
WORKFLOW = "TorchServe workflow, eager"
STACKS = {
    "Impasto, local": (*IMPASTO, "serve", "--port={}"),
    "Impasto, TorchServe": (*IMPASTO, "serve", "--port={}", "--backend=torchserve"),
    "Ray Serve, eager": (sys.executable, "-m", "benchmarks.peers.ray_serve", "{}", "eager"),
    "Ray Serve, Impasto's stages": (sys.executable, "-m", "benchmarks.peers.ray_serve", "{}", "ours"),
    WORKFLOW: (sys.executable, "-m", "benchmarks.peers.workflow", "{}"),
}

Send = Callable[[PaintRequest], Awaitable[bytes]]


def run(scratch: Path) -> None:
    rows, memory = [], []
    for name, command in STACKS.items():
        with running(scratch, *command) as (port, server):
            rate, *latencies = asyncio.run(_measure(port, http=name == WORKFLOW))
            rows.append([name, f"{rate:.1f}", *map(duration, latencies), megabytes(server)])
            if name.startswith("Impasto"):
                memory.append({child.cmdline()[-1]: megabytes(child) for child in server.children()})
    print_table(["Stack", f"Paintings a second, {CLIENTS} clients", "One client, p50", "p99", "MB"], rows)
    print_table(
        ["Service", "MB, local", "MB, TorchServe"], [[role, *(each[role] for each in memory)] for role in memory[0]]
    )


async def _measure(port: int, http: bool) -> tuple[float, float, float]:
    async with (_over_http if http else _over_grpc)(port) as send:
        rates = [await _rate(send) for _ in range(1 + WINDOWS)][1:]
        middle, tail = np.percentile([await _paint(send) for _ in range(LONE_CALLS)], [50, 99])
        return median(rates), middle, tail


async def _rate(send: Send) -> float:
    async def client() -> int:
        calls = 0
        while time.perf_counter() < started + WINDOW_SECONDS:
            await _paint(send)
            calls += 1
        return calls

    started = time.perf_counter()
    return sum(await asyncio.gather(*(client() for _ in range(CLIENTS)))) / (time.perf_counter() - started)


async def _paint(send: Send) -> float:
    request, started = PaintRequest(**order_fields(new_order())), time.perf_counter()
    if not (reply := await send(request)).startswith(b"\x89PNG"):
        raise RuntimeError(f"not a painting: {reply[:300]!r}")
    return time.perf_counter() - started


@asynccontextmanager
async def _over_grpc(port: int) -> AsyncIterator[Send]:
    async def send(request: PaintRequest) -> bytes:
        return bytes((await stub.Paint(request)).paintings[0].png)

    async with grpc.aio.insecure_channel(f"{LOOPBACK}:{port}") as channel:
        stub = OrchestratorServiceStub(channel)
        yield send


@asynccontextmanager
async def _over_http(port: int) -> AsyncIterator[Send]:
    async def send(request: PaintRequest) -> bytes:
        async with session.post("/wfpredict/paint", data=request.SerializeToString()) as reply:
            return await reply.read()

    async with aiohttp.ClientSession(f"http://{LOOPBACK}:{port}") as session:
        yield send
