import asyncio
import io
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from deployment import ISOLATED
from generated import assert_same_up_to_rounding, pixels
from impasto import InputError, png


def test_keyword_order_and_form_do_not_matter(studio):
    (first,), (second,) = (
        studio.paint(["sea", "boats", "sunset"], seed=7),
        studio.paint("Sunset with a BOAT, at sea", seed=7),
    )
    assert np.array_equal(pixels(first), pixels(second))


def test_painting_k_has_seed_s_plus_k_whatever_its_batch(studio):
    many = studio.paint("garden", seed=5, count=10)
    assert [painting.seed for painting in many] == list(range(5, 15))
    for place in (1, 9):
        assert_same_up_to_rounding(many[place], studio.paint("garden", seed=5 + place)[0])
    assert np.abs(pixels(many[0]) - pixels(many[1])).mean() > 10


def test_each_stage_is_a_picture_of_the_same_painting(studio):
    painting, other = studio.paint("mountain", seed=2, count=2, stages=True)
    assert [each.image.size for each in (*painting.stages, painting)] == [(64, 64), (128, 128), (256, 256)]
    to_own, to_other = (np.abs(painting.image.reduce(4) - pixels(each.stages[0])).mean() for each in (painting, other))
    assert to_own < to_other / 2


def test_the_png_says_how_it_was_made_and_that_it_is_generated(studio, tmp_path):
    (painting,) = studio.paint("sea, Café", seed=7, emotion="Sad")
    (read,) = json.loads(subprocess.check_output(["exiftool", "-json", painting.save(tmp_path / "a.png")]))
    assert (
        read["Parameters"]
        == f"sea, cafe\nSeed: 7, Size: 256x256, Model: impasto, Model hash: {painting.bundle}, Emotion: sad"
    )
    assert read["DigitalSourceType"].endswith("/trainedAlgorithmicMedia")


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3))), st.text())
def test_any_pixels_and_text_come_back_from_a_png(given_pixels, text):
    picture = Image.open(io.BytesIO(png.encode(given_pixels, text)))
    assert np.array_equal(picture, given_pixels)
    assert picture.text["parameters"] == text


def test_a_processor_without_vnni_paints_the_same_and_no_usage_is_recorded(studio, tmp_path):
    """Before OpenVINO reports usage, it writes an id into ~/intel."""
    script = "import impasto; impasto.load().paint('sea', seed=3)[0].save('old.png')"
    older = {"ONEDNN_MAX_CPU_ISA": "AVX2", "HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    subprocess.run([*ISOLATED, sys.executable, "-c", script], cwd=tmp_path, env=older, check=True)
    assert np.abs(Image.open(tmp_path / "old.png") - pixels(studio.paint("sea", seed=3)[0])).mean() < 3
    assert not (tmp_path / "intel").exists()


def test_saving_never_overwrites_another_picture(studio, tmp_path):
    first, second = studio.paint("sea", seed=0, count=2)
    assert [each.save(tmp_path / "a.png").name for each in (first, second, first)] == ["a.png", "a_2.png", "a.png"]
    assert (tmp_path / "a.png").read_bytes() == first.png


def test_variety_turns_from_typical_to_varied(studio):
    def spread(variety):
        return np.std(
            [np.asarray(each.image.reduce(16)) for each in studio.paint("village", seed=0, count=8, variety=variety)], 0
        ).mean()

    assert spread(0) < spread(0.5) < spread(1.2)


def test_an_emotion_changes_the_mood(studio):
    def score(emotion):
        paintings = studio.paint("landscape", seed=0, count=6, emotion=emotion, tags=True)
        return np.mean(
            [each.score for painting in paintings for each in painting.tags.emotions if each.label == "happy"]
        )

    assert score("happy") > 2 * score("sad")


def test_best_of_finishes_the_draft_that_fits_best(studio):
    (wanted,) = studio.embed(["a painting of boat"])
    plain, chosen = (studio.paint("boat", seed=0, count=8, best_of=rivals, stages=True) for rivals in (1, 4))
    gains = (
        studio.embed([each.stages[0].image for each in chosen]) - studio.embed([each.stages[0].image for each in plain])
    ) @ wanted
    assert gains.min() > -0.005
    assert gains.max() > 0
    assert [each.seed for each in chosen] == list(range(8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 65}, "limit of 64"),
        ({"count": 0}, "at least 1"),
        ({"seed": -1}, "seed"),
        ({"variety": float("nan")}, "variety"),
        ({"best_of": 300}, "256"),
    ],
)
def test_bad_options_are_refused(studio, options, message):
    with pytest.raises(InputError, match=message):
        studio.paint("sea", **options)


def test_it_paints_inside_a_running_event_loop_as_in_a_notebook(studio):
    async def cell():
        return studio.paint("sea", seed=1)

    assert asyncio.run(cell())[0].size == 256


def test_a_studio_that_has_been_used_still_works_after_a_fork():
    script = """
import impasto, multiprocessing
studio = impasto.load()
def work():
    return [painting.png for painting in studio.paint("sea", seed=0, count=2, tags=True)]
before = work()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(work).get(60) == before
"""
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"IMPASTO_THREADS": "2"}, check=True)
