"""How good a painter is: five measures against pictures that it has not learned from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from impasto.bundle import Bundle
from impasto.errors import InputError
from impasto.graphs import Floats
from impasto.images import Pixels
from impasto.painter import LocalEmbedder, LocalStage
from impasto.painting import Brief
from impasto.pipeline import at_once
from impasto.tagging.siglip import siglip
from impasto_training.cache import SIGLIP, batches
from impasto_training.collection import Picture, read_collection
from impasto_training.evaluation.judges import DINOV2, INCEPTION
from impasto_training.evaluation.measures import frechet_distance, match_rate, mean_distance, unit
from impasto_training.evaluation.sheets import sheet_of
from impasto_training.painter.words import EVERY_PICTURE, bag_of

MOST_PICTURES, MOST_FOR_FIT = 2000, 600
VARIETY_WORDS, VARIETY_SEEDS = 20, 12
SHEET_ROWS, SHEET_COLUMNS = 6, 6


@dataclass(frozen=True)
class Report:
    scores: dict[str, float]
    sheet: Image.Image
    sheet_words: list[str]  # one for each row


class _Easel:
    """Paints with the stored graphs, exactly as users get them."""

    def __init__(self, bundle: Bundle) -> None:
        self._embedder, self._stages = LocalEmbedder(bundle), [LocalStage(bundle, number) for number in (1, 2, 3)]
        self.vocabulary = at_once(self._embedder.vocabulary())

    def words_of(self, picture: Picture) -> tuple[str, ...]:
        bag = bag_of(replace(picture, themes=(), emotions=()), self.vocabulary)
        return tuple(self.vocabulary.words[word] for word in sorted(set(bag)))

    def paint(self, prompts: Sequence[tuple[str, ...]], task: str) -> Iterator[list[list[Image.Image]]]:
        """A batch at a time: the pictures of each stage. Prompt k has the seed k."""
        for briefs in batches([Brief(words, seed) for seed, words in enumerate(prompts)], task):
            canvases, stages = at_once(self._embedder.embed(briefs)), []
            for stage in self._stages:
                canvases = at_once(stage.paint(canvases))
                stages.append([canvas.picture() for canvas in canvases])
            yield stages


def evaluate_painter(bundle: Bundle, folder: Path) -> Report:
    collection = read_collection(folder).readable(DINOV2, lambda _: True)
    train, test = collection.for_measuring(bundle.manifest.recipe["schedule"]["held_out"])
    if len(test) < 2 or not train:
        raise InputError(f"{folder} has too few pictures to measure a painter with")
    test = [test[row] for row in np.random.default_rng(0).permutation(len(test))[:MOST_PICTURES]]
    easel, paths = _Easel(bundle), [picture.path for picture in test]
    prompts = list(map(easel.words_of, test))

    inception, dino, embeddings = list[list[Floats]](), list[Floats](), list[Floats]()
    for stages in easel.paint(prompts, "painting"):
        inception.append(list(map(INCEPTION.compute, stages)))
        dino.append(DINOV2.compute(stages[-1]))
        if sum(map(len, embeddings)) < MOST_FOR_FIT:
            embeddings.append(SIGLIP.compute(stages[-1])[:, 0])

    real_inception, real, painted = INCEPTION.load(paths), DINOV2.load(paths), np.concatenate(dino)
    by_stage = [frechet_distance(np.concatenate(stage), real_inception) for stage in zip(*inception, strict=True)]
    scores = {"pictures": len(test), "fid": by_stage[2], "fid_stage_1": by_stage[0], "fid_stage_2": by_stage[1]}
    scores["fd_dinov2"] = frechet_distance(painted, real)
    scores["keyword_fit"] = _keyword_fit(np.concatenate(embeddings)[:MOST_FOR_FIT], test, prompts)
    words = _commonest(prompts)
    scores["variety"], rows = _variety(easel, words, prompts, real)
    scores["copying"], scores["copying_of_real"] = _copying([painted, real], train)
    return Report({name: round(score, 3) for name, score in scores.items()}, sheet_of(rows), words[: len(rows)])


def _keyword_fit(painted: Floats, test: Sequence[Picture], prompts: Sequence[tuple[str, ...]]) -> float:
    texts = [", ".join(word for word in words[::-1] if word != EVERY_PICTURE) for words in prompts[: len(painted)]]
    read = siglip().read([f"a painting of {text}" for text in texts])
    real = SIGLIP.load([picture.path for picture in test[: len(painted)]])[:, 0]
    return match_rate(painted, read) / max(match_rate(real, read), 1e-6)


def _commonest(prompts: Sequence[tuple[str, ...]]) -> list[str]:
    counts = Counter(word for words in prompts for word in words if word != EVERY_PICTURE)
    return [word for word, count in counts.most_common(VARIETY_WORDS) if count > 1] or [EVERY_PICTURE]


def _variety(
    easel: _Easel, words: Sequence[str], prompts: Sequence[tuple[str, ...]], real: Floats
) -> tuple[float, list[list[Pixels]]]:
    painted, among_real, rows = [], [], []
    for word in words:
        pictures = [picture for stages in easel.paint([(word,)] * VARIETY_SEEDS, word) for picture in stages[-1]]
        painted.append(mean_distance(DINOV2.compute(pictures)))
        among_real.append(mean_distance(real[[word in prompt for prompt in prompts]]))
        rows.append([np.asarray(picture) for picture in pictures[:SHEET_COLUMNS]])
    return sum(painted) / sum(among_real), rows[:SHEET_ROWS]


def _copying(groups: Sequence[Floats], train: Sequence[Picture]) -> list[float]:
    """For each group, the mean similarity of a picture to the nearest one in `train`."""
    nearest = np.full((len(groups), len(groups[0])), -1, np.float32)
    for start in range(0, len(train), 1024):
        learned = unit(DINOV2.load([picture.path for picture in train[start : start + 1024]]))
        nearest = np.maximum(nearest, (unit(np.stack(groups)) @ learned.T).max(2))
    return list(map(float, nearest.mean(1)))
