"""impasto index, impasto search"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from impasto.errors import InputError
from impasto_cli.options import Ca, Folder, Format, Server, Tagger, Tls, open_studio
from impasto_cli.output import Rows, note, progress, say


def index(folder: Folder, tagger: Tagger = None, server: Server = None, tls: Tls = False, ca: Ca = None) -> None:
    """Make a folder searchable, or bring its index up to date."""
    from impasto.catalogue.index import Update

    failures = 0
    with open_studio(None, tagger, server, tls, ca) as studio:
        update = Update.find(folder, studio.tagger_id())
        for path, error in progress(update.apply(studio), len(update.stale)):
            if error:
                note(f"{path}: {error}")
                failures += 1
    indexed = len(update.stale) - failures
    say(f"{indexed} indexed, {update.unchanged} unchanged, {len(update.gone)} removed, {failures} unreadable")
    raise Exit(failures > 0)


def search(
    folder: Folder,
    text: Annotated[list[str] | None, Argument(help="What the pictures show.", show_default=False)] = None,
    theme: Annotated[str, Option(help="One of the tagger's themes.")] = "",
    emotion: Annotated[str, Option(help="One of the tagger's emotions.")] = "",
    like: Annotated[Path | None, Option(metavar="IMAGE", help="An example picture.")] = None,
    limit: Annotated[int, Option("-n", "--limit", min=1, help="How many pictures to list.")] = 20,
    form: Format = "table",
    tagger: Tagger = None,
    server: Server = None,
    tls: Tls = False,
    ca: Ca = None,
) -> None:
    """List the pictures of an indexed folder that fit best."""
    from impasto.catalogue.search import Catalogue
    from impasto.images import try_reading

    example = try_reading(like) if like else None
    if isinstance(example, InputError):
        raise InputError(f"{like}: {example}")
    with open_studio(None, tagger, server, tls, ca) as studio:
        hits = Catalogue(folder, studio).search(
            " ".join(text or ()), theme=theme, emotion=emotion, like=example, limit=limit
        )
    rows = Rows(form, {"path": max((len(str(hit.path)) for hit in hits), default=0), "score": 0})
    for hit in hits:
        rows.write({"path": str(hit.path), "score": round(hit.score, 4)})
