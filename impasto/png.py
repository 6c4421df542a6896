"""A painting as a PNG that says how it was made."""

import zlib
from collections.abc import Sequence

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from impasto.images import encoded
from impasto.keywords import Match
from impasto.painting import Order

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


def encode(picture: Image.Image, text: str) -> bytes:
    chunks = PngInfo()
    chunks.add_text("parameters", text)
    chunks.add_itxt("XML:com.adobe.xmp", AI_GENERATED)
    # Brushwork has no repeats for deflate to find, so it need not look for any.
    return encoded(picture, "PNG", pnginfo=chunks, compress_level=1, compress_type=zlib.Z_HUFFMAN_ONLY)
