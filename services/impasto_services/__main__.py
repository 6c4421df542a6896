"""A child of `impasto serve`. It reads its settings from stdin, and stops when the other end closes."""

import os
import signal
import sys
from contextlib import suppress
from threading import Thread

from impasto.errors import ImpastoError
from impasto_services.settings import Settings
from impasto_services.start import start


def _stop_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _tell_parent(line: str) -> None:
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), f"{line}\n".encode())


settings = Settings.model_validate_json(sys.stdin.readline())
Thread(target=_stop_with_parent, daemon=True).start()
try:
    start(settings, _tell_parent)
except (ImpastoError, OSError) as error:
    sys.exit(f"impasto: {error}")
