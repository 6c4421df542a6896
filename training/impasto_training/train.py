"""From a job to a bundle: prepare once, learn until the budget is spent, export the best weights."""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout
from pydantic import BaseModel

from impasto.bundle import Bundle, Manifest, Training, require_free
from impasto.errors import InputError
from impasto.files import remove_drafts, write_whole
from impasto_training.checkpoints import load_checkpoint
from impasto_training.collection import Collection, read_collection
from impasto_training.job import LOCK, Course, Job
from impasto_training.journal import Watcher
from impasto_training.loop import CHECKPOINT, Loop
from impasto_training.shuttle import Shuttle

PLAN = "plan.json"
BUDGET = ("minutes", "steps", "checkpoint_seconds")  # may change when a run is resumed


class Plan(BaseModel):
    """What a run was started with. It is written last, so it also says that preparation is complete."""

    signature: dict[str, str]
    pictures: int
    model_labelled: int


def learn(job: Job, watcher: Watcher | None = None) -> None:
    """What each worker does."""
    (shuttle := Shuttle(job)).fetch()
    course = _course(job)
    Loop(course.lesson(), course.schedule, job.folder, watcher, after_saving=shuttle.send_run).run()


def train(job: Job, launch: Callable[[Job], None] = learn) -> Bundle:
    """Run again after a kill, it goes on from its last checkpoint."""
    (shuttle := Shuttle(job)).fetch()
    require_free(job.bundle, job.overwrite)
    course, collection = _course(job), read_collection(job.collection)
    if job.folder.exists() and any(job.folder.iterdir()) and not (job.folder / LOCK).exists():
        raise InputError(f"{job.folder} is in the way of this run's checkpoints: choose another name for the bundle")
    job.folder.mkdir(parents=True, exist_ok=True)
    (job.folder / LOCK).touch()
    try:
        with FileLock(job.folder / LOCK, timeout=0):
            remove_drafts(job.folder)
            plan = _plan(course, collection)
            shuttle.send_run()
            launch(job)
            shuttle.fetch()
            bundle = _finish(course, plan)
            shuttle.send_bundle()
            return bundle
    except Timeout:
        raise InputError(f"another process is training in {job.folder}") from None
    finally:
        (job.folder / LOCK).touch()


def _course(job: Job) -> Course:
    if job.kind == "painter":
        from impasto_training.painter.course import PainterCourse

        return PainterCourse(job)
    from impasto_training.tagger.course import TaggerCourse

    return TaggerCourse(job)


def _plan(course: Course, collection: Collection) -> Plan:
    job, signature = course.job, _signature(course.job, collection)
    if (job.folder / PLAN).exists():
        plan = Plan.model_validate_json((job.folder / PLAN).read_bytes())
        changed = [name for name in signature if signature[name] != plan.signature.get(name)]
        if not changed:
            return plan
        if (job.folder / CHECKPOINT).exists():
            raise InputError(
                f"{job.remote.get('run', job.folder)} holds a run with a different {' and '.join(changed)}: "
                "choose another name for the bundle, or delete that folder to start again"
            )
        (job.folder / PLAN).unlink()
    for path in job.folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif path.name != LOCK:
            path.unlink()
    pictures = course.prepare(collection)
    plan = Plan(
        signature=signature, pictures=len(pictures), model_labelled=sum(bool(each.model_labelled) for each in pictures)
    )
    write_whole(job.folder / PLAN, plan.model_dump_json().encode())
    return plan


def _signature(job: Job, collection: Collection) -> dict[str, str]:
    schedule = {name: value for name, value in job.recipe["schedule"].items() if name not in BUDGET}
    pictures = [
        (
            each.name,
            each.split,
            each.keywords,
            each.themes,
            each.emotions,
            each.path.exists() and each.path.stat().st_size,  # not its time, which copying or uploading changes
        )
        for each in collection.pictures
    ]
    parent = job.open_parent()
    parts = {
        "recipe": [job.kind, job.recipe | {"schedule": schedule}],
        "collection": pictures,
        "parent": parent and parent.id,
    }
    return {name: hashlib.sha256(json.dumps(part, sort_keys=True).encode()).hexdigest() for name, part in parts.items()}


def _finish(course: Course, plan: Plan) -> Bundle:
    job, parent = course.job, course.job.open_parent()
    position = load_checkpoint(job.folder / CHECKPOINT, {})
    training = Training(
        collection=job.collection.name,
        terms=job.terms,
        pictures=plan.pictures,
        model_labelled=plan.model_labelled,
        minutes=round(position.seconds / 60, 1),
        images_seen=position.images,
    )
    with TemporaryDirectory() as contents:
        manifest = Manifest(
            kind=job.kind,
            trained_on=[*(parent.manifest.trained_on if parent else ()), training],
            scores={"validation": round(position.score or 0, 4)},
            recipe=job.recipe,
            **course.export(Path(contents)),
        )
        return Bundle.create(job.bundle, manifest, Path(contents), job.overwrite)
