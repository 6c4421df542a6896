"""The default recipe's training step, beside the same step with none of its tuning."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks.inputs import make_pictures
from benchmarks.timing import medians, print_table
from impasto.cores import core_count
from impasto_training import devices, frozen
from impasto_training.collection import read_collection
from impasto_training.job import Job
from impasto_training.painter.course import PainterCourse


def run(scratch: Path) -> None:
    torch.set_num_threads(core_count())
    make_pictures(scratch / "pictures", 40)
    course = PainterCourse(Job.of("painter", scratch / "pictures", scratch / "bundle"))
    course.job.folder.mkdir()
    course.prepare(read_collection(scratch / "pictures"))
    ours, plain = (
        course.schedule.batch / each for each in medians(8, _step(course, nullcontext), _step(course, _plain))
    )
    print_table(
        ["Training images a second", "In plain eager fp32", "Ratio", "bfloat16"],
        [[f"{ours:.1f}", f"{plain:.1f}", f"{ours / plain:.1f}", "yes" if devices.has_fast_bfloat16() else "no"]],
    )


def _step(course: PainterCourse, setting: Callable[[], AbstractContextManager[None]]) -> Callable[[], None]:
    with setting():
        lesson, numbers = course.lesson(), count()

    def step() -> None:
        with setting():
            lesson.step(next(numbers), progress=1)

    return step


@contextmanager
def _plain() -> Iterator[None]:
    """No bfloat16, no channels-last weights and no folded normalisation."""
    with (
        patch.object(devices, "has_fast_bfloat16", lambda: False),
        patch.object(torch, "channels_last", torch.contiguous_format),
        patch.object(frozen, "_fold_norms", lambda _: None),
    ):
        yield
