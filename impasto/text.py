"""Text as people type and save it."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from impasto.errors import InputError

FILLERS = frozenset(
    """
    a about above after against along also am among an and another any are around as at be before behind below
    beside between but by can could create depicting draw during for from generate give had has have he her here
    him his i image in inside into is it its like make me my near next of off on onto or our out over paint picture
    please really s she show showing so some something that the their them there these they this those through to
    towards under up upon us very want was we were what where which while who whose with would you your
    au aux d de del della des di du el en et l la le les sur un une van von
    """.split()  # noqa: SIM905
)
IRREGULAR_PLURALS = {
    "children": "child", "feet": "foot", "geese": "goose", "mice": "mouse", "oxen": "ox", "people": "person",
    "teeth": "tooth",
}  # fmt: skip
PLURAL_ENDINGS = (("men", "man"), ("ies", "y"), ("ves", "f"), ("s", ""), ("ves", "fe"), ("es", ""))


def read_text(path: Path) -> str:
    advice = "save it as UTF-8 (in Excel, as 'CSV UTF-8')"
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: {advice}") from None
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: {advice}")
    return text


def split_list(text: str) -> list[str]:
    """The distinct items of a typed list, in order."""
    items = (" ".join(item.split()).strip('"') for item in re.split(r"[,;|\t\n]", text))
    return list(dict.fromkeys(filter(None, items)))


def split_words(text: str) -> list[str]:
    """The distinct words that carry meaning, in lower case and without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold().replace("œ", "oe").replace("æ", "ae")
    plain = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Mc", "Cf"))
    return list(dict.fromkeys(word for word in re.findall(r"[^\W_]+", plain) if word not in FILLERS))


def singulars(word: str) -> Iterator[str]:
    """What `word` could be the plural of, likeliest first. The caller knows which ones are words."""
    if word in IRREGULAR_PLURALS:
        yield IRREGULAR_PLURALS[word]
    elif len(word) > 2 and not word.endswith(("ss", "us", "is")):
        if word.endswith(("sses", "shes", "ches", "xes")):
            yield word[:-2]
        for plural, singular in PLURAL_ENDINGS:
            stem = word.removesuffix(plural) + singular
            if word.endswith(plural) and len(stem) > 2:
                yield stem
