"""One `impasto train`: what to learn from, how, and where the work and the bundle go."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from impasto import storage
from impasto.bundle import Bundle, Kind
from impasto.errors import InputError
from impasto_training.collection import Collection, Picture
from impasto_training.loop import Lesson
from impasto_training.recipes import Schedule, merged, read_recipe

LOCK = "impasto.lock"  # also marks a run's folder as ours
FINE_TUNING = {"anchored": "fine-tune", "paper": "paper"}


class Job(BaseModel):
    kind: Kind
    collection: Path
    bundle: Path
    recipe: dict[str, Any]
    parent: Path | None = None
    terms: str = "not stated"
    overwrite: bool = False
    remote: dict[str, str] = {}  # where the folders really are, if those above are only copies

    @classmethod
    def of(
        cls,
        kind: Kind,
        collection: Path | str,
        bundle: Path | str,
        recipe: str | None = None,
        minutes: float | None = None,
        parent: str | None = None,
        terms: str = "not stated",
        overwrite: bool = False,
    ) -> Self:
        """Unless a recipe is named, fine-tuning takes the parent's networks."""
        if parent and kind != "painter":
            raise InputError("only a painter can be fine-tuned: a tagger's heads train from nothing in a minute")
        settings, start = read_recipe(kind, recipe or "default"), None
        if parent:
            start = Bundle.open(
                kind, None if parent == "starter" and not Path(parent).exists() else storage.fetch(parent)
            )
            if not recipe:
                inherited = start.manifest.recipe
                settings = read_recipe(kind, FINE_TUNING[inherited["method"]]) | {"networks": inherited["networks"]}
        if minutes is not None:
            settings = merged(settings, {"schedule": {"minutes": minutes}})
        places = {"collection": collection, "bundle": bundle, "run": f"{str(bundle).rstrip('/')}.run", "parent": parent}
        return cls(
            kind=kind,
            collection=storage.mirror_of(str(collection)),
            bundle=storage.mirror_of(str(bundle)),
            remote={name: str(place) for name, place in places.items() if storage.is_remote(str(place))},
            recipe=settings,
            parent=start.folder if start else None,
            terms=terms,
            overwrite=overwrite,
        )

    @property
    def folder(self) -> Path:
        """For checkpoints, samples and curves."""
        return self.bundle.with_name(f"{self.bundle.name}.run")

    def open_parent(self) -> Bundle | None:
        return Bundle.open(self.kind, self.parent) if self.parent else None


class Course(ABC):
    """What is particular to training a painter or a tagger. Its steps share nothing but the job's folder."""

    job: Job
    schedule: Schedule

    @abstractmethod
    def prepare(self, collection: Collection) -> list[Picture]:
        """Work out, once, what every worker needs. Returns the pictures that will be learned from."""

    @abstractmethod
    def lesson(self) -> Lesson: ...

    @abstractmethod
    def export(self, folder: Path) -> dict[str, Any]:
        """Write the best weights and their graphs. Returns the manifest's fields for this kind of bundle."""
