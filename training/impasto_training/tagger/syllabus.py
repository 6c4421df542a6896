"""What a tagger learns from: its labels, and which pictures have them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import torch
from pydantic import BaseModel
from torch import Tensor

from impasto_training.collection import Picture

SECOND_EMOTION = 0.4  # its weight beside the main one's 1


class Labels(BaseModel):
    """One kind of label, on each picture of a list."""

    names: list[str]
    given: list[list[int]]  # empty for a picture that is not labelled, which teaches nothing
    later_weight: float = 1

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]], others: Iterable[str] = (), later_weight: float = 1) -> Self:
        """'Winter' and 'winter' are one label, spelled the commoner way."""
        spellings: dict[str, str] = {}
        for name in (*(name for name, _ in Counter(name for names in lists for name in names).most_common()), *others):
            spellings.setdefault(name.casefold(), name)
        places = {key: place for place, key in enumerate(spellings)}
        given = [list(dict.fromkeys(places[name.casefold()] for name in names)) for names in lists]
        return cls(names=list(spellings.values()), given=given, later_weight=later_weight)

    def rows(self, among: Iterable[int]) -> list[int]:
        return [row for row in among if self.given[row]]

    def targets(self, rows: Sequence[int]) -> Tensor:
        targets = torch.zeros(len(rows), len(self.names))
        for target, row in zip(targets, rows, strict=True):
            target[self.given[row]] = self.later_weight
            target[self.given[row][:1]] = 1
        return targets

    def shares(self, rows: Sequence[int]) -> Tensor:
        """Targets that add up to 1."""
        return torch.nn.functional.normalize(self.targets(rows), p=1)


class Syllabus(BaseModel):
    paths: list[Path]  # the training pictures, then the held-out ones
    learned: int
    themes: Labels
    emotions: Labels

    @classmethod
    def of(cls, train: Sequence[Picture], validation: Sequence[Picture], usual_emotions: Sequence[str]) -> Self:
        """A collection that uses most of the usual emotions, and no others, is taken to mean all of them."""
        pictures = [*train, *validation]
        used = {emotion.casefold() for picture in pictures for emotion in picture.emotions}
        complete = used <= set(usual_emotions) and 2 * len(used) > len(usual_emotions)
        return cls(
            paths=[picture.path for picture in pictures],
            learned=len(train),
            themes=Labels.of([picture.themes for picture in pictures]),
            emotions=Labels.of(
                [picture.emotions for picture in pictures], usual_emotions if complete else (), SECOND_EMOTION
            ),
        )

    @property
    def kinds(self) -> tuple[Labels, Labels]:
        return self.themes, self.emotions

    def error(self, scores: Sequence[Tensor]) -> float:
        """The share of held-out labellings that the best theme or the best emotion is not in."""
        wrong = [
            int(predicted[row - self.learned].argmax()) not in labels.given[row]
            for labels, predicted in zip(self.kinds, scores, strict=True)
            for row in labels.rows(range(self.learned, len(self.paths)))
        ]
        return sum(wrong) / len(wrong)


def draw(rows: Sequence[int], count: int) -> list[int]:
    return [rows[place] for place in torch.randint(len(rows), (count,)).tolist()]
