"""Errors as gRPC status codes, and back."""

from grpc import StatusCode

from impasto.errors import AccessError, BundleError, BusyError, ImpastoError, InputError, LateError, UnavailableError

ERRORS: dict[StatusCode, type[ImpastoError]] = {
    StatusCode.INVALID_ARGUMENT: InputError,
    StatusCode.UNAUTHENTICATED: AccessError,
    StatusCode.FAILED_PRECONDITION: BundleError,
    StatusCode.RESOURCE_EXHAUSTED: BusyError,
    StatusCode.DEADLINE_EXCEEDED: LateError,
    StatusCode.UNAVAILABLE: UnavailableError,
}


def code_of(error: BaseException) -> StatusCode:
    return next((code for code, kind in ERRORS.items() if isinstance(error, kind)), StatusCode.INTERNAL)


def error_of(code: StatusCode, message: str | None) -> ImpastoError:
    return ERRORS.get(code, ImpastoError)(message or code.name)
