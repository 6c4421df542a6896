"""How every Impasto client dials: round robin over the healthy replicas, retrying on UNAVAILABLE only."""

import json
import os
from pathlib import Path

import grpc

from impasto import limits
from impasto.errors import InputError

OPEN = "open"  # the health entry that is SERVING until a server starts to drain

Metadata = tuple[tuple[str, str], ...]


def target(address: str) -> str:
    """Every address of a name is a replica. So is each of a list, as in 10.0.0.1:50051,10.0.0.2:50051."""
    if "/" in address or not address.rpartition(":")[2].isdigit():
        raise InputError(f"the server's address must be HOST:PORT, not {address!r}")
    return f"ipv4:{address}" if "," in address else f"dns:///{address}"


def options(health_entry: str) -> list[tuple[str, int | str]]:
    retry = {
        "maxAttempts": 5,
        "initialBackoff": "0.02s",
        "maxBackoff": "0.5s",
        "backoffMultiplier": 3,
        "retryableStatusCodes": ["UNAVAILABLE"],
    }
    config = {
        "loadBalancingConfig": [{"round_robin": {}}],
        "healthCheckConfig": {"serviceName": health_entry},
        "methodConfig": [{"name": [{}], "retryPolicy": retry}],
    }
    return [
        ("grpc.service_config", json.dumps(config)),
        ("grpc.per_rpc_retry_buffer_size", limits.MESSAGE_BYTES),  # a larger request is never retried
        ("grpc.max_receive_message_length", -1),
        ("grpc.enable_http_proxy", 0),
        ("grpc.dns_min_time_between_resolutions_ms", 500),
        ("grpc.initial_reconnect_backoff_ms", 100),
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.keepalive_time_ms", 10_000),
        ("grpc.keepalive_timeout_ms", 10_000),
    ]


def trusting(ca: Path | str | None) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(Path(ca).read_bytes() if ca else None)


def api_keys() -> list[str]:
    """A server takes any of a comma-separated list, so that keys can be rotated. A client sends the first."""
    return os.environ.get("IMPASTO_API_KEY", "").replace(",", " ").split()


def credentials(key: str | None = None) -> Metadata:
    keys = [key.strip()] if key else api_keys()[:1]
    if not all(each.isascii() and each.isprintable() for each in keys):
        raise InputError("an API key must be printable ASCII")
    return tuple(("authorization", f"Bearer {each}") for each in keys)
