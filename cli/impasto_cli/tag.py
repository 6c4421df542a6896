"""impasto tag"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from impasto.errors import InputError
from impasto_cli.options import Ca, Format, Server, Tagger, Tls, open_studio
from impasto_cli.output import Rows, note, progress

if TYPE_CHECKING:
    from impasto.tagging.tags import Tags


def tag(
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Pictures, or folders of them.", show_default=False)],
    form: Format = "table",
    threshold: Annotated[float | None, Option(help="Leave out themes that score less.  [default: 0.35]")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Also score your own labels, one a line.")] = None,
    sidecar: Annotated[Literal["txt", "xmp"] | None, Option(help="Add the tags to a file beside each picture.")] = None,
    explain: Annotated[Path | None, Option(metavar="DIR", help="Save heat maps of what drove the tags.")] = None,
    tagger: Tagger = None,
    server: Server = None,
    tls: Tls = False,
    ca: Ca = None,
) -> None:
    """Print the themes and emotions of pictures."""
    from impasto.images import find_pictures
    from impasto.tagging.sidecars import add_to_sidecar
    from impasto.tagging.tags import THRESHOLD, Question

    question = Question(THRESHOLD if threshold is None else threshold, _read_labels(labels), bool(explain))
    pictures = list(
        dict.fromkeys(found for path in paths for found in (find_pictures(path) if path.is_dir() else [path]))
    )
    if not pictures:
        raise InputError(f"there are no pictures in {', '.join(map(str, paths))}")
    columns = {"path": min(60, max(len(str(path)) for path in pictures)), "themes": 48, "emotions": 40}
    columns |= ({"labels": 0} if labels else {}) | (
        dict.fromkeys(["sentiment", "description", "error"], 0) if form == "csv" else {}
    )
    failed = False
    with open_studio(None, tagger, server, tls, ca) as studio:
        rows, answers = (
            Rows(form, columns),
            progress(studio.tag_each(pictures, question), len(pictures), not sys.stdout.isatty()),
        )
        for path, answer in zip(pictures, answers, strict=True):
            try:
                if isinstance(answer, InputError):
                    raise answer
                if sidecar:
                    add_to_sidecar(path, sidecar, answer.keywords(question.threshold))
                if explain:
                    _save_heat_maps(path, answer, explain)
            except (InputError, OSError) as error:
                note(f"{path}: {error}")
                failed = True
                if form != "table":
                    rows.write({"path": str(path), "error": str(error)})
            else:
                rows.write({"path": str(path)} | answer.to_json())
    raise Exit(failed)


def _read_labels(path: Path | None) -> tuple[str, ...]:
    from impasto.text import read_text, split_list

    labels = tuple(split_list(read_text(path))) if path else ()
    if path and not labels:
        raise InputError(f"{path} has no labels")
    return labels


def _save_heat_maps(path: Path, tags: "Tags", folder: Path) -> None:
    from impasto.files import write_new
    from impasto.images import encoded, read_picture
    from impasto.tagging.explain import overlay

    picture = read_picture(path)
    for kind, heat_map in tags.heat_maps().items():
        write_new(folder / f"{path.stem}.{kind}.png", encoded(overlay(picture, heat_map), "PNG"))
