"""A painting as a PNG that says how it was made."""

import io
import struct
from collections.abc import Sequence

import numpy as np
from isal import isal_zlib
from PIL.PngImagePlugin import PngInfo, putchunk

from impasto.images import Pixels
from impasto.keywords import Match
from impasto.painting import Order

SIGNATURE, RGB_OF_8_BITS, AVERAGE_FILTER = b"\x89PNG\r\n\x1a\n", bytes([8, 2, 0, 0, 0]), 3
AI_GENERATED = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"/>'
    "</rdf:RDF></x:xmpmeta>"
)


def parameters(order: Order, words: Sequence[Match], seed: int, size: int, bundle: str) -> str:
    """The keywords, then a line of settings: the layout that viewers of generated pictures read."""
    settings: dict[str, object] = {"Seed": seed, "Size": f"{size}x{size}", "Model": "impasto", "Model hash": bundle}
    if order.emotion:
        settings["Emotion"] = order.emotion
    if order.variety != 1:
        settings["Variety"] = order.variety
    if order.best_of != 1:
        settings["Best of"] = order.best_of
    return (
        ", ".join(match.typed for match in words)
        + "\n"
        + ", ".join(f"{name}: {value}" for name, value in settings.items())
    )


def encode(pixels: Pixels, text: str) -> bytes:
    """Pillow tries five filters on each row and takes four times as long, for a file that is 7% smaller."""
    height, width, _ = pixels.shape
    padded = np.pad(pixels, ((1, 0), (1, 0), (0, 0)))
    left, above = padded[1:, :-1], padded[:-1, 1:]
    average = (left & above) + ((left ^ above) >> 1)  # without leaving 8 bits
    rows = np.insert((pixels - average).reshape(height, -1), 0, AVERAGE_FILTER, axis=1)

    chunks = PngInfo()
    chunks.add(b"IHDR", struct.pack(">II", width, height) + RGB_OF_8_BITS)
    chunks.add_text("parameters", text)
    chunks.add_itxt("XML:com.adobe.xmp", AI_GENERATED)
    chunks.add(b"IDAT", isal_zlib.compress(rows.tobytes(), 1))
    chunks.add(b"IEND", b"")
    file = io.BytesIO()
    for kind, content, _ in chunks.chunks:
        putchunk(file, kind, content)
    return SIGNATURE + file.getvalue()
