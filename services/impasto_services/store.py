"""Where a service finds bundles: the package, the folders that it was given, and a volume or S3."""

from collections.abc import Iterator
from contextlib import suppress
from threading import Lock

from impasto import storage
from impasto.bundle import MANIFEST, STARTERS, Bundle, Kind, read_manifest
from impasto.errors import BundleError
from impasto_services.settings import Settings


class Store:
    def __init__(self, settings: Settings) -> None:
        self._root, self._chosen = settings.store, {"painter": settings.painter, "tagger": settings.tagger}
        self._downloading = Lock()

    def identify(self, kind: Kind) -> str:
        """The id of the bundle that the settings choose: by folder, by name in the store, or by id."""
        chosen = self._chosen[kind] or str(STARTERS / kind)
        for place in (chosen, *([f"{self._root.rstrip('/')}/{chosen}"] if self._root else ())):
            if storage.fetch(place, MANIFEST).joinpath(MANIFEST).exists():
                return Bundle.open(kind, storage.fetch(place)).id
        return self.open(kind, chosen).id

    def open(self, kind: Kind, bundle: str) -> Bundle:
        with self._downloading:
            for place in self._places(kind):
                if _id_at(place) == bundle:
                    return Bundle.open(kind, storage.fetch(place))
        raise BundleError(
            f"there is no {kind} {bundle[:200]!r}: it is neither a bundle's folder nor in the bundle store"
        )

    def _places(self, kind: Kind) -> Iterator[str]:
        yield from filter(None, [self._chosen[kind], str(STARTERS / kind)])
        if self._root:
            yield from storage.subfolders(self._root)


def _id_at(place: str) -> str | None:
    with suppress(BundleError):
        return read_manifest(storage.fetch(place, MANIFEST)).id
    return None
