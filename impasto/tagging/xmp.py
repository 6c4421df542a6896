"""Adds subjects to an XMP file by splicing them in, so that all else stays byte for byte as it was."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

RDF, DC = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://purl.org/dc/elements/1.1/"
EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/">\n<rdf:RDF xmlns:rdf="{RDF}">\n</rdf:RDF>\n</x:xmpmeta>\n'.encode()
NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class _Element:
    name: str
    about: str
    start: int
    closing: int = 0  # where its end tag starts
    text: str = ""
    children: list["_Element"] = field(default_factory=list)

    def walk(self) -> Iterator["_Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Xmp:
    """Raises ValueError for content that it cannot safely add to."""

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._root = next((each for each in _parse(content).walk() if each.name == f"{RDF}RDF"), _Element("", "", 0))
        if not re.match(rb"</(\S+:)?RDF", content[self._root.closing :]):
            raise ValueError("it has no rdf:RDF element in UTF-8")
        properties = (each for description in self._root.children for each in description.children)
        self._subject = next((each for each in properties if each.name == f"{DC}subject"), None)
        self._items = self._subject.children[0].children if self._subject and self._subject.children else []
        self.subjects = [each.text for each in self._items or filter(None, [self._subject]) if each.text.strip()]

    def with_subjects(self, added: Sequence[str]) -> bytes:
        content = self._content
        if self._subject and self._items:
            place = self._subject.children[0].closing
            prefix = content[place + 2 : content.index(b">", place)].rpartition(b":")[0].decode()
            return content[:place] + _ascii(_items(added, f"{prefix}:li".lstrip(":"))) + content[place:]
        about = quoteattr(self._root.children[0].about if self._root.children else "")
        description = (
            f'<rdf:Description xmlns:rdf="{RDF}" xmlns:dc="{DC}" rdf:about={about}>\n<dc:subject><rdf:Bag>\n'
            f"{_items([*self.subjects, *added], 'rdf:li')}</rdf:Bag></dc:subject>\n</rdf:Description>\n"
        )
        content = content[: self._root.closing] + _ascii(description) + content[self._root.closing :]
        if subject := self._subject:  # empty, or plain text: the new one takes its place
            self_closing = not subject.children and content[: subject.closing].endswith(b"/>")
            end = subject.closing if self_closing else content.index(b">", subject.closing) + 1
            return content[: subject.start] + content[end:]
        return content


def _parse(content: bytes) -> _Element:
    parser, open_elements = expat.ParserCreate(namespace_separator=""), [_Element("", "", 0)]

    def start(name: str, attributes: dict[str, str]) -> None:
        open_elements.append(_Element(name, attributes.get(f"{RDF}about", ""), parser.CurrentByteIndex))
        open_elements[-2].children.append(open_elements[-1])

    def text(part: str) -> None:
        open_elements[-1].text += part

    def end(_: str) -> None:
        open_elements.pop().closing = parser.CurrentByteIndex

    parser.StartElementHandler, parser.CharacterDataHandler, parser.EndElementHandler = start, text, end
    try:
        parser.Parse(content, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(error) from None
    return open_elements[0]


def _items(labels: Sequence[str], tag: str) -> str:
    return "".join(f"<{tag}>{escape(label)}</{tag}>\n" for label in labels)


def _ascii(xml: str) -> bytes:
    return xml.encode("ascii", "xmlcharrefreplace")
