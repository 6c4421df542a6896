"""Packs a bundle and the handler into a TorchServe model archive."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from model_archiver import ModelArchiverConfig
from model_archiver.model_packaging import generate_model_archive

from impasto.bundle import MANIFEST, Bundle
from impasto.files import draft_of


def model_name(role: str, bundle: str) -> str:
    return f"{role}-{bundle}"


def archive(role: str, bundle: Bundle, folder: Path) -> Path:
    """The name says what it holds, so one that already exists is kept."""
    path = folder / f"{model_name(role, bundle.id)}.mar"
    if not path.exists():
        with TemporaryDirectory() as work, draft_of(path) as draft:
            files = Path(work, "bundle")
            files.mkdir()
            for name in (MANIFEST, *bundle.manifest.files):
                shutil.copyfile(bundle.folder / name, files / name)
            handler = str(Path(__file__).with_name("handler.py"))
            generate_model_archive(
                ModelArchiverConfig(path.stem, handler, "1", extra_files=str(files), export_path=work)
            )
            shutil.move(Path(work, path.name), draft)
            draft.replace(path)
    return path
