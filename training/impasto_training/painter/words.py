"""Chooses a collection's vocabulary from its tags, titles, genres, styles and labels."""

from collections import Counter
from collections.abc import Sequence

from impasto.keywords import Vocabulary
from impasto.text import singulars, split_words
from impasto_training.collection import Picture

EVERY_PICTURE = "painting"  # so that a collection with no words at all still has a keyword
MOST_WORDS = 2048


def written_words(picture: Picture) -> list[str]:
    """A word comes once for each tag, title or label that mentions it."""
    phrases = [EVERY_PICTURE, *picture.keywords, *picture.themes, *picture.emotions]
    words = [word for phrase in phrases for word in split_words(phrase)]
    return [word for word in words if not any(map(str.isdigit, word)) and (len(word) > 1 or not word.isascii())]


def count_words(pictures: Sequence[Picture]) -> dict[str, int]:
    """The words used often enough to learn, commonest first, with plurals counted under their singulars."""
    lists = [written_words(picture) for picture in pictures]
    seen = {word for words in lists for word in words}
    singular = {word: next((form for form in singulars(word) if form in seen), word) for word in seen}
    counts = Counter(word for words in lists for word in sorted({singular[word] for word in words}))
    least = min(5, 1 + len(pictures) // 200)
    return {word: count for word, count in counts.most_common(MOST_WORDS) if count >= least}


def bag_of(picture: Picture, vocabulary: Vocabulary) -> list[int]:
    words = filter(None, map(vocabulary.own_form, written_words(picture)))
    return sorted(vocabulary.index[word] for word in words)
