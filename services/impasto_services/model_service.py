"""The embedding, stage and tagger services. Each holds a few bundles, and loads a missing one from the store."""

import asyncio
import time
from collections import Counter
from typing import Any

from impasto.errors import InputError
from impasto.v1.models_pb2 import GetVocabularyRequest
from impasto_services import metrics
from impasto_services.backends import Backend, LocalBackend
from impasto_services.batching import Batcher
from impasto_services.logs import log
from impasto_services.models import PROBE, ROLES
from impasto_services.runtime import Service
from impasto_services.settings import Settings
from impasto_services.store import Store
from impasto_services.torchserve.backend import TorchServeBackend

MOST_BUNDLES = 3


class ModelService(Service):
    capacity = 128

    def __init__(self, settings: Settings) -> None:
        role, self._settings, self._store = ROLES[settings.role], settings, Store(settings)
        self.descriptor, self._kind, self._first = role.descriptor, role.kind, self._store.identify(role.kind)
        self._backend: Backend = (TorchServeBackend if settings.backend == "torchserve" else LocalBackend)(
            settings.role
        )
        self._batcher = Batcher(self._run)
        self._loads: dict[str, asyncio.Task[None]] = {}  # least recently used first
        self._users = Counter[str]()
        metrics.QUEUE_DEPTH.labels(settings.role).set_function(lambda: len(self._batcher))

    async def answer(self, method: str, request: Any) -> Any:
        if "items" in request.DESCRIPTOR.fields_by_name and not request.items:
            raise InputError("the request has no items")
        bundle = request.bundle
        self._loads[bundle] = load = self._loads.pop(bundle, None) or asyncio.create_task(self._load(bundle))
        self._users += Counter([bundle])
        try:
            await asyncio.shield(load)
            return await self._batcher.submit(method, request)
        finally:
            self._users -= Counter([bundle])

    async def probe(self) -> None:
        loaded = (bundle for bundle, load in reversed(self._loads.items()) if load.done())
        await self.answer(PROBE, GetVocabularyRequest(bundle=next(loaded, self._first)))

    async def close(self) -> None:
        await self._backend.close()

    async def _run(self, method: str, request: Any) -> Any:
        started = time.monotonic()
        reply = await self._backend.run(request.bundle, method, request)
        if items := len(getattr(request, "items", ())):
            self.proved = time.monotonic()
            metrics.BATCH_SIZE.labels(self._settings.role).observe(items)
            metrics.MODEL_LATENCY.labels(self._settings.role, self._settings.backend).observe(
                time.monotonic() - started
            )
        return reply

    async def _load(self, bundle: str) -> None:
        try:
            await self._backend.load(await asyncio.to_thread(self._store.open, self._kind, bundle))
        except Exception:
            del self._loads[bundle]  # the next request tries again
            raise
        log.info("loaded", extra={"fields": {"bundle": bundle}})
        metrics.BUNDLE.labels(self._settings.role, self._kind, bundle).set(1)
        idle = [other for other, load in self._loads.items() if load.done() and not self._users[other]]
        if len(self._loads) > MOST_BUNDLES and idle:
            del self._loads[idle[0]]
            metrics.BUNDLE.remove(self._settings.role, self._kind, idle[0])
            await self._backend.unload(idle[0])
