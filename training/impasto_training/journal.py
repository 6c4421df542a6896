"""What a run shows as it goes: progress lines, TensorBoard curves and sample sheets."""

import logging
import statistics
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
from PIL import Image
from torch.utils.tensorboard import SummaryWriter

from impasto_training.checkpoints import Position
from impasto_training.devices import rank

REPORT_SECONDS = 20

Watcher: TypeAlias = Callable[[dict[str, float]], None]

log = logging.getLogger(__name__)


class Journal:
    """Follows `position` as the loop moves it. Only the first worker writes."""

    def __init__(self, folder: Path, position: Position, watcher: Watcher | None) -> None:
        self._folder, self._position, self._watcher = folder, position, watcher
        self._figures: defaultdict[str, list[float]] = defaultdict(list)
        self._reported = position.seconds, position.images
        self._curves = SummaryWriter(folder / "curves", purge_step=position.step + 1) if rank() == 0 else None
        if position.step and self._curves:
            log.info("resuming from step %d", position.step)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._curves:
            self._curves.close()

    def note(self, figures: dict[str, float]) -> None:
        if self._curves:
            for name, figure in figures.items():
                self._figures[name].append(figure)

    def report(self, progress: float) -> None:
        """Write out the means of what was noted, if it is time to."""
        position, (seconds, images) = self._position, self._reported
        if not self._curves or (position.seconds - seconds < REPORT_SECONDS and progress < 1):
            return
        means = {"images/s": (position.images - images) / (position.seconds - seconds)}
        means |= {name: statistics.fmean(figures) for name, figures in self._figures.items()}
        for name, mean in means.items():
            self._curves.add_scalar(name, mean, position.step)
        if self._watcher:
            self._watcher(means | {"progress": min(1, progress)})
        minutes_left = max(0, position.seconds / progress - position.seconds) / 60
        figures = ", ".join(f"{name} {mean:.3g}" for name, mean in means.items())
        log.info("%3.0f%%, %.0f min left, step %d: %s", min(100, 100 * progress), minutes_left, position.step, figures)
        self._figures.clear()
        self._reported = position.seconds, position.images

    def show(self, sheet: Image.Image) -> None:
        (self._folder / "samples").mkdir(exist_ok=True)
        sheet.save(self._folder / "samples" / f"{self._position.step:08}.jpg", quality=92)
        if self._curves:
            self._curves.add_image("samples", np.asarray(sheet.reduce(2)), self._position.step, dataformats="HWC")
