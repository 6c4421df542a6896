import csv
import io
import json
import subprocess
import sys

import pytest
from PIL import Image

from impasto_cli.main import main


@pytest.fixture
def impasto(capsys, monkeypatch, tmp_path):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["impasto", *map(str, arguments)])
        with pytest.raises(SystemExit) as exited:
            main()
        return exited.value.code or 0, *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return run


def test_paint_prints_paths_and_says_how_words_were_understood(impasto):
    status, out, err = impasto("paint", "sea", "Boats", "sunsett", "-n", 2, "--seed", 7, "-o", "new")
    assert (status, out.split()) == (0, ["new/sea-boats-sunsett-7.png", "new/sea-boats-sunsett-8.png"])
    assert err == "sunsett: sunset (near in spelling)\n"
    assert Image.open(out.split()[1]).size == (256, 256)


def test_paint_with_stages_and_tags(impasto):
    *stages, last = impasto("paint", "forest", "--seed", 1, "--stages", "--tags")[1].splitlines()
    assert stages == ["forest-1-64px.png", "forest-1-128px.png"]
    assert last.startswith("forest-1.png\t")
    assert "A picture of" in last


def test_prompts_keep_their_order_and_a_failed_line_its_number(impasto, tmp_path):
    (tmp_path / "prompts.csv").write_bytes('\ufeffwinter,,\r\n,,\r\nxyzzy,,\r\n"../garden, café",,\r\n'.encode())
    status, out, err = impasto("paint", "--prompts", "prompts.csv", "--seed", 10, "-n", 2)
    assert out.split() == ["001-winter-10.png", "002-winter-11.png", "005-garden-cafe-14.png", "006-garden-cafe-15.png"]
    assert status == 1
    assert "prompts.csv, line 3: the painter knows no word near xyzzy" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["paint"], "give either keywords"),
        (["paint", "sea", "-n", 65], "limit of 64"),
        (["paint", "--prompts", "none.txt"], "none.txt: No such file"),
        (["paint", "sea", "--painter", "nowhere"], "nowhere is not a bundle"),
        (["paint", "sea", "--server", "http://localhost"], "HOST:PORT"),
        (["tag", "."], "no pictures"),
        (["search", ".", "sea"], "has no index"),
        (["train", "painter", "nowhere", "-o", "made"], "is not a folder"),
    ],
)
def test_a_mistake_gets_a_message_and_no_traceback(impasto, arguments, cause):
    status, out, err = impasto(*arguments)
    assert (status, out, cause in err) == (1, "", True)


def test_words(impasto):
    assert impasto("words", "puppy", "sea")[1] == "puppy: dog (near in meaning)\nsea: sea\n"
    assert len(impasto("words")[1].split()) >= 738


def test_tag_goes_on_past_a_bad_file(impasto, gallery):
    (gallery / "bad.jpg").write_text("junk")
    status, out, _ = impasto("tag", "gallery", "--format", "jsonl", "--sidecar", "txt")
    bad, forest, *_ = map(json.loads, out.splitlines())
    assert (status, set(bad), bad["path"]) == (1, {"path", "error"}, "gallery/bad.jpg")
    assert (forest["themes"][0]["label"], len(forest["emotions"])) == ("forests-and-trees", 11)
    assert (gallery / "forest.txt").read_text().startswith("forests-and-trees, ")


def test_names_and_labels_stay_text_in_csv_and_in_a_terminal(impasto, gallery, tmp_path):
    name = (gallery / "sea.png").rename(tmp_path / "=1+1\x1b[2J.png").name
    (tmp_path / "labels.txt").write_text("@the sea\r\n\r\n")
    (row,) = csv.DictReader(io.StringIO(impasto("tag", name, "--format", "csv", "--labels", "labels.txt")[1]))
    assert (row["path"][:5], row["labels"][:9]) == ("'=1+1", "'@the sea")
    assert "\x1b" not in impasto("tag", name)[1]


def test_explain_saves_two_heat_maps(impasto, gallery, tmp_path):
    assert impasto("tag", gallery / "sea.png", "--explain", "maps")[0] == 0
    assert sorted(path.name for path in (tmp_path / "maps").iterdir()) == ["sea.emotion.png", "sea.theme.png"]


def test_index_then_search(impasto, gallery):
    assert impasto("index", "gallery")[1] == "3 indexed, 0 unchanged, 0 removed, 0 unreadable\n"
    assert (
        json.loads(impasto("search", "gallery", "the", "sea", "-n", 1, "--format", "jsonl")[1])["path"]
        == "gallery/sea.png"
    )


def test_check_counts_and_names_what_it_skips(impasto, gallery):
    (gallery / "bad.jpg").write_text("junk")
    (gallery / "sea.txt").write_text("sea, boats")
    status, out, _ = impasto("collection", "check", "gallery")
    assert status == 1
    for expected in ("pictures: 3 (train 3)", "with keywords: 1", "vocabulary: 3", "bad.jpg: not a JPEG"):
        assert expected in out


@pytest.mark.parametrize(
    ("arguments", "unwanted"), [(["--help"], {"numpy", "pydantic"}), (["paint", "sea"], {"torch", "grpc", "onnx"})]
)
def test_a_command_imports_only_what_it_needs(tmp_path, arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "impasto_cli", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted
