"""Training a painter, by either method, from nothing or from a parent bundle."""

import json
import random
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from impasto.bundle import MEANINGS, WEIGHTS
from impasto.errors import InputError
from impasto.keywords import Vocabulary
from impasto_training.cache import CANVASES
from impasto_training.checkpoints import Position, load_checkpoint, save_checkpoint
from impasto_training.collection import Collection, Picture
from impasto_training.devices import device
from impasto_training.export import export
from impasto_training.job import Course, Job
from impasto_training.loop import BEST, START, Lesson
from impasto_training.painter.anchored import AnchoredLesson, anchored_chain
from impasto_training.painter.augment import random_words
from impasto_training.painter.chain import Chain
from impasto_training.painter.codes import write_codes
from impasto_training.painter.material import Examples, Material
from impasto_training.painter.networks import hidden_convolutions
from impasto_training.painter.paper import PaperLesson
from impasto_training.painter.paper_networks import paper_chain
from impasto_training.painter.recipe import PAINTER_RECIPE
from impasto_training.painter.vectors import English, mentions, word2vec
from impasto_training.painter.words import bag_of, count_words
from impasto_training.recipes import parse_recipe
from impasto_training.rounding import load_unrounded, round_to_bytes

MATERIAL = "material.json"
VECTORS = "embedding.vectors"
FEWEST_PICTURES = 8


class PainterCourse(Course):
    def __init__(self, job: Job) -> None:
        self.job, self.parent = job, job.open_parent()
        self.recipe = parse_recipe(PAINTER_RECIPE, job.recipe)
        self.schedule = self.recipe.schedule

    def prepare(self, collection: Collection) -> list[Picture]:
        train, validation = collection.readable(CANVASES, lambda each: each.split != "test").for_training(
            self.schedule.held_out
        )
        if len(train) < FEWEST_PICTURES:
            raise InputError(f"a painter needs at least {FEWEST_PICTURES + 2} readable pictures outside the test split")
        english = English()
        material = self._gather(train, validation, english)
        inherited = load_unrounded(self.parent.folder / WEIGHTS) if self.parent else {}
        vectors = word2vec(material.train.bags, len(material.words), inherited.get(VECTORS))
        if self.recipe.method == "anchored":
            vectors = torch.cat([vectors, english.vectors(material.words)], dim=1)
        torch.manual_seed(self.schedule.seed)
        chain = self._build(vectors)
        if self.parent:
            try:
                chain.load_state_dict(inherited | {VECTORS: vectors})
            except RuntimeError:
                raise InputError(
                    f"the recipe's networks are not those of {self.parent.folder}: leave out --recipe"
                ) from None
        if self.recipe.method == "anchored":
            write_codes(chain.to(device()), material, self.job.folder, fit=not self.parent)
        save_checkpoint(self.job.folder / START, {"result": chain}, Position())
        (self.job.folder / MATERIAL).write_text(material.model_dump_json(), "utf-8")
        return train

    def lesson(self) -> Lesson:
        chain, material = self._load(START).to(device()), self._material()
        torch.manual_seed(self.schedule.seed)
        if self.recipe.method == "anchored":
            return AnchoredLesson(self.recipe, chain, material, self.job.folder)
        return PaperLesson(self.recipe, chain, material)

    def export(self, folder: Path) -> dict[str, Any]:
        chain, material = self._load(BEST), self._material()
        if self.recipe.method == "anchored":
            torch.manual_seed(self.schedule.seed)
            bags = partial(random.Random(self.schedule.seed).choices, material.train.bags, k=4)
            layers = hidden_convolutions(chain.stages)  # next to pixels, rounding shows
            round_to_bytes(layers, lambda: chain.eval()(random_words(mentions(bags(), len(material.words)))))
        export(chain, chain.ports(len(material.words)), folder)
        (folder / MEANINGS).write_text(json.dumps(material.meanings, separators=(",", ":")))
        return {"vocabulary": material.words, "emotions": material.emotions}

    def _gather(self, train: list[Picture], validation: list[Picture], english: English) -> Material:
        """A parent's words keep their places, and the collection's new ones follow."""
        known = Vocabulary(self.parent.manifest.vocabulary if self.parent else [], {})
        chosen = [*known.words, *(word for word in count_words(train) if not known.own_form(word))]
        vocabulary = Vocabulary(chosen, english.meanings(chosen))
        examples = [
            Examples([each.path for each in split], [bag_of(each, vocabulary) for each in split])
            for split in (train, validation)
        ]
        used = {word for bag in examples[0].bags for word in bag}
        emotions = Counter(
            [*(self.parent.manifest.emotions if self.parent else ()), *(e for each in train for e in each.emotions)]
        )
        return Material(
            words=chosen,
            meanings=dict(vocabulary.meanings),
            emotions=[emotion for emotion, _ in emotions.most_common() if vocabulary.words_of(emotion)],
            inherited=[word for word in range(len(known.words)) if word not in used],
            train=examples[0],
            validation=examples[1],
        )

    def _build(self, vectors: Tensor) -> Chain:
        if self.recipe.method == "anchored":
            return anchored_chain(self.recipe.networks, vectors)
        return paper_chain(self.recipe.networks, vectors)

    def _load(self, name: str) -> Chain:
        chain = self._build(load_file(self.job.folder / name)[f"result/{VECTORS}"])
        load_checkpoint(self.job.folder / name, {"result": chain})
        return chain

    def _material(self) -> Material:
        return Material.model_validate_json((self.job.folder / MATERIAL).read_bytes())
