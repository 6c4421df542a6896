"""The one training loop, for every recipe. It is plain PyTorch: `launch` runs it on Ray."""

import math
import time
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from impasto.errors import ImpastoError
from impasto_training.checkpoints import Parts, Position, load_checkpoint, save_checkpoint
from impasto_training.devices import average_across_workers, device, rank, worker_count
from impasto_training.journal import Journal, Watcher
from impasto_training.recipes import Schedule

START, CHECKPOINT, BEST = "start.safetensors", "checkpoint.safetensors", "best.safetensors"


class DivergedError(ImpastoError):
    """A loss is no longer a number, or the workers are no longer in step."""


class Lesson(ABC):
    """What the loop teaches."""

    parts: Parts  # everything that a resumed run needs
    result: nn.Module  # what goes into the bundle

    @abstractmethod
    def step(self, number: int, progress: float) -> dict[str, float]:
        """Learn from one batch, drawn with PyTorch's global generator. Returns the losses."""

    @abstractmethod
    def validate(self) -> float:
        """A score for `result` on pictures that it has not learned from. Lower is better."""

    def sample_sheet(self) -> Image.Image | None:
        return None


@dataclass
class Loop:
    lesson: Lesson
    schedule: Schedule
    folder: Path
    watcher: Watcher | None = None
    after_saving: Callable[[], None] = lambda: None

    def run(self) -> Position:
        """Learn until the budget is spent, from the folder's checkpoint if it has one."""
        position = Position()
        if (self.folder / CHECKPOINT).exists():
            position = load_checkpoint(self.folder / CHECKPOINT, self.lesson.parts)
        with Journal(self.folder, position, self.watcher) as journal:
            started, saved = time.monotonic() - position.seconds, position.seconds
            while (before := self._progress(position)) < 1 or position.score is None:
                journal.note(self._step(position, min(1, before)))
                position.seconds = _agreed(time.monotonic() - started)
                progress = self._progress(position)
                review = progress >= 1 or any(before < point <= progress for point in self.schedule.reviews)
                if review:
                    journal.note({"validation": self._review(position)})
                if review or position.seconds - saved >= self.schedule.checkpoint_seconds:
                    self._save(position, journal)
                    saved = position.seconds
                journal.report(progress)
        return position

    def _progress(self, position: Position) -> float:
        by_steps = position.step / self.schedule.steps if self.schedule.steps else 0
        return max(by_steps, position.seconds / 60 / self.schedule.minutes)

    def _step(self, position: Position, progress: float) -> dict[str, float]:
        # Seeded afresh, so a checkpoint needs no generator state.
        torch.manual_seed(int(np.random.SeedSequence([self.schedule.seed, rank(), position.step]).generate_state(1)[0]))
        losses = self.lesson.step(position.step, progress)
        if not math.isfinite(_agreed(sum(losses.values()))):
            names = ", ".join(name for name, loss in losses.items() if not math.isfinite(loss)) or "another worker"
            raise DivergedError(
                f"training stopped at step {position.step}: the loss is not finite ({names}). "
                f"{self.folder} keeps the last sound checkpoint; try a recipe with lower learning rates"
            )
        position.step += 1
        position.images += self.schedule.batch * worker_count()
        return losses

    def _review(self, position: Position) -> float:
        score = _agreed(self.lesson.validate() * worker_count() if rank() == 0 else 0)
        if not math.isfinite(score):
            raise DivergedError(f"training stopped at step {position.step}: the validation score is not finite")
        if position.score is None or score < position.score:
            position.score = score
            if rank() == 0:
                save_checkpoint(self.folder / BEST, {"result": self.lesson.result}, position)
        return score

    def _save(self, position: Position, journal: Journal) -> None:
        digest = float(
            zlib.crc32(b"".join(weight.detach().cpu().numpy().tobytes() for weight in self.lesson.result.parameters()))
        )
        if _agreed(abs(_agreed(digest) - digest)) > 0:
            raise DivergedError(f"training stopped at step {position.step}: the workers' weights differ")
        if rank() == 0:
            save_checkpoint(self.folder / CHECKPOINT, self.lesson.parts, position)
            if sheet := self.lesson.sample_sheet():
                journal.show(sheet)
            self.after_saving()


def _agreed(value: float) -> float:
    """The mean over workers, so that all of them take the same turn."""
    shared = torch.tensor([value], dtype=torch.float64, device=device())
    average_across_workers([shared])
    return shared.item()
