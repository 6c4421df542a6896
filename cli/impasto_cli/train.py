"""impasto train painter, impasto train tagger"""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Option, Typer

from impasto_cli.options import Folder
from impasto_cli.output import note, say

app = Typer(help="Train on your own collection. After a kill, the same command resumes.", no_args_is_help=True)


@app.command("painter", help="Train a painter.")
@app.command("tagger", help="Train a tagger on the collection's themes and emotions.")
def train(
    context: Context,
    folder: Folder,
    bundle: Annotated[Path, Option("-o", "--output", metavar="BUNDLE", help="The bundle to make.")],
    recipe: Annotated[
        str | None, Option(metavar="NAME|FILE", help="default, paper (painter), arttalk (tagger) or a YAML file.")
    ] = None,
    minutes: Annotated[float | None, Option(help="The time budget, in place of the recipe's.")] = None,
    parent: Annotated[
        str | None, Option("--from", metavar="BUNDLE", help="Fine-tune this painter; `starter` is the packaged one.")
    ] = None,
    terms: Annotated[
        str, Option(help="The terms that the pictures are held under, for the bundle to record.")
    ] = "not stated",
    workers: Annotated[int | None, Option(min=1, help="Train on this many Ray workers, not in this process.")] = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace the bundle, and any different run under its name.")
    ] = False,
) -> None:
    from impasto_training.job import Job
    from impasto_training.launch import learn_on_ray
    from impasto_training.train import learn, train

    kind = "painter" if context.info_name == "painter" else "tagger"
    job = Job.of(kind, folder, bundle, recipe, minutes, parent, terms, overwrite)
    note(f"checkpoints, samples and TensorBoard curves go to {job.folder}")
    made = train(job, partial(learn_on_ray, workers=workers) if workers else learn)
    note(f"made the {kind} {made.id}")
    say(bundle)
