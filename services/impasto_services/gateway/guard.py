"""What stands between a browser or an HTTP client and the API: origin, key, size, and the form of errors."""

import re
from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from impasto import limits
from impasto.errors import AccessError, BusyError, ImpastoError, InputError, LateError, UnavailableError
from impasto_services.admission import Admission
from impasto_services.logs import request_id
from impasto_services.settings import is_loopback

STATUSES = ((InputError, 400), (AccessError, 401), (BusyError, 429), (LateError, 504), (UnavailableError, 503))
ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error"}
SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
TOO_LARGE = f"the request is over the limit of {limits.MESSAGE_BYTES // 2**20} MiB (32 MiB a picture)"


def error_response(status: int, message: str) -> JSONResponse:
    """In the form that OpenAI's clients read."""
    kind = ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return JSONResponse(
        {"error": {"message": message.encode(errors="replace").decode(), "type": kind, "param": None, "code": None}},
        status,
    )


class Guard:
    def __init__(self, app: ASGIApp, admission: Admission, paths: Collection[str]) -> None:
        self._app, self._admission, self._paths = app, admission, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS | {"X-Request-Id": request_id.get()})
            await send(message)

        if scope["type"] != "http" or scope["path"] not in self._paths:
            return await self._app(scope, receive, send_safely)
        headers = Headers(scope=scope)
        if self._is_foreign(headers):
            return await error_response(403, "a page from another origin may not use this server")(
                scope, receive, send_safely
            )
        refusal = self._admission.refusal(headers.get("authorization", ""))
        if not refusal and int(headers.get("content-length", 0)) > limits.MESSAGE_BYTES:
            refusal = InputError(TOO_LARGE)
        try:
            with self._admission.call(scope["path"], headers.get("x-request-id", ""), None, refusal):
                await self._app(scope, _limited(receive), send_safely)
        except ImpastoError as error:
            status = next((status for kind, status in STATUSES if isinstance(error, kind)), 500)
            await error_response(status, str(error))(scope, receive, send_safely)
        return None

    def _is_foreign(self, headers: Headers) -> bool:
        """Without a key, a Host that is not loopback can only be a foreign name pointed at this machine."""
        if self._admission.demands_key:
            return False  # a foreign page cannot send the key without a preflight, which is never granted
        host = headers.get("host", "")
        same_origin = headers.get("origin", f"//{host}").partition("//")[2] == host
        same_site = headers.get("sec-fetch-site", "none") in ("same-origin", "none")
        return not (same_origin and same_site and is_loopback(re.sub(r":\d+$", "", host).strip("[]").lower()))


def _limited(receive: Receive) -> Receive:
    """For bodies that come with no length."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limits.MESSAGE_BYTES:
            raise HTTPException(400, TOO_LARGE)
        return message

    return counting
