"""Starting a server to measure, and leaving nothing of it behind."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from impasto_services.settings import free_ports


@contextmanager
def running(scratch: Path, *command: str) -> Iterator[tuple[int, psutil.Process]]:
    """The command gets a port in place of `{}`, and must print a line that starts with 'ready'."""
    (port,) = free_ports(1)
    environment = os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(Path(__file__).parents[1])}
    with (scratch / "log").open("w") as log:
        server = psutil.Popen(
            [part.format(port) for part in command], stdout=subprocess.PIPE, stderr=log, text=True, env=environment
        )
    try:
        if not any(line.startswith("ready") for line in server.stdout or ()):
            raise RuntimeError((scratch / "log").read_text()[-3000:])
        yield port, server
    finally:
        for process in family(server):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def megabytes(process: psutil.Process) -> int:
    """With all its children. Memory that processes share is divided among them."""
    return round(sum(each.memory_full_info().pss for each in family(process)) / 1e6)
