import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import impasto
from generated import SMALL, SMALL_PAPER, job_for, make_collection, mean_colour, shape, train_on
from impasto import InputError
from impasto.bundle import Bundle
from impasto.compiled import CompiledGraph
from impasto.graphs import RuntimeGraph
from impasto.painter import GRAPHS
from impasto.painting import SIDES
from impasto_training.checkpoints import load_checkpoint
from impasto_training.collection import read_collection
from impasto_training.devices import device, mixed_precision, to_tensor
from impasto_training.evaluation.painter import evaluate_painter
from impasto_training.loop import BEST, CHECKPOINT, START, DivergedError, Loop
from impasto_training.painter.chain import grain
from impasto_training.painter.course import PainterCourse
from impasto_training.recipes import merged
from impasto_training.train import train


def test_the_default_recipe_learns_to_follow_keywords(small_painter):
    studio = impasto.load(small_painter.folder)
    red, blue = mean_colour(studio, "red disc"), mean_colour(studio, "blue square")
    assert red[0] > red[2] + 60
    assert blue[2] > blue[0] + 60


def test_the_paper_recipe_learns_from_its_critics_alone(tmp_path, monkeypatch):
    """Networks this narrow are too slow under the paper's dropout, and only stage 1 gets far in so few steps."""
    monkeypatch.setattr("impasto_training.devices.has_fast_bfloat16", lambda: False)
    recipe = merged(SMALL_PAPER, {"networks": {"generator_dropout": 0, "critic_dropout": 0}})
    job = job_for(make_collection(tmp_path / "green", 12, ["green"]), tmp_path / "paper", recipe, "paper", steps=30)
    studio = impasto.load(train(job).folder)
    before, after = (PainterCourse(job)._load(name).eval() for name in (START, BEST))
    drafts = (
        before(torch.ones(1, len(studio.vocabulary())))[0][0],
        studio.paint("square", seed=0, stages=True)[0].stages[0].image,
    )
    green = np.mean(shape("green", 0), axis=(0, 1))
    untrained, trained = (np.linalg.norm(np.asarray(draft).mean((0, 1)) - green) for draft in drafts)
    assert trained < untrained - 10
    for one, other in zip(before.stages, after.stages, strict=True):
        assert not torch.equal(next(one.parameters()), next(other.parameters()))


def test_the_gpu_recipe_teaches_stage_1_through_both_transformers(tmp_path):
    collection = make_collection(tmp_path / "few", 10)
    changes = merged(SMALL, {"networks": {"theme": 4}, "compiled": False, "critic_breadth": 1, "stage_3_from": 0})
    job = job_for(collection, tmp_path / "gpu", changes, "gpu", batch=3)
    job.folder.mkdir()
    (course := PainterCourse(job)).prepare(read_collection(collection))
    lesson = course.lesson()
    drafter, words = lesson.chain.stages[0], lesson.material.worded(lesson.material.train.bags)
    with mixed_precision():
        condition = lesson._condition(torch.randn(3, 16, device=device()), words[:3])
        real = to_tensor(lesson.material.train.canvases(range(3)))
        losses = lesson.jury.losses(lesson.chain.stages, real, condition, words)
    for name in ("likeness", "theme", "words"):
        assert torch.autograd.grad(losses[name], drafter.subject.weight, retain_graph=True)[0].any()
    verdicts = [critic[0].verdict.weight for critic in lesson.jury.critics]
    assert [slope.any() for slope in torch.autograd.grad(losses["critics"], verdicts)] == [True] * 5


def test_a_run_leaves_samples_curves_and_its_provenance(small_painter):
    run = small_painter.folder.with_name("small.run")
    assert list(run.glob("samples/*.jpg"))
    assert list(run.glob("curves/events.out.tfevents.*"))
    (training,) = small_painter.manifest.trained_on
    assert (training.pictures, training.images_seen, training.terms) == (36, 360, "terms of small")


