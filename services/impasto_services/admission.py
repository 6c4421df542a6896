"""What happens around every call, over gRPC or HTTP: the key, the capacity, the metrics and the log."""

import asyncio
import hashlib
import hmac
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from impasto.errors import AccessError, BusyError, ImpastoError
from impasto.rpc.channels import api_keys
from impasto.rpc.status import code_of
from impasto_services import metrics
from impasto_services.logs import log, request_id

LONGEST_CALL = 300  # seconds, for callers that set no deadline

deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


def time_left() -> float:
    end = deadline.get()
    return LONGEST_CALL if end is None else max(0, end - time.monotonic())


class Admission:
    def __init__(self, service: str, capacity: int) -> None:
        self._service, self._capacity, self.in_progress = service, capacity, 0
        self._keys = list(map(_digest, api_keys()))
        metrics.CAPACITY.labels(service).set(capacity)
        metrics.IN_PROGRESS.labels(service).set_function(lambda: self.in_progress)

    @property
    def demands_key(self) -> bool:
        return bool(self._keys)

    def refusal(self, authorization: str) -> ImpastoError | None:
        """Why a call cannot be taken. This is known before its body is read."""
        scheme, _, key = authorization.partition(" ")
        offered = _digest(key.strip() if scheme.lower() == "bearer" else "")
        if self._keys and not sum(hmac.compare_digest(offered, known) for known in self._keys):
            problem = "the API key is wrong" if key else "an API key is needed"
            return AccessError(f"{problem}: set IMPASTO_API_KEY, or send 'authorization: Bearer KEY'")
        if self.in_progress >= self._capacity:
            return BusyError(f"the server is at its capacity of {self._capacity} calls: try again shortly")
        return None

    @contextmanager
    def call(self, method: str, caller_id: str, seconds: float | None, refusal: ImpastoError | None) -> Iterator[None]:
        """Only ImpastoError and cancellation come out of this, so no inner detail reaches a caller."""
        started, code = time.monotonic(), "OK"
        request_id.set(caller_id if re.fullmatch(r"[\w.-]{1,64}", caller_id, re.ASCII) else secrets.token_hex(8))
        deadline.set(started + (LONGEST_CALL if seconds is None else seconds))
        self.in_progress += 1
        try:
            if refusal:
                raise refusal
            yield
        except ImpastoError as error:
            code = code_of(error).name
            raise
        except (asyncio.CancelledError, GeneratorExit):
            code = "CANCELLED" if time_left() > 0.05 else "DEADLINE_EXCEEDED"
            raise
        except Exception as error:
            code = "INTERNAL"
            log.exception("a call failed")
            raise ImpastoError(f"the server failed; its log has the details under {request_id.get()}") from error
        finally:
            self.in_progress -= 1
            seconds = time.monotonic() - started
            metrics.REQUESTS.labels(self._service, method, code).inc()
            if not refusal:
                metrics.LATENCY.labels(self._service, method).observe(seconds)
            log.info("answered", extra={"fields": {"method": method, "code": code, "ms": round(1000 * seconds, 1)}})


def _digest(key: str) -> bytes:
    """Digests are all of one length, so comparing them tells nothing of a key's."""
    return hashlib.sha256(key.encode(errors="replace")).digest()
