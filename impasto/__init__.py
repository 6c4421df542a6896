"""Keywords to paintings, and paintings to themes and emotions."""

from pathlib import Path
from typing import TYPE_CHECKING

from impasto.errors import AccessError, BundleError, BusyError, ImpastoError, InputError, LateError, UnavailableError

if TYPE_CHECKING:
    from impasto.studio import Studio

__all__ = [
    "AccessError",
    "BundleError",
    "BusyError",
    "ImpastoError",
    "InputError",
    "LateError",
    "UnavailableError",
    "connect",
    "load",
]


def load(painter: Path | str | None = None, tagger: Path | str | None = None) -> "Studio":
    """Paint and tag in this process, with the starter bundles unless others are named."""
    from impasto.studio import EmbeddedStudio

    return EmbeddedStudio(painter, tagger)


def connect(
    address: str, *, api_key: str | None = None, tls: bool = False, ca: Path | str | None = None, timeout: float = 120
) -> "Studio":
    """Paint and tag through the deployment at `host:port`. The key defaults to `IMPASTO_API_KEY`."""
    from impasto.client import RemoteStudio

    return RemoteStudio(address, api_key, tls, ca, timeout)
