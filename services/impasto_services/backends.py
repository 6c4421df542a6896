"""Where a model service's networks run."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol

from impasto.bundle import Bundle
from impasto_services.models import ROLES, Model


class Backend(Protocol):
    async def load(self, bundle: Bundle) -> None: ...
    async def unload(self, bundle: str) -> None: ...
    async def run(self, bundle: str, method: str, request: Any) -> Any: ...
    async def close(self) -> None: ...


class LocalBackend:
    """In the service's own process, off its event loop."""

    def __init__(self, role: str) -> None:
        self._role, self._models, self._thread = ROLES[role], dict[str, Model](), ThreadPoolExecutor(1)

    async def load(self, bundle: Bundle) -> None:
        self._models[bundle.id] = await asyncio.to_thread(self._role.load, bundle)

    async def unload(self, bundle: str) -> None:
        del self._models[bundle]

    async def run(self, bundle: str, method: str, request: Any) -> Any:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._models[bundle][method], request)

    async def close(self) -> None:
        self._thread.shutdown()
