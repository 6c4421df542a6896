"""Failures that a user can act on. Each message names its cause and is shown as it is."""

from collections.abc import Mapping, Sequence
from typing import Any


class ImpastoError(Exception):
    """The base of every expected failure."""


class InputError(ImpastoError):
    """Keywords, a picture, a table or an option cannot be used."""


class BundleError(ImpastoError):
    """A bundle is missing, damaged, of the wrong kind or too new."""


class UnavailableError(ImpastoError):
    """A pretrained model or a service cannot be reached."""


class BusyError(UnavailableError):
    """A service is at its capacity."""


class LateError(UnavailableError):
    """A service did not answer before the deadline."""


class AccessError(ImpastoError):
    """The API key is missing or wrong."""


def first_fault(faults: Sequence[Mapping[str, Any]]) -> str:
    """One line from pydantic's list of faults."""
    return ": ".join(filter(None, [".".join(map(str, faults[0]["loc"])), faults[0]["msg"]]))
