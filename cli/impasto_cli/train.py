"""impasto train painter, impasto train tagger"""

from functools import partial
from typing import Annotated

from typer import Argument, Context, Option, Typer

from impasto.errors import InputError
from impasto_cli.output import note, say

app = Typer(help="Train on your own collection. After a kill, the same command resumes.", no_args_is_help=True)


@app.command("painter", help="Train a painter.")
@app.command("tagger", help="Train a tagger on the collection's themes and emotions.")
def train(
    context: Context,
    folder: Annotated[str, Argument(metavar="FOLDER", help="A collection. It and the bundles may be s3:// addresses.")],
    bundle: Annotated[str, Option("-o", "--output", metavar="BUNDLE", help="The bundle to make.")],
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="default, gpu or paper (painter), arttalk (tagger), a YAML file or {YAML}."),
    ] = None,
    minutes: Annotated[float | None, Option(help="The time budget, in place of the recipe's.")] = None,
    parent: Annotated[
        str | None, Option("--from", metavar="BUNDLE", help="Fine-tune this painter; `starter` is the packaged one.")
    ] = None,
    terms: Annotated[str, Option(help="The terms of the pictures, for the bundle to record.")] = "not stated",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the bundle.")] = False,
    workers: Annotated[int | None, Option(min=1, help="Train on this many Ray workers, not in this process.")] = None,
    address: Annotated[str | None, Option(metavar="URL", help="Submit to this Ray cluster's Jobs API.")] = None,
    kubernetes: Annotated[bool, Option("--kubernetes", help="Submit as a RayJob, in the current namespace.")] = False,
) -> None:
    from impasto.bundle import Kind
    from impasto_training.job import Job
    from impasto_training.launch import learn_on_ray, submit_to_ray
    from impasto_training.recipes import portable
    from impasto_training.train import learn, train

    kind: Kind = "painter" if context.info_name == "painter" else "tagger"
    if address and kubernetes:
        raise InputError("choose one of --address and --kubernetes")
    if address or kubernetes:
        options = {
            "output": bundle,
            "recipe": recipe and portable(kind, recipe),
            "minutes": minutes,
            "from": parent,
            "terms": terms,
        }
        command = ["impasto", "train", kind, folder, *["--overwrite"] * overwrite]
        command += [f"--{name}={value}" for name, value in options.items() if value is not None]
        if address:
            submit_to_ray(address, command, workers or 1)
        else:
            from impasto_training.kubernetes_job import submit_to_kubernetes

            submit_to_kubernetes(command, workers)
    else:
        job = Job.of(kind, folder, bundle, recipe, minutes, parent, terms, overwrite)
        note(f"checkpoints, samples and TensorBoard curves go to {job.remote.get('run', job.folder)}")
        note(f"made the {kind} {train(job, partial(learn_on_ray, workers=workers) if workers else learn).id}")
    say(bundle)
