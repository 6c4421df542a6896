import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from generated import shape
from impasto import InputError
from impasto.images import encoded, read_picture
from impasto.pretrained import SIGLIP
from impasto.tagging.explain import GRID, hide
from impasto.tagging.siglip import siglip

EMOTIONS = {"neutral", "happy", "love", "joy", "sad", "disgust", "fear", "surprise", "lust", "anger", "envy"}


def test_the_starter_gives_themes_all_emotions_and_a_description(studio, painted):
    tags = studio.tag(painted / "forest.png")
    assert tags.themes[0].label == "forests-and-trees"
    assert {each.label for each in tags.emotions} == EMOTIONS
    assert sum(each.score for each in tags.emotions) == pytest.approx(1, abs=1e-4)
    assert sorted(tags.emotions, key=lambda each: -each.score) == list(tags.emotions)
    assert tags.sentiment.label in ("positive", "negative")
    assert "forests and trees" in tags.description


@pytest.mark.parametrize(("form", "mode"), [("TIFF", "CMYK"), ("PNG", "RGBA"), ("BMP", "RGB")])
def test_a_picture_in_another_form_gets_the_tags_of_its_plain_twin(studio, painted, form, mode):
    (exif := Image.Exif())[0x0112] = 3  # upside down
    plain = read_picture(painted / "forest.png")
    stored = plain if form == "BMP" else plain.rotate(180)
    assert studio.tag(encoded(stored.convert(mode), form, exif=exif)) == studio.tag(plain)


def test_the_threshold_never_removes_the_best_theme(studio, painted):
    assert [len(studio.tag(painted / "sea.png", threshold=threshold).themes) for threshold in (0, 1)] == [41, 1]


def test_a_bad_picture_takes_its_place_among_many_and_changes_no_neighbour(studio, painted):
    sea, bad, forest = studio.tag([painted / "sea.png", b"junk", painted / "forest.png"])
    assert isinstance(bad, InputError)
    for tags, name in ((sea, "sea.png"), (forest, "forest.png")):
        assert tags.themes[0].score == pytest.approx(studio.tag(painted / name).themes[0].score, abs=1e-4)


def test_own_labels_need_no_training(studio):
    answers = studio.tag([shape("red", 0), shape("blue", 0)], labels=["a red circle", "a blue square", "a giraffe"])
    assert [tags.labels[0].label for tags in answers] == ["a red circle", "a blue square"]
    assert all(tags.labels[0].score > 0.5 > tags.labels[-1].score for tags in answers)


def test_hiding_what_the_heat_map_marks_lowers_the_score_more_than_hiding_at_random(studio, painted):
    picture = Image.new("RGB", (384, 384), "tan")
    picture.paste(read_picture(painted / "forest.png"), (0, 128))
    heat = studio.tag(picture, explain=True).theme_map
    marked = (heat.cells >= np.sort(heat.cells, axis=None)[-12]).astype(np.float32)
    shuffles = [np.random.default_rng(seed).permutation(marked.ravel()).reshape(GRID, GRID) for seed in range(4)]
    answers = studio.tag([hide(picture, cells) for cells in (marked, *shuffles)], threshold=0)
    without_marked, *without_random = (
        each.score for tags in answers for each in tags.themes if each.label == heat.label
    )
    assert without_marked < np.mean(without_random)
    assert heat.cells[2:, :4].mean() > 2 * heat.cells[:2].mean()


def test_our_towers_agree_with_the_reference_implementation(painted):
    import torch
    from transformers import SiglipModel

    reference, picture = (
        SiglipModel.from_pretrained(SIGLIP.folder()),
        read_picture(painted / "sea.png").resize((224, 224)),
    )
    tokens = torch.tensor([siglip()._tokenizer.encode("boats at sea").ids])
    with torch.no_grad():
        expected = reference(tokens, torch.tensor(np.asarray(picture)).permute(2, 0, 1)[None] / 127.5 - 1)
    assert siglip().see([picture])[0, 0] @ expected.image_embeds[0].numpy() > 0.99
    assert siglip().read(["boats at sea"])[0] @ expected.text_embeds[0].numpy() > 0.99


def test_without_the_backbone_the_error_says_how_to_supply_it(painted, tmp_path, monkeypatch):
    for name, value in {"HF_HUB_OFFLINE": 1, "HF_HUB_CACHE": tmp_path, "IMPASTO_CACHE": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    result = subprocess.run([sys.executable, "-m", "impasto_cli", "tag", painted], capture_output=True, text=True)
    assert result.returncode == 1
    assert "IMPASTO_MODELS=FOLDER" in result.stderr
