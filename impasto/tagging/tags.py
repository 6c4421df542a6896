"""What can be asked about a picture, and the answer."""

from dataclasses import dataclass, field
from typing import Any

from impasto import limits
from impasto.errors import InputError
from impasto.graphs import Floats

THRESHOLD = 0.35


@dataclass(frozen=True)
class Question:
    threshold: float = THRESHOLD  # themes that score less are left out, except for the best one
    labels: tuple[str, ...] = ()  # the user's own, scored with no training
    explain: bool = False
    embedding: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise InputError("the threshold must be from 0 to 1")
        limits.require_at_most(limits.LABELS, len(self.labels), "labels")
        limits.require_at_most(limits.PROMPT_CHARACTERS, max(map(len, self.labels), default=0), "characters in a label")


@dataclass(frozen=True)
class Score:
    label: str
    score: float


@dataclass(frozen=True)
class HeatMap:
    """How much of a label's score rests on each cell of a grid over the picture, from 0 to 1."""

    label: str
    cells: Floats


@dataclass(frozen=True)
class Tags:
    """Each list is best first."""

    themes: tuple[Score, ...]
    emotions: tuple[Score, ...]
    sentiment: Score | None
    description: str
    bundle: str
    labels: tuple[Score, ...] = ()
    theme_map: HeatMap | None = field(default=None, repr=False, compare=False)
    emotion_map: HeatMap | None = field(default=None, repr=False, compare=False)
    embedding: Floats | None = field(default=None, repr=False, compare=False)

    def heat_maps(self) -> dict[str, HeatMap]:
        return {kind: heat for kind, heat in (("theme", self.theme_map), ("emotion", self.emotion_map)) if heat}

    def keywords(self, threshold: float) -> list[str]:
        """What is worth writing down: the themes, the main emotion, and the user's labels that fit."""
        fitting = [each for each in self.labels if each.score >= threshold]
        return [each.label for each in (*self.themes, *self.emotions[:1], *fitting)]

    def to_json(self) -> dict[str, Any]:
        def plain(each: Score) -> dict[str, Any]:
            return {"label": each.label, "score": round(each.score, 4)}

        return {
            "themes": list(map(plain, self.themes)),
            "emotions": list(map(plain, self.emotions)),
            "sentiment": self.sentiment and plain(self.sentiment),
            "description": self.description,
        } | ({"labels": list(map(plain, self.labels))} if self.labels else {})
