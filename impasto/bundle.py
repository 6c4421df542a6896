"""A trained painter or tagger on disk: a manifest, weights, and the graphs that use them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, StringConstraints, ValidationError

from impasto.errors import BundleError, InputError, first_fault
from impasto.files import draft_of, write_whole

FORMAT = 1
MANIFEST, WEIGHTS, MEANINGS = "manifest.json", "weights.safetensors", "meanings.json"
STARTERS = Path(__file__).parent / "starter"

Kind: TypeAlias = Literal["painter", "tagger"]
FileName: TypeAlias = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9-]*\.[a-z]+$")]


class Training(BaseModel):
    collection: str
    terms: str
    pictures: int
    model_labelled: int
    minutes: float
    images_seen: int


class Manifest(BaseModel):
    format: int = FORMAT
    kind: Kind
    id: str = ""
    trained_on: list[Training]  # a fine-tuned bundle lists its parents' first: their terms still hold
    scores: dict[str, float] = {}
    recipe: dict[str, Any]
    files: dict[FileName, str] = {}  # SHA-256 checksums
    backbone: str = ""  # the features that a tagger's graph takes, if not pixels
    themes: list[str] = []
    emotions: list[str] = []
    positive: list[str] = []
    negative: list[str] = []
    vocabulary: list[str] = []

    def content_id(self) -> str:
        """A digest of all that decides what the bundle paints or answers."""
        lists = [self.themes, self.emotions, self.positive, self.negative, self.vocabulary]
        content = json.dumps([self.kind, self.backbone, self.files, *lists], sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:12]

    def write(self, folder: Path) -> None:
        write_whole(folder / MANIFEST, (self.model_dump_json(indent=1) + "\n").encode())


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @classmethod
    def open(cls, kind: Kind, folder: Path | str | None = None) -> Self:
        """Check every file. With no folder, it is the starter that ships in the package."""
        folder = Path(folder or STARTERS / kind).expanduser()
        manifest = read_manifest(folder)
        if manifest.kind != kind:
            raise BundleError(f"the bundle {folder} is a {manifest.kind}, not a {kind}")
        for name, expected in manifest.files.items():
            if not (folder / name).is_file():
                raise BundleError(f"the bundle {folder} is damaged: {name} is missing")
            if _checksum(folder / name) != expected:
                raise BundleError(f"the bundle {folder} is damaged: {name} does not match its checksum")
        return cls(folder.resolve(), manifest)

    @classmethod
    def create(cls, folder: Path, manifest: Manifest, contents: Path, replace: bool = False) -> Self:
        """Make a bundle of the files in `contents`. It appears whole or not at all."""
        require_free(folder, replace)
        folder = folder.resolve()
        manifest = manifest.model_copy(
            update={"files": {file.name: _checksum(file) for file in sorted(contents.iterdir())}}
        )
        manifest.id = manifest.content_id()
        with draft_of(folder) as draft, draft_of(folder) as replaced:
            draft.mkdir()
            for name in manifest.files:
                write_whole(draft / name, (contents / name).read_bytes())
            manifest.write(draft)
            if folder.exists():
                folder.rename(replaced)
            draft.rename(folder)
        return cls(folder, manifest)

    @property
    def id(self) -> str:
        return self.manifest.id


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise BundleError(
            f"{folder} is not a bundle: " + (f"it has no {MANIFEST}" if folder.is_dir() else "no such folder")
        )
    damaged = f"the bundle {folder} is damaged: {MANIFEST}"
    try:
        fields = json.loads((folder / MANIFEST).read_bytes())
        if isinstance(fields, dict) and isinstance(version := fields.get("format"), int) and version > FORMAT:
            raise BundleError(f"the bundle {folder} has the newer format {version}: upgrade Impasto to open it")
        manifest = Manifest.model_validate(fields)
        intact = manifest.id == manifest.content_id()
    except ValidationError as error:
        raise BundleError(f"{damaged}: {first_fault(error.errors())}") from None
    except ValueError as error:
        raise BundleError(f"{damaged} is not valid JSON ({error})") from None
    if not intact:
        raise BundleError(f"{damaged} does not match its id")
    return manifest


def require_free(folder: Path, replace: bool) -> None:
    """Only an empty folder may be written over, or on request one that holds a bundle and nothing else."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} already exists and is not a bundle: choose another name")
    if not replace:
        raise InputError(f"the bundle {folder} already exists: choose another name, or pass --overwrite")
    own = {MANIFEST, *read_manifest(folder).files, ".DS_Store"}
    if others := [path.name for path in folder.iterdir() if path.name not in own and not path.name.startswith("._")]:
        raise InputError(f"{folder} also holds {others[0]}, which overwriting would delete: move it first")


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
