"""Tags in a file beside the picture. They are only ever added to what is there."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from impasto.errors import InputError
from impasto.files import write_whole
from impasto.images import SUFFIXES
from impasto.text import read_text, split_list

RDF, DC = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/dc/elements/1.1/"
EMPTY_XMP = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"/></x:xmpmeta>'.encode()
NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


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
        document = minidom.parseString(path.read_bytes() if path else EMPTY_XMP)
        (root,) = document.getElementsByTagNameNS(RDF, "RDF")
    except (ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{path} is not valid XMP, so it was left alone ({error})") from None
    rdf = f"{root.prefix}:" if root.prefix else ""

    def child(parent: minidom.Element, name: str, **attributes: str) -> minidom.Element:
        element = parent.appendChild(document.createElement(name))
        for attribute, value in attributes.items():
            element.setAttribute(attribute, value)
        return element

    descriptions = [each for each in root.getElementsByTagNameNS(RDF, "Description") if each.parentNode is root]
    subjects = [each for each in root.getElementsByTagNameNS(DC, "subject") if each.parentNode in descriptions]
    if not subjects:
        about = descriptions[0].getAttributeNS(RDF, "about") if descriptions else ""
        subjects = [child(child(root, f"{rdf}Description", **{f"{rdf}about": about, "xmlns:dc": DC}), "dc:subject")]
    bag = next((node for node in subjects[0].childNodes if isinstance(node, minidom.Element)), None)
    if bag is None:
        lone, bag = (
            [node for node in subjects[0].childNodes if (node.nodeValue or "").strip()],
            child(subjects[0], f"{rdf}Bag"),
        )
        for text in lone:
            child(bag, f"{rdf}li").appendChild(text)
    items = [node for node in bag.childNodes if isinstance(node, minidom.Element)]
    written = ["".join(part.nodeValue or "" for part in item.childNodes) for item in items]
    added = _missing([NOT_IN_XML.sub(" ", label) for label in labels], written)
    for label in added:
        child(bag, f"{rdf}li").appendChild(document.createTextNode(label))
    return "\n".join(node.toxml() for node in document.childNodes).encode() + b"\n" if added else None
