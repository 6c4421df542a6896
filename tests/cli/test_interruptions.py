"""A full disk and Ctrl-C. A limit on the size of files stands in for the disk."""

import json
import resource
import signal
import subprocess
import sys
import time
from functools import partial

from deployment import wait_until
from impasto.catalogue.search import Catalogue

IMPASTO = [sys.executable, "-m", "impasto_cli"]


def with_room_for(size, *arguments):
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
    run = subprocess.run([*IMPASTO, *arguments], preexec_fn=limit, capture_output=True, text=True)
    assert run.returncode == 1
    assert "Traceback" not in run.stderr
    return run.stderr


def interruptible(*arguments):
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs ignore it
    pipe = subprocess.PIPE
    return subprocess.Popen([*IMPASTO, *arguments], preexec_fn=heed, stdout=pipe, stderr=pipe, text=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_full_disk_leaves_no_part_of_a_painting(tmp_path):
    assert "File too large" in with_room_for(10_000, "paint", "sea", "-o", tmp_path)
    assert contents(tmp_path) == {}


def test_a_full_disk_leaves_a_sidecar_as_it_was(gallery, studio):
    (gallery / "sea.txt").write_text("written by its owner")
    before, _ = contents(gallery), studio.tag(gallery / "sea.png")
    assert "sea.png" in with_room_for(21, "tag", gallery / "sea.png", "--sidecar", "txt")
    assert contents(gallery) == before


def test_a_full_disk_leaves_an_index_as_it_was(gallery, studio):
    subprocess.run([*IMPASTO, "index", gallery], check=True)
    (gallery / "red.png").rename(gallery / "renamed.png")
    assert "cannot be used" in with_room_for(5000, "index", gallery)
    assert "red.png" in Catalogue(gallery, studio)


def test_ctrl_c_while_tagging_exits_quietly(gallery):
    for number in range(60):
        (gallery / f"{number}.png").symlink_to("sea.png")
    with interruptible("tag", gallery, "--format", "jsonl") as run:
        run.stdout.readline()
        time.sleep(0.2)  # into the next batch
        run.send_signal(signal.SIGINT)
        assert "terminate" not in run.communicate()[1]
    assert run.returncode == 130


def test_training_goes_on_after_ctrl_c_and_a_full_disk(shapes, tmp_path):
    def training(steps):
        recipe = json.dumps({"schedule": {"steps": steps, "checkpoint_seconds": 0}})
        return ["train", "tagger", shapes, "-o", tmp_path / "made", "--recipe", recipe]

    with interruptible(*training(5000)) as run:
        wait_until((tmp_path / "made.run/checkpoint.safetensors").exists)
        run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate()[1]
    assert run.returncode == 130
    before = contents(tmp_path / "made.run")
    assert "File too large" in with_room_for(2000, *training(1))
    assert contents(tmp_path / "made.run") == before
    assert not (tmp_path / "made").exists()
    (left_by_a_kill := tmp_path / "made.run/.checkpoint.safetensors.0a1b2c3d.draft").write_text("half")
    assert "resuming from step" in subprocess.run([*IMPASTO, *training(1)], capture_output=True, text=True).stderr
    assert (tmp_path / "made/manifest.json").exists()
    assert not left_by_a_kill.exists()
