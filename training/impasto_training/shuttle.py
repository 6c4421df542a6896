"""Moves a job's files between S3 and their copies on this machine. For a local job it does nothing."""

from pathlib import Path

from filelock import FileLock

from impasto import storage
from impasto.bundle import MANIFEST
from impasto.files import cache_folder, fingerprint
from impasto_training.job import Job


class Shuttle:
    def __init__(self, job: Job) -> None:
        self._job, self._sent = job, dict[Path, str]()

    def fetch(self) -> None:
        if self._job.remote:
            cache_folder().mkdir(parents=True, exist_ok=True)
            with FileLock(cache_folder() / "remote.lock"):  # workers on one node share the copies
                for place in self._job.remote.values():
                    storage.fetch(place)
            self._sent = self._files(self._job.folder)

    def send_run(self) -> None:
        if place := self._job.remote.get("run"):
            files = self._files(self._job.folder)
            changed = [path for path, mark in files.items() if self._sent.get(path) != mark]
            storage.remove(list(self._sent.keys() - files.keys()), self._job.folder, place)
            storage.upload(sorted(changed, key=lambda path: path.stat().st_mtime_ns), self._job.folder, place)
            self._sent = files

    def send_bundle(self) -> None:
        """The manifest goes last: until it is there, the folder is not a bundle."""
        if place := self._job.remote.get("bundle"):
            storage.upload(
                sorted(self._files(self._job.bundle), key=lambda path: path.name == MANIFEST), self._job.bundle, place
            )

    @staticmethod
    def _files(folder: Path) -> dict[Path, str]:
        return {
            path: fingerprint(path) for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".")
        }
