"""From what a user types to the words that a painter knows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from rapidfuzz import process
from rapidfuzz.distance import OSA

from impasto import limits
from impasto.errors import InputError
from impasto.text import singulars, split_list, split_words

Keywords: TypeAlias = str | Sequence[str]
How: TypeAlias = Literal["exact", "meaning", "spelling", "ignored"]

ENDINGS = ("y", "ly", "ing", "ed", "ish", "ful", "ic", "al", "er", "est", "ness")
SUGGESTIONS = 8


@dataclass(frozen=True)
class Match:
    """How one typed word was understood. A plural or an accent still counts as exact."""

    typed: str
    word: str  # empty if ignored
    how: How

    def __str__(self) -> str:
        if self.how == "ignored":
            return f"{self.typed}: ignored, no word is near it"
        return f"{self.typed}: {self.word}" + ("" if self.how == "exact" else f" (near in {self.how})")


@dataclass(frozen=True)
class Vocabulary:
    words: Sequence[str]  # commonest first
    meanings: Mapping[str, str]  # other English words, each with its nearest word here, or "" for none
    emotions: Sequence[str] = ()  # the labels of the collection that the painter learned

    def understand(self, keywords: Keywords) -> list[Match]:
        """A match for each word that carries meaning. At least one of them is usable."""
        matches = self.look_up(keywords)
        if not any(match.word for match in matches):
            typed = ", ".join(match.typed for match in matches)[:200]
            cause = f"the painter knows no word near {typed}" if typed else "there are no keywords to paint"
            raise InputError(f"{cause}. Try: {', '.join(self._suggest(matches))}")
        return matches

    def look_up(self, keywords: Keywords) -> list[Match]:
        text = keywords if isinstance(keywords, str) else ",".join(keywords)
        limits.require_at_most(limits.PROMPT_CHARACTERS, len(text), "characters in a prompt")
        limits.require_at_most(limits.KEYWORDS, len(split_list(text)), "keywords")
        typed = split_words(text)
        limits.require_at_most(limits.KEYWORDS, len(typed), "keywords")
        return [self._match(word) for word in typed]

    def emotion_named(self, typed: str) -> str:
        known = {"": ""} | {emotion.casefold(): emotion for emotion in self.emotions}
        if (name := typed.strip().casefold()) not in known:
            choices = f"it knows {', '.join(self.emotions)}" if self.emotions else "its collection had no emotions"
            raise InputError(f"the painter has not learned the emotion {typed[:40]!r}: {choices}")
        return known[name]

    def words_of(self, text: str) -> set[str]:
        return set(filter(None, map(self.own_form, split_words(text))))

    def own_form(self, typed: str) -> str:
        """The vocabulary's word, whether it has the singular or the plural; empty if it has neither."""
        return next((self._forms[form] for form in (typed, *singulars(typed)) if form in self._forms), "")

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def _match(self, typed: str) -> Match:
        if word := self.own_form(typed):
            return Match(typed, word, "exact")
        for form in (typed, *singulars(typed), *_stems(typed)):
            if word := self.own_form(form) or self.meanings.get(form, ""):
                return Match(typed, word, "meaning")
        # A real word is no slip of the finger: "bitcoin" must not be bent into something else.
        is_english = any(form in self.meanings for form in (typed, *singulars(typed)))
        if not is_english and typed.isalpha() and len(typed) > 3:
            slips = 1 if len(typed) < 8 else 2
            if found := process.extractOne(typed, self._spellings, scorer=OSA.distance, score_cutoff=slips):
                return Match(typed, self.own_form(found[0]) or self.meanings[found[0]], "spelling")
        return Match(typed, "", "ignored")

    def _suggest(self, matches: Sequence[Match]) -> list[str]:
        alike = [found[0] for match in matches[:2] for found in process.extract(match.typed, self.words, limit=2)]
        return list(dict.fromkeys([*alike, *self.words]))[:SUGGESTIONS]

    @cached_property
    def _forms(self) -> dict[str, str]:
        english = {form: word for word in self.words for form in singulars(word) if form in self.meanings}
        return english | {word: word for word in self.words}

    @cached_property
    def _spellings(self) -> list[str]:
        plurals = (f"{word}s" for word in self.words if self.own_form(f"{word}s"))
        return [*self.words, *plurals, *(form for form, word in self.meanings.items() if word)]


def _stems(typed: str) -> list[str]:
    """'stormy' -> 'storm', 'foggy' -> 'fog', 'dancing' -> 'dance'."""
    stems = [typed.removesuffix(ending) for ending in ENDINGS if typed.endswith(ending)]
    undoubled = [stem[:-1] for stem in stems if stem[-2:] == stem[-1:] * 2 and len(stem) > 3]
    return [form for stem in stems if len(stem) > 3 for form in (stem, f"{stem}e")] + undoubled
