import numpy as np
import pytest
from PIL import Image

import impasto
from generated import make_collection, shape, train_on
from impasto import InputError
from impasto.images import by_width
from impasto_training.collection import read_collection
from impasto_training.evaluation.tagger import evaluate_tagger
from impasto_training.labelling import label_pictures, unlabelled
from impasto_training.tagger.arttalk import variant
from impasto_training.tagger.syllabus import Labels


def test_the_default_learns_a_users_own_taxonomy_with_some_rows_unlabelled(tmp_path):
    collection = make_collection(tmp_path / "shapes", 24)
    table = collection / "metadata.csv"
    table.write_text(table.read_text().replace("Discs,warm", "Discs,", 3).replace("Squares,cool", ",", 2))
    bundle = train_on(collection, tmp_path / "tagger", {}, kind="tagger", steps=100)
    red, blue = impasto.load(tagger=bundle.folder).tag([shape("red", 99), shape("blue", 99)])
    assert [[each.label for each in tags.themes] for tags in (red, blue)] == [["Discs"], ["Squares"]]
    assert [[each.label for each in tags.emotions] for tags in (red, blue)] == [["warm", "cool"], ["cool", "warm"]]
    assert red.sentiment is None
    assert evaluate_tagger(bundle, collection)["theme_accuracy"] == 1


def test_a_collection_may_have_themes_alone(tmp_path):
    table = make_collection(tmp_path / "shapes", 12) / "metadata.csv"
    table.write_text(table.read_text().replace("emotions", "notes"))
    bundle = train_on(table.parent, tmp_path / "tagger", {}, kind="tagger", steps=50)
    tags = impasto.load(tagger=bundle.folder).tag(shape("red", 99))
    assert (tags.themes[0].label, tags.emotions, tags.description) == ("Discs", (), "A picture of Discs.")


def test_arttalk_learns_and_is_served_like_any_tagger(tmp_path):
    changes = {"added_width": 8, "theme_batch": 8, "emotion_width": 4, "rate": 0.003}
    bundle = train_on(
        make_collection(tmp_path / "shapes", 16), tmp_path / "tagger", changes, "arttalk", "tagger", steps=50, batch=4
    )
    answers = impasto.load(tagger=bundle.folder).tag([shape("red", 99), shape("blue", 99)])
    assert [(tags.themes[0].label, tags.emotions[0].label) for tags in answers] == [
        ("Discs", "warm"),
        ("Squares", "cool"),
    ]


def test_arttalk_has_17_variants_of_a_picture():
    pixels = by_width(Image.fromarray(np.random.default_rng(0).integers(64, 192, (224, 224, 3), np.uint8)), 224)
    assert len({variant(pixels, number).tobytes() for number in range(17)}) == 17


def test_labels_that_differ_only_in_case_are_one():
    labels = Labels.of([["Winter"], ["winter", "Sea"], ["winter"], []])
    assert (labels.names, labels.given) == (["winter", "Sea"], [[0], [0, 1], [0], []])


def test_labelling_gives_a_bare_folder_words_once_and_marks_them(gallery, studio, tmp_path):
    (gallery / "sea.txt").write_text("mine")
    list(label_pictures(gallery, unlabelled(read_collection(gallery), False), studio, False))
    forest, _, sea = (collection := read_collection(gallery)).pictures
    assert {"forest", "trees", "meadow", "orchard"} & set(forest.keywords)
    assert forest.model_labelled == ("keywords", "themes", "emotions")
    assert (sea.keywords, sea.model_labelled) == (("mine",), ("themes", "emotions"))
    assert (unlabelled(collection, False), unlabelled(collection, True)) == ([], [sea])
    with pytest.raises(InputError, match="in the collection's table"):
        train_on(gallery, tmp_path / "tagger", {}, kind="tagger")
