"""Arrays computed once from each picture and kept on disk, so memory does not grow with a collection."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tqdm import tqdm

from impasto.cores import core_count
from impasto.errors import InputError
from impasto.files import cache_folder, draft_of, fingerprint
from impasto.images import crop, try_reading
from impasto.painting import SIDES
from impasto.tagging.siglip import FEATURES, siglip

Item = TypeVar("Item")

BATCH = 16


@dataclass(frozen=True)
class PictureCache:
    """What `compute` makes of pictures. `name` must change whenever its results do."""

    name: str
    compute: Callable[[Sequence[Image.Image]], NDArray[Any]]

    def fill(self, paths: Sequence[Path]) -> dict[Path, str]:
        """Compute what is missing. Returns the files that cannot be read, each with its reason."""
        missing = [path for path in paths if not (path.exists() and self._entry(path).exists())]
        faults: dict[Path, str] = {}
        with ThreadPoolExecutor(core_count()) as pool:
            for batch in batches(missing, self.name):
                read = dict(zip(batch, pool.map(try_reading, batch), strict=True))
                faults |= {path: str(result) for path, result in read.items() if isinstance(result, InputError)}
                pictures = {path: result for path, result in read.items() if isinstance(result, Image.Image)}
                if pictures:
                    for path, array in zip(pictures, self.compute(list(pictures.values())), strict=True):
                        self._store(path, array)
        return faults

    def load(self, paths: Sequence[Path]) -> NDArray[Any]:
        for path, reason in self.fill(paths).items():
            raise InputError(f"{path}: {reason}")
        return np.stack([np.load(self._entry(path)) for path in paths])

    def _store(self, path: Path, array: NDArray[Any]) -> None:
        entry = self._entry(path)
        with draft_of(entry) as draft:
            with draft.open("wb") as stream:
                np.save(stream, array)
            draft.replace(entry)

    def _entry(self, path: Path) -> Path:
        key = hashlib.sha256(os.fsencode(path.resolve()) + fingerprint(path).encode()).hexdigest()
        return cache_folder() / self.name / key[:2] / f"{key[2:32]}.npy"


def batches(items: Sequence[Item], task: str) -> Iterator[Sequence[Item]]:
    """A few pictures at a time, with a progress bar if the task turns out to be long."""
    with tqdm(desc=task, total=len(items), unit="picture", delay=3, mininterval=2) as progress:
        for start in range(0, len(items), BATCH):
            yield (batch := items[start : start + BATCH])
            progress.update(len(batch))


CANVASES = PictureCache("canvases", lambda pictures: np.stack([crop(picture, SIDES[-1]) for picture in pictures]))
SIGLIP = PictureCache(FEATURES, lambda pictures: siglip().see(pictures))
