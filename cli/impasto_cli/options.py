"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import impasto

if TYPE_CHECKING:
    from impasto.studio import Studio

Folder = Annotated[Path, Argument(metavar="FOLDER", help="A folder of pictures.", show_default=False)]
Painter = Annotated[Path | None, Option(metavar="BUNDLE", help="A painter other than the starter.")]
Tagger = Annotated[Path | None, Option(metavar="BUNDLE", help="A tagger other than the starter.")]
Server = Annotated[str | None, Option(metavar="HOST:PORT", help="Call a deployment, with the key in IMPASTO_API_KEY.")]
Tls = Annotated[bool, Option("--tls", help="Reach the server over TLS.")]
Ca = Annotated[Path | None, Option(metavar="FILE", help="Reach the server over TLS, trusting this certificate.")]
Format = Annotated[Literal["table", "jsonl", "csv"], Option("--format", help="How to print the results.")]


def open_studio(painter: Path | None, tagger: Path | None, server: str | None, tls: bool, ca: Path | None) -> "Studio":
    if server and (painter or tagger):
        raise impasto.InputError("a server uses its own models: leave out --server, or --painter and --tagger")
    if not server and (tls or ca):
        raise impasto.InputError("--tls and --ca need --server")
    return impasto.connect(server, tls=tls, ca=ca) if server else impasto.load(painter, tagger)
