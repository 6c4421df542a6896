"""Training a tagger, by either method, on whatever themes and emotions a collection has."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from impasto.errors import InputError
from impasto.tagging.siglip import FEATURES, WIDTH
from impasto.tagging.tagger import GRAPH, TYPICAL
from impasto_training.cache import SIGLIP
from impasto_training.checkpoints import Position, load_checkpoint, save_checkpoint
from impasto_training.collection import Collection, Picture
from impasto_training.devices import device
from impasto_training.export import export
from impasto_training.job import Course, Job
from impasto_training.loop import BEST, START, Lesson
from impasto_training.recipes import parse_recipe
from impasto_training.tagger.arttalk import RESIZED, ArtTalkLesson, ArtTalkTagger
from impasto_training.tagger.recipe import TAGGER_RECIPE
from impasto_training.tagger.syllabus import Syllabus
from impasto_training.tagger.votes import VotesLesson, VotingTagger

SYLLABUS = "syllabus.json"
FEWEST_PICTURES = 6


class TaggerCourse(Course):
    def __init__(self, job: Job) -> None:
        self.job, self.recipe = job, parse_recipe(TAGGER_RECIPE, job.recipe)
        self.schedule = self.recipe.schedule

    def prepare(self, collection: Collection) -> list[Picture]:
        recipe, cache = self.recipe, SIGLIP if self.recipe.method == "votes" else RESIZED
        labelled = collection.by_owner().readable(cache, lambda each: each.split != "test" and each.is_labelled())
        train, validation = labelled.for_training(self.schedule.held_out)
        if len(train) < FEWEST_PICTURES:
            raise InputError(
                f"a tagger needs at least {FEWEST_PICTURES + 2} readable pictures outside the test split "
                "with themes or emotions in the collection's table. Model-labelled ones do not count"
            )
        syllabus = Syllabus.of(train, validation, recipe.positive + recipe.negative + recipe.neither)
        tagger = self._build(syllabus)
        tagger.prepare(syllabus, self.job.folder)
        save_checkpoint(self.job.folder / START, {"result": tagger}, Position())
        (self.job.folder / SYLLABUS).write_text(syllabus.model_dump_json(), "utf-8")
        return train

    def lesson(self) -> Lesson:
        tagger, syllabus = self._load(START)
        if isinstance(tagger, VotingTagger):
            return VotesLesson(tagger.to(device()), syllabus, self.job.folder)
        return ArtTalkLesson(tagger.to(device()), syllabus)

    def export(self, folder: Path) -> dict[str, Any]:
        tagger, syllabus = self._load(BEST)
        export(tagger, {GRAPH: tagger.port()}, folder)
        if isinstance(tagger, VotingTagger):
            np.save(folder / TYPICAL, tagger.mean[:WIDTH].numpy())
        emotions = syllabus.emotions.names
        return {
            "backbone": FEATURES if isinstance(tagger, VotingTagger) else "",
            "themes": syllabus.themes.names,
            "emotions": emotions,
            "positive": [name for name in emotions if name.casefold() in map(str.casefold, self.recipe.positive)],
            "negative": [name for name in emotions if name.casefold() in map(str.casefold, self.recipe.negative)],
        }

    def _build(self, syllabus: Syllabus) -> VotingTagger | ArtTalkTagger:
        torch.manual_seed(self.schedule.seed)
        return (
            VotingTagger(self.recipe, syllabus)
            if self.recipe.method == "votes"
            else ArtTalkTagger(self.recipe, syllabus)
        )

    def _load(self, name: str) -> tuple[VotingTagger | ArtTalkTagger, Syllabus]:
        syllabus = Syllabus.model_validate_json((self.job.folder / SYLLABUS).read_bytes())
        tagger = self._build(syllabus)
        load_checkpoint(self.job.folder / name, {"result": tagger})
        return tagger, syllabus
