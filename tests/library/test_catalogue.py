import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

import impasto
from generated import shape
from impasto import InputError
from impasto.bundle import STARTERS, read_manifest
from impasto.catalogue.index import FILE, Update
from impasto.catalogue.search import Catalogue


def index(folder, studio):
    update = Update.find(folder, studio.tagger_id())
    return sorted(path.name for path, error in update.apply(studio) if not error), update


def best(folder, studio, *text, **criteria):
    return Catalogue(folder, studio).search(*text, **criteria)[0].path.name


def test_search_by_text_theme_emotion_and_example(gallery, studio):
    index(gallery, studio)
    assert best(gallery, studio, "the open sea") == "sea.png"
    assert best(gallery, studio, theme="Forests and trees") == "forest.png"
    assert best(gallery, studio, like=gallery / "red.png") == "red.png"
    sadness = {
        path.name: each.score
        for path in gallery.glob("*.png")
        for each in studio.tag(path).emotions
        if each.label == "sad"
    }
    assert best(gallery, studio, emotion="sad") == max(sadness, key=sadness.get)
    with pytest.raises(InputError, match=r"no theme 'wintr'.*: winter"):
        best(gallery, studio, theme="wintr")


def test_indexing_follows_new_changed_deleted_and_damaged_files(gallery, studio):
    assert index(gallery, studio)[0] == ["forest.png", "red.png", "sea.png"]
    assert index(gallery, studio)[0] == []
    shape("red", 0).save(gallery / "sea.png")
    shape("blue", 0).save(gallery / "it's \udcff; DROP.png")
    (gallery / "forest.png").unlink()
    (gallery / "red.png").write_text("no longer a picture")
    indexed, update = index(gallery, studio)
    assert (indexed, update.gone) == (["it's \udcff; DROP.png", "sea.png"], [b"forest.png"])
    assert len(Catalogue(gallery, studio)) == 2
    assert best(gallery, studio, "a red circle") == "sea.png"


def test_a_change_of_tagger_is_noticed(gallery, studio, tmp_path):
    index(gallery, studio)
    manifest = read_manifest(other := shutil.copytree(STARTERS / "tagger", tmp_path / "other"))
    manifest.themes = [f"new {theme}" for theme in manifest.themes]
    manifest.id = manifest.content_id()
    manifest.write(other)
    assert index(gallery, impasto.load(tagger=other))[0] == ["forest.png", "red.png", "sea.png"]
    assert best(gallery, studio, theme="new forests-and-trees") == "forest.png"
    assert "winter" not in Catalogue(gallery, studio).themes


def test_indexing_survives_a_kill(tmp_path, studio):
    for number in range(60):
        shape("red", number).save(tmp_path / f"{number}.png")

    def rows():
        try:
            with closing(sqlite3.connect(f"file:{tmp_path / FILE}?mode=ro", uri=True)) as database:
                return database.execute("SELECT count(*) FROM pictures").fetchone()[0]
        except sqlite3.OperationalError:
            return 0

    with subprocess.Popen([sys.executable, "-m", "impasto_cli", "index", tmp_path]) as process:
        while not rows() and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    indexed, update = index(tmp_path, studio)
    assert 0 < update.unchanged < 60
    assert len(indexed) + update.unchanged == len(Catalogue(tmp_path, studio)) == 60


def test_a_missing_damaged_or_newer_index_is_named(gallery, studio):
    with pytest.raises(InputError, match="run `impasto index`"):
        Catalogue(gallery, studio)
    with closing(sqlite3.connect(gallery / FILE)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="newer format 2"):
        Catalogue(gallery, studio)
    (gallery / FILE).write_bytes(b"junk" * 100)
    with pytest.raises(InputError, match="damaged"):
        Catalogue(gallery, studio)
