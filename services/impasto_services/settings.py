"""How one service is set up."""

import ipaddress
import socket
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import BaseModel

from impasto.errors import InputError
from impasto.rpc.channels import api_keys

LOOPBACK = "127.0.0.1"
MODEL_ROLES = ("embedding", "stage-1", "stage-2", "stage-3", "tagger")

Backend: TypeAlias = Literal["local", "torchserve"]


class Settings(BaseModel):
    role: str
    host: str = LOOPBACK
    port: int
    local_port: int | None = None  # a second one, on loopback and without TLS, for a gateway beside it
    metrics_port: int = 0  # any free one
    backend: Backend = "local"
    painter: str | None = None  # a folder, or a name or id in the store; the starter if absent
    tagger: str | None = None
    store: str | None = None
    peers: dict[str, str] = {}  # the address of each role that this one calls
    capacity: int | None = None  # calls in progress, beyond which more are refused
    drain_seconds: float = 1  # between failing readiness and closing, for callers to notice
    tls_cert: Path | None = None
    tls_key: Path | None = None
    ca: Path | None = None  # to call peers over TLS
    collection: Path | None = None  # for the gateway to search

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def check(self) -> None:
        if not is_loopback(self.host) and not api_keys():
            raise InputError(f"serving on {self.host} needs an API key: set IMPASTO_API_KEY, here and for the clients")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InputError("TLS needs both --tls-cert and --tls-key")

    def peer(self, role: str) -> str:
        if role not in self.peers:
            raise InputError(f"the {self.role} needs the address of the {role}: pass --peer {role}=HOST:PORT")
        return self.peers[role]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def free_ports(count: int) -> list[int]:
    """Each is left in TIME_WAIT: a server may listen on it, but for a minute the system gives it to no one else."""
    ports = []
    for _ in range(count):
        with socket.create_server((LOOPBACK, 0)) as listener, socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
            ports.append(listener.getsockname()[1])
    return ports
