"""Runs together the requests that arrive while the model is busy. A lone request never waits."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from impasto.errors import UnavailableError

MOST_ITEMS = 16


@dataclass(eq=False)
class _Waiting:
    method: str
    request: Any
    reply: asyncio.Future[Any]

    @property
    def size(self) -> int:
        return len(getattr(self.request, "items", ()))

    def goes_with(self, other: "_Waiting") -> bool:
        if self.method != other.method or not (self.size and other.size):
            return False
        names = (field.name for field in self.request.DESCRIPTOR.fields if field.name != "items")
        return all(getattr(self.request, name) == getattr(other.request, name) for name in names)


class Batcher:
    def __init__(self, run: Callable[[str, Any], Awaitable[Any]]) -> None:
        self._run, self._waiting = run, list[_Waiting]()
        self._worker: asyncio.Task[None] | None = None

    def __len__(self) -> int:
        return len(self._waiting)

    async def submit(self, method: str, request: Any) -> Any:
        entry = _Waiting(method, request, asyncio.get_running_loop().create_future())
        self._waiting.append(entry)
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        try:
            return await entry.reply
        finally:
            if entry in self._waiting:  # the caller gave up, so the work is not done
                self._waiting.remove(entry)

    async def _work(self) -> None:
        while self._waiting:
            batch = [self._waiting.pop(0)]
            for entry in list(self._waiting):
                if entry.goes_with(batch[0]) and entry.size + sum(each.size for each in batch) <= MOST_ITEMS:
                    batch.append(entry)
                    self._waiting.remove(entry)
            await self._answer(batch)

    async def _answer(self, batch: Sequence[_Waiting]) -> None:
        try:
            outcomes = _split(await self._run(batch[0].method, _joined(batch)), batch)
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, UnavailableError):
                for entry in batch:  # one bad request must not fail its neighbours
                    await self._answer([entry])
                return
            outcomes = [error] * len(batch)
        for entry, outcome in zip(batch, outcomes, strict=True):
            if not entry.reply.done():
                (entry.reply.set_exception if isinstance(outcome, Exception) else entry.reply.set_result)(outcome)


def _joined(batch: Sequence[_Waiting]) -> Any:
    if len(batch) == 1:
        return batch[0].request
    request = type(batch[0].request)()
    request.CopyFrom(batch[0].request)
    request.items.extend(item for entry in batch[1:] for item in entry.request.items)
    return request


def _split(reply: Any, batch: Sequence[_Waiting]) -> list[Any]:
    if len(batch) == 1:
        return [reply]
    items = iter(reply.items)
    return [type(reply)(items=[next(items) for _ in range(entry.size)]) for entry in batch]
