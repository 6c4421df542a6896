"""impasto download"""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from impasto_cli.output import say


def download(
    folder: Annotated[Path, Argument(metavar="DIR", show_default=False)],
    training: Annotated[
        bool, Option("--training", help="Also the models that the default recipes train with.")
    ] = False,
) -> None:
    """Put the pretrained models in a folder, for IMPASTO_MODELS to name on a machine with no internet."""
    from impasto import pretrained
    from impasto.files import draft_of
    from impasto.tagging.siglip import TOWERS, tower_file

    files = {Path(tower.name): tower for tower in map(tower_file, TOWERS)}
    files[Path(pretrained.SIGLIP.name, "tokenizer.json")] = pretrained.SIGLIP.file("tokenizer.json")
    for model in (pretrained.MINILM, pretrained.EFFICIENTNET, pretrained.INCEPTION) if training else ():
        files |= {Path(model.name, name): model.file(name) for name in model.files}
    for name, source in files.items():
        with draft_of(folder / name) as draft:
            shutil.copyfile(source, draft).replace(folder / name)
        say(folder / name)
