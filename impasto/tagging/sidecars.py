"""Tags in a file beside the picture. They are only ever added to what is there."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from impasto.errors import InputError
from impasto.files import write_whole
from impasto.images import SUFFIXES
from impasto.tagging import xmp
from impasto.text import read_text, split_list


def find_sidecar(picture: Path, kind: str) -> Path | None:
    """Programs name the sidecar of a.jpg either a.jpg.xmp or a.xmp."""
    names = (f"{stem}.{suffix}" for stem in (picture.name, picture.stem) for suffix in (kind, kind.upper()))
    return next((path for path in map(picture.with_name, names) if path.is_file()), None)


def add_to_sidecar(picture: Path, kind: str, labels: Sequence[str]) -> None:
    path, own = (
        find_sidecar(picture, kind) or picture.with_suffix(f".{kind}"),
        picture.with_name(f"{picture.name}.{kind}"),
    )
    before = path if path.exists() else None
    if path.stem != picture.name and _has_namesake(picture):
        path = own  # a.jpg and a.png must not get each other's tags
    content = (_txt if kind == "txt" else _xmp)(before, labels)
    if content is not None:
        write_whole(path, content)


def _has_namesake(picture: Path) -> bool:
    others = (picture.with_suffix(form) for suffix in SUFFIXES for form in (suffix, suffix.upper()))
    return any(other.exists() and not other.samefile(picture) for other in others)


def _missing(labels: Sequence[str], present: Iterable[str]) -> list[str]:
    known = {label.strip().casefold() for label in present}
    return list({label.casefold(): label for label in labels if label.casefold() not in known}.values())


def _txt(path: Path | None, labels: Sequence[str]) -> bytes | None:
    written = split_list(read_text(path)) if path else []
    added = _missing(split_list(",".join(labels)), [*written, *(item.rstrip(".") for item in written)])
    content = path.read_bytes() if path else b""
    body = content.rstrip(b"\r\n")
    joint = b"" if not written else b" " if body.rstrip().endswith(b",") else b", "
    return body + joint + ", ".join(added).encode() + (content[len(body) :] or b"\n") if added else None


def _xmp(path: Path | None, labels: Sequence[str]) -> bytes | None:
    try:
        document = xmp.Xmp(path.read_bytes() if path else xmp.EMPTY)
    except ValueError as error:
        raise InputError(f"{path} is not valid XMP, so it was left alone ({error})") from None
    added = _missing([xmp.NOT_IN_XML.sub(" ", label) for label in labels], document.subjects)
    return document.with_subjects(added) if added else None
