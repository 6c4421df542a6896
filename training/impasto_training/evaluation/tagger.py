"""How often a tagger is right, and whether its scores mean what they say."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.bundle import Bundle
from impasto.errors import InputError
from impasto.graphs import Floats
from impasto.images import read_picture
from impasto.tagging.tagger import LocalTagger
from impasto.tagging.tags import THRESHOLD
from impasto_training.cache import CANVASES, SIGLIP, batches
from impasto_training.collection import Picture, read_collection

FEWEST_EXAMPLES = 15  # for a class to count towards the balanced accuracy
RESAMPLES, BINS = 2000, 10


@dataclass(frozen=True)
class _Trial:
    """One kind of label, on the measured pictures that have it."""

    names: Sequence[str]
    scores: Floats  # [n, labels]
    truths: list[list[str]]
    commonest: str  # in training

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.array(
            [
                self.names[best].casefold() in truth
                for best, truth in zip(self.scores.argmax(1), self.truths, strict=True)
            ]
        )

    @property
    def baseline(self) -> NDArray[np.bool_]:
        return np.array([self.commonest in truth for truth in self.truths])

    @property
    def present(self) -> NDArray[np.bool_]:
        return np.array([[name.casefold() in truth for name in self.names] for truth in self.truths])


def evaluate_tagger(bundle: Bundle, folder: Path) -> dict[str, Any]:
    manifest, collection = bundle.manifest, read_collection(folder).by_owner()
    marked = "test" if collection.split("test") else None
    measured = collection.readable(
        SIGLIP if manifest.backbone else CANVASES, lambda each: each.is_labelled() and marked in (None, each.split)
    )
    _, test = measured.for_measuring(manifest.recipe["schedule"]["held_out"])
    if not test:
        raise InputError(f"{folder} has no pictures with themes or emotions to measure a tagger with")
    tagger, parts = LocalTagger(bundle), []
    for paths in batches([picture.path for picture in test], "tagging"):
        parts.append(
            tagger.scores([], SIGLIP.load(paths))
            if manifest.backbone
            else tagger.scores(list(map(read_picture, paths)))
        )
    themes, emotions = map(np.concatenate, zip(*parts, strict=True))

    def trial(names: Sequence[str], scores: Floats, truth_of: Callable[[Picture], Sequence[str]]) -> _Trial | None:
        truths = [[label.casefold() for label in truth_of(picture)] for picture in test]
        counts = Counter(
            label.casefold() for picture in collection.split("train") or test for label in truth_of(picture)
        )
        if not (names and any(truths)):
            return None
        return _Trial(
            names,
            scores[list(map(bool, truths))],
            list(filter(None, truths)),
            max(counts, key=counts.__getitem__, default=""),
        )

    report: dict[str, Any] = {}
    if found := trial(manifest.themes, themes, lambda picture: picture.themes):
        report |= _themes(found)
    if found := trial(manifest.emotions, emotions, lambda picture: picture.emotions[:1]):
        report |= _emotions(found)
    return report


def _themes(trial: _Trial) -> dict[str, Any]:
    single = np.array([len(truth) == 1 for truth in trial.truths])
    return (
        _accuracy("theme", trial, [np.ones_like(single)])
        | _accuracy("single_theme", trial, [single] if single.any() else [])
        | _calibration("theme", trial)
        | {"themes": _by_class(trial, trial.scores >= THRESHOLD)}
    )


def _emotions(trial: _Trial) -> dict[str, Any]:
    classes = [column for column in trial.present.T if column.sum() >= FEWEST_EXAMPLES]
    return (
        _accuracy("emotion", trial, [np.ones(len(trial.truths), bool)])
        | _accuracy("balanced_emotion", trial, classes)
        | _calibration("emotion", trial)
        | {"emotions": _by_class(trial, np.zeros_like(trial.present))}
    )


def _accuracy(name: str, trial: _Trial, groups: Sequence[NDArray[np.bool_]]) -> dict[str, Any]:
    """The mean over groups of pictures, with a bootstrap interval."""
    if not groups:
        return {}
    rates, sizes = np.array([trial.right[group].mean() for group in groups]), np.sum(groups, axis=1)
    resampled = (np.random.default_rng(0).binomial(sizes, rates, (RESAMPLES, len(groups))) / sizes).mean(1)
    return {
        f"{name}_accuracy": _short(rates.mean()),
        f"{name}_interval": list(map(_short, np.quantile(resampled, [0.025, 0.975]))),
        f"{name}_baseline": _short(np.mean([trial.baseline[group].mean() for group in groups])),
        f"{name}_pictures": int(sizes.sum()),
    }


def _calibration(name: str, trial: _Trial) -> dict[str, Any]:
    """For the best label: the gap between its score and how often it is right, over bins of the score."""
    best, right = trial.scores.max(1), trial.right
    places = np.minimum(best * BINS, BINS - 1).astype(int)
    bins = [
        (int((chosen := places == place).sum()), best[chosen].mean(), right[chosen].mean())
        for place in np.unique(places)
    ]
    return {
        f"{name}_calibration_error": _short(sum(size * abs(score - rate) for size, score, rate in bins) / len(best)),
        f"{name}_calibration": [
            {"pictures": size, "score": _short(score), "right": _short(rate)} for size, score, rate in bins
        ],
    }


def _by_class(trial: _Trial, also_shown: NDArray[np.bool_]) -> dict[str, Any]:
    shown, present = also_shown | (trial.scores == trial.scores.max(1, keepdims=True)), trial.present
    return {
        name: {
            "pictures": int(truly.sum()),
            "precision": _short(truly[said].mean()) if said.any() else None,
            "recall": _short(said[truly].mean()) if truly.any() else None,
        }
        for name, said, truly in zip(trial.names, shown.T, present.T, strict=True)
    }


def _short(figure: Any) -> float:
    return round(float(figure), 3)