@pytest.mark.parametrize("runtime", [CompiledGraph, RuntimeGraph])
def test_the_8_bit_graphs_paint_what_the_network_does(small_painter, shapes, runtime):
    chain = PainterCourse(job_for(shapes, small_painter.folder, SMALL))._load(BEST).eval()
    torch.manual_seed(0)
    condition, earlier = chain.condition(torch.eye(len(small_painter.manifest.vocabulary))[:3]).detach(), {}
    for number, side in enumerate(SIDES):
        inputs = {"condition": condition, "noise": grain(condition, side)} | earlier
        earlier = {"pixels": chain._stage(number, *inputs.values())}
        graph = runtime(small_painter.folder / GRAPHS[number + 1])
        (painted,) = graph(**{name: tensor.numpy() for name, tensor in inputs.items()})
        assert np.abs(painted.astype(int) - earlier["pixels"].numpy()).mean() < 2


@pytest.mark.parametrize(("recipe", "changes"), [("default", SMALL), ("paper", SMALL_PAPER)])
def test_a_resumed_run_equals_an_unbroken_one(shapes, tmp_path, recipe, changes):
    def interrupted(job):
        course = PainterCourse(job)
        lesson = course.lesson()
        step = lesson.step

        def until_step_3(number, progress):
            if number == 3:
                raise KeyboardInterrupt
            return step(number, progress)

        lesson.step = until_step_3
        Loop(lesson, course.schedule, job.folder).run()

    unbroken, broken = (
        job_for(shapes, tmp_path / name, changes, recipe, steps=6, checkpoint_seconds=0) for name in "ab"
    )
    with pytest.raises(KeyboardInterrupt):
        train(broken, interrupted)
    assert load_checkpoint(broken.folder / CHECKPOINT, {}).step == 3
    assert train(broken).id == train(unbroken).id
    first, second = (load_file(job.folder / CHECKPOINT) for job in (broken, unbroken))
    assert all(torch.equal(first[name], second[name]) for name in second)


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_run_with_other_settings_is_neither_resumed_nor_lost(small_painter, shapes, tmp_path, overwrite):
    shutil.copytree(small_painter.folder.with_name("small.run"), tmp_path / "again.run")
    job = job_for(shapes, tmp_path / "again", SMALL | {"critic_rate": 0.1})
    with pytest.raises(InputError, match="different recipe"):
        train(job.model_copy(update={"overwrite": overwrite}))
    assert load_checkpoint(job.folder / CHECKPOINT, {}).images == 360


def test_a_loss_that_is_not_finite_stops_the_run(shapes, tmp_path):
    with pytest.raises(DivergedError, match=r"step \d+: the loss is not finite"):
        train_on(shapes, tmp_path / "wild", SMALL | {"prior_rate": 1e30}, steps=10)
    assert not (tmp_path / "wild").exists()


def test_fine_tuning_adds_words_and_keeps_the_parents_words_and_terms(small_painter, tmp_path):
    collection = make_collection(tmp_path / "green", 20, ["green"])
    bundle = train_on(collection, tmp_path / "tuned", SMALL, parent=str(small_painter.folder), steps=40)
    red, green, blue = mean_colour(impasto.load(bundle.folder), "green")
    assert green > max(red, blue) + 40
    assert bundle.manifest.vocabulary == [*small_painter.manifest.vocabulary, "fresh", "green"]
    assert [training.terms for training in bundle.manifest.trained_on] == ["terms of small", "terms of tuned"]


def test_evaluation_tells_a_painter_of_the_collection_from_a_stranger(small_painter, shapes):
    own, stranger = (evaluate_painter(bundle, shapes) for bundle in (small_painter, Bundle.open("painter")))
    assert own.scores["copying_of_real"] > own.scores["copying"] > stranger.scores["copying"]
    assert own.scores["fd_dinov2"] < stranger.scores["fd_dinov2"]
    assert own.sheet.height >= 256 * len(own.sheet_words) > 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [("critic_rat: 1", "critic_rat"), ("schedule: {minutes: 0}", "minutes"), ("base: x", "base"), ("[", "YAML")],
)
def test_a_mistake_in_a_recipe_is_named(shapes, tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        train_on(shapes, tmp_path / "made", {}, str(tmp_path / "mine.yaml"))
