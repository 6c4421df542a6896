"""impasto serve, impasto service, impasto archive"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from impasto_cli.options import Painter, Tagger
from impasto_cli.output import say

Role = Literal["orchestrator", "embedding", "stage-1", "stage-2", "stage-3", "tagger", "gateway"]
Host = Annotated[str, Option(help="Any address but loopback demands a key, from IMPASTO_API_KEY.")]
Port = Annotated[int, Option(min=1, max=65535)]
Backend = Annotated[Literal["local", "torchserve"], Option(help="Where the models run.")]
Chosen = Annotated[str | None, Option(metavar="BUNDLE", help="A folder, or a name or id in the store.")]
Store = Annotated[str | None, Option(metavar="DIR|S3", help="A folder of bundles, each loaded when it is asked for.")]
Capacity = Annotated[int | None, Option(min=1, help="Calls in progress, beyond which more are refused.")]
Pem = Annotated[
    Path | None, Option(metavar="FILE", exists=True, dir_okay=False, help="Serve over TLS, with this PEM file.")
]
Collection = Annotated[Path | None, Option(metavar="FOLDER", help="An indexed folder for the studio to search.")]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 50051,
    http_port: Annotated[int | None, Option(min=1, max=65535, help="Also serve the studio and the HTTP API.")] = None,
    metrics_port: Annotated[
        int, Option(min=0, max=65529, help="The first of seven in a row. By default, any free ones.")
    ] = 0,
    backend: Backend = "local",
    painter: Chosen = None,
    tagger: Chosen = None,
    store: Store = None,
    capacity: Capacity = None,
    tls_cert: Pem = None,
    tls_key: Pem = None,
    collection: Collection = None,
) -> None:
    """Run the six gRPC services on this machine, until Ctrl-C."""
    given = locals()
    import asyncio

    from impasto_services.settings import Settings
    from impasto_services.supervisor import plan, supervise

    def announce(services: list[str]) -> None:
        for line in services:
            say(line)
        say(
            f"ready on {public.address}"
            + (f" and {'https' if tls_cert else 'http'}://{host}:{http_port}" if http_port else "")
        )

    public = Settings(role="orchestrator", drain_seconds=0.2, **given)
    asyncio.run(supervise(plan(public, http_port or (8000 if collection else None)), announce))


def service(
    role: Annotated[Role, Argument(show_default=False)],
    host: Host = "127.0.0.1",
    port: Port = 50051,
    metrics_port: Annotated[int, Option(min=0, max=65535, help="By default, any free one.")] = 0,
    peer: Annotated[list[str] | None, Option(metavar="ROLE=HOST:PORT", help="A service that this one calls.")] = None,
    backend: Backend = "local",
    painter: Chosen = None,
    tagger: Chosen = None,
    store: Store = None,
    capacity: Capacity = None,
    drain_seconds: Annotated[float, Option(min=0, help="How long callers get to notice a shutdown.")] = 1,
    tls_cert: Pem = None,
    tls_key: Pem = None,
    ca: Annotated[
        Path | None, Option(metavar="FILE", help="Call the peers over TLS, trusting this certificate.")
    ] = None,
    collection: Collection = None,
) -> None:
    """Run one service alone."""
    given = locals()
    from impasto_services.settings import Settings
    from impasto_services.start import start

    peers = {name: address for name, _, address in (each.partition("=") for each in peer or ())}
    start(Settings(peers=peers, **given), lambda line: say(f"ready: {line}"))


def archive(
    folder: Annotated[Path, Option("-o", "--output", metavar="DIR", help="Where the .mar files go.")] = Path(
        "model-store"
    ),
    painter: Painter = None,
    tagger: Tagger = None,
) -> None:
    """Make a TorchServe model archive for each of the five model services."""
    from impasto.bundle import Bundle
    from impasto_services.models import ROLES
    from impasto_services.torchserve.archive import archive

    bundles = {"painter": Bundle.open("painter", painter), "tagger": Bundle.open("tagger", tagger)}
    for name, role in ROLES.items():
        say(archive(name, bundles[role.kind], folder))
